package io.calve.records;

import io.calve.catalog.TableName;
import io.calve.columns.MergedNames;
import io.calve.error.ErrorCode;
import io.calve.text.Keywords;
import io.calve.text.StoredRecord;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * The properties that go from a table to its copy, to its backup, and from there to a restored
 * table. {@link RecordKind} decides about Calve's own.
 *
 * <p>A backup stores each under {@code calve.source.}, and also has it in force unless it governs
 * retention: a backup must not forget as fast as its source.
 */
public final class CarriedProperties {
  private static final String STORED = RecordKind.SOURCE_PROPERTY.key();
  private static final List<String> NOT_FOR_COPIES =
      List.of(StoredRecord.PREFIX, "retention.", "write.wap.");
  private static final List<String> NOT_IN_FORCE =
      ListUtils.union(NOT_FOR_COPIES, List.of("history.expire.", TableProperties.GC_ENABLED));

  /** The properties that name a folder to write to. Only the first two give ownership. */
  public static final List<String> WRITE_PATHS =
      List.of(
          TableProperties.WRITE_DATA_LOCATION,
          TableProperties.WRITE_METADATA_LOCATION,
          "write.object-storage.path",
          "write.folder-storage.path");

  private static final Set<String> OF_ONE_TABLE =
      Set.of(
          TableProperties.WRITE_LOCATION_PROVIDER_IMPL,
          "location",
          "external.table.purge",
          CopyMark.SOURCE_TABLE,
          CopyMark.SOURCE_SNAPSHOT_ID,
          "snapshot.created-at");

  private CarriedProperties() {}

  /** Those that a copy inherits, under this schema. */
  public static Map<String, String> forCopy(Map<String, String> source, Schema schema) {
    Map<String, String> all = inherited(source, schema);
    all.keySet().removeIf(key -> startsWithAny(key, NOT_FOR_COPIES));
    return all;
  }

  /** Refuses a property that is not a user's to set on a backup. */
  public static void checkForBackup(Map<String, String> given) {
    given.forEach(
        (key, value) -> {
          String plain = Keywords.normalize(key);
          if (plain.startsWith(StoredRecord.PREFIX)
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
      if (!startsWithAny(key, NOT_IN_FORCE)) {
        all.remove(key, before.get(key));
      }
    }
    now.forEach(
        (key, value) -> {
          all.put(STORED + key, value);
          if (!startsWithAny(key, NOT_IN_FORCE)
              && Objects.equals(backup.get(key), before.get(key))) {
            all.put(key, value);
          }
        });
    all.putAll(given);
    return all;
  }

  /** The property by which a backup stores a record of its source. */
  public static Map<String, String> storedInBackup(BackupRecord record) {
    return Map.of(STORED + record.property(), record.toJson());
  }

  /**
   * The properties of a table that is created from a backup or a copy, under this schema. One that
   * takes the name of the backup's source also gets that table's records, still made out to it.
   */
  public static Map<String, String> forRestored(TableMetadata from, TableName name, Schema schema) {
    Optional<BackupMark> mark = BackupMark.of(from);
    Map<String, String> all = mark.isPresent() ? stored(from.properties()) : carried(from);
    // Under any other name, the backup of a backup stands for the table that they were made for.
    while (mark.filter(found -> !found.source().equals(name)).isPresent()
        && all.containsKey(RecordKind.BACKUP.key())) {
      String json = all.getOrDefault(RecordKind.BACKUP.key(), "");
      mark =
          Optional.of(
              BackupMark.parse(
                  RecordKind.BACKUP.parse(
                      "the property " + STORED + RecordKind.BACKUP.key(), json)));
      all = stored(all);
    }
    boolean takesItsPlace = mark.filter(found -> found.source().equals(name)).isPresent();
    all.keySet()
        .removeIf(
            key -> isStale(key, schema) || (!takesItsPlace && key.startsWith(StoredRecord.PREFIX)));
    return all;
  }

  /** The table with exactly these properties. It has a change only for those that differ. */
  public static TableMetadata replacedBy(Map<String, String> wanted, TableMetadata table) {
    Set<String> removed = new HashSet<>(table.properties().keySet());
    removed.removeAll(wanted.keySet());
    Map<String, String> changed = new HashMap<>(wanted);
    changed.entrySet().removeAll(table.properties().entrySet());
    return TableMetadata.buildFrom(table).removeProperties(removed).setProperties(changed).build();
  }

  /** Iceberg refuses to change any property while one sets the metrics of an unknown column. */
  public static boolean isStale(String key, Schema schema) {
    String prefix = TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX;
    return key.startsWith(prefix) && schema.findField(key.substring(prefix.length())) == null;
  }

  private static Map<String, String> carried(TableMetadata table) {
    Map<String, String> all = inherited(table.properties(), table.schema());
    all.keySet().removeIf(MergedNames::isOne);
    // Calve turns GC off for files that are borrowed, and a restored table borrows none.
    if (CopyMark.of(table).isPresent() || !RecordKind.GC_DISABLED_BY.keysIn(table).isEmpty()) {
      all.remove(TableProperties.GC_ENABLED);
    }
    all.putAll(RecordKind.keptBy(RecordKind.Event.BACKUP, table));
    return all;
  }

  private static Map<String, String> inherited(Map<String, String> properties, Schema schema) {
    Map<String, String> all = new HashMap<>(properties);
    all.keySet().removeIf(key -> isOfOneTable(Keywords.normalize(key)) || isStale(key, schema));
    return all;
  }

  private static boolean isOfOneTable(String key) {
    return key.startsWith(StoredRecord.PREFIX)
        || OF_ONE_TABLE.contains(key)
        || WRITE_PATHS.contains(key)
        || TableProperties.RESERVED_PROPERTIES.contains(key);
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

  private static boolean startsWithAny(String key, List<String> prefixes) {
    return prefixes.stream().anyMatch(Keywords.normalize(key)::startsWith);
  }
}
