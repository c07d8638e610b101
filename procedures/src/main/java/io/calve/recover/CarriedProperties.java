package io.calve.recover;

import io.calve.catalog.Reserved;
import io.calve.error.ErrorCode;
import io.calve.ownership.BackupMark;
import io.calve.ownership.CopyMark;
import io.calve.ownership.Ownership;
import io.calve.text.Keywords;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * The properties that go from a table to its backup, and from there to a restored table. A backup
 * stores each under {@code calve.source.}, and also has it in force unless it governs retention: a
 * backup must not forget as fast as its source.
 */
public final class CarriedProperties {
  private static final String STORED = Reserved.PROPERTY_PREFIX + "source.";
  private static final List<String> NOT_IN_FORCE =
      List.of("retention.", "history.expire.", "write.wap.", TableProperties.GC_ENABLED);
  private static final Set<String> OF_ONE_TABLE =
      Set.of(
          TableProperties.WRITE_LOCATION_PROVIDER_IMPL,
          "location",
          "external.table.purge",
          "snapshot.source-table",
          "snapshot.source-snapshot-id",
          "snapshot.created-at");

  private CarriedProperties() {}

  /** Refuses a property that is not a user's to set on a backup. */
  public static void check(Map<String, String> given) {
    given.forEach(
        (key, value) -> {
          String plain = Keywords.normalize(key);
          if (plain.startsWith(Reserved.PROPERTY_PREFIX)
              || plain.equals("location")
              || plain.equals(TableProperties.ENCRYPTION_TABLE_KEY)
              || MergedNames.isOne(plain)
              || TableProperties.RESERVED_PROPERTIES.contains(plain)) {
            throw ErrorCode.INVALID_ARGUMENT.exception(
                "properties cannot set %s to '%s': a backup takes that from its source, or from"
                    + " Calve or an argument. Leave it out.",
                key, value);
          }
        });
  }

  /**
   * A backup's properties after this call. What its owner has set on it stays, also where the
   * source has changed.
   *
   * @param backup those that it has now
   */
  public static Map<String, String> forBackup(
      TableMetadata source, Map<String, String> backup, Map<String, String> given) {
    Map<String, String> before = stored(backup);
    Map<String, String> now = carried(source);
    Map<String, String> all = new HashMap<>(backup);
    for (String key : before.keySet()) {
      all.remove(STORED + key);
      if (isInForce(key)) {
        all.remove(key, before.get(key));
      }
    }
    now.forEach(
        (key, value) -> {
          all.put(STORED + key, value);
          if (isInForce(key) && Objects.equals(backup.get(key), before.get(key))) {
            all.put(key, value);
          }
        });
    all.putAll(given);
    return all;
  }

  /** The properties of a table that is created from a backup or a copy, under this schema. */
  public static Map<String, String> forRestored(TableMetadata from, Schema schema) {
    Map<String, String> all =
        BackupMark.of(from).isPresent() ? stored(from.properties()) : carried(from);
    all.keySet().removeIf(key -> isStale(key, schema));
    return all;
  }

  private static Map<String, String> carried(TableMetadata table) {
    Map<String, String> all = new HashMap<>(table.properties());
    // Calve turns GC off for files that are borrowed, and a restored table borrows none.
    if (all.containsKey(CopyMark.PROPERTY) || all.containsKey(Reserved.GC_DISABLED_BY)) {
      all.remove(TableProperties.GC_ENABLED);
    }
    all.keySet()
        .removeIf(
            key ->
                key.startsWith(Reserved.PROPERTY_PREFIX)
                    || OF_ONE_TABLE.contains(key)
                    || Ownership.WRITE_PATHS.contains(key)
                    || TableProperties.RESERVED_PROPERTIES.contains(key)
                    || MergedNames.isOne(key)
                    || isStale(key, table.schema()));
    return all;
  }

  private static Map<String, String> stored(Map<String, String> backup) {
    Map<String, String> stored = new HashMap<>();
    backup.forEach(
        (key, value) -> {
          if (key.startsWith(STORED)) {
            stored.put(key.substring(STORED.length()), value);
          }
        });
    return stored;
  }

  private static boolean isInForce(String key) {
    return NOT_IN_FORCE.stream().noneMatch(Keywords.normalize(key)::startsWith);
  }

  /** Iceberg refuses to change any property while one sets the metrics of an unknown column. */
  public static boolean isStale(String key, Schema schema) {
    String prefix = TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX;
    return key.startsWith(prefix) && schema.findField(key.substring(prefix.length())) == null;
  }
}
