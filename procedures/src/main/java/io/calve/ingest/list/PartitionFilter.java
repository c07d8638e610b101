package io.calve.ingest.list;

import io.calve.format.FolderValue;
import java.io.Serializable;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Chooses files by the {@code key=value} folders that they lie in. */
public final class PartitionFilter implements Serializable {
  /** The value that selects the folder of NULL. */
  public static final String NULL_VALUE = HiveFolder.NULL_VALUE;

  public static final PartitionFilter NONE = new PartitionFilter(Map.of(), null, ZoneOffset.UTC);

  private static final String ESCAPED_BY_HIVE = "\"#%'*/:=?\\{[]^\u007F";

  private final TreeMap<String, String> wanted = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final TreeMap<String, Type> types = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final ZoneId zone;

  /** Where the schema has a key's column, values are compared in its type: 7 finds month=07. */
  public PartitionFilter(Map<String, String> wanted, @Nullable Schema schema, ZoneId zone) {
    this.wanted.putAll(wanted);
    this.zone = zone;
    for (NestedField column : schema == null ? List.<NestedField>of() : schema.columns()) {
      if (column.type().isPrimitiveType() && this.wanted.containsKey(column.name())) {
        types.put(column.name(), column.type());
      }
    }
  }

  Set<String> keys() {
    return wanted.keySet();
  }

  /** Whether this is the folder of another value than the one wanted. */
  boolean excludes(String folderName) {
    HiveFolder folder = wanted.isEmpty() ? null : HiveFolder.parse(folderName);
    String value = folder == null ? null : wanted.get(folder.key());
    if (folder == null || value == null) {
      return false;
    }
    String actual = folder.value();
    if (actual == null || actual.equals(value)) {
      return actual == null && !value.equals(NULL_VALUE);
    }
    Type type = types.get(folder.key());
    if (type != null && FolderValue.isNull(type, actual)) {
      return !value.equals(NULL_VALUE);
    }
    Object typed = type == null ? null : FolderValue.parse(type, value, zone);
    return type == null || typed == null || !typed.equals(FolderValue.parse(type, actual, zone));
  }

  /** The keys for which none of these folders gives a value. */
  Set<String> unanswered(List<String> folderNames) {
    if (wanted.isEmpty()) {
      return Set.of();
    }
    Set<String> keys = new TreeSet<>(wanted.navigableKeySet());
    for (String name : folderNames) {
      HiveFolder folder = HiveFolder.parse(name);
      if (folder != null) {
        keys.remove(folder.key());
      }
    }
    return keys;
  }

  /** The names that the usual writers give the wanted folder of a key. */
  Set<String> spellings(String key) {
    String value = wanted.getOrDefault(key, "");
    String form = URLEncoder.encode(value, StandardCharsets.UTF_8);
    StringBuilder hive = new StringBuilder();
    for (char c : value.toCharArray()) {
      boolean escaped = c < ' ' || ESCAPED_BY_HIVE.indexOf(c) >= 0;
      hive.append(escaped ? String.format("%%%02X", (int) c) : String.valueOf(c));
    }
    Set<String> names = new LinkedHashSet<>();
    for (String spelled : List.of(hive.toString(), form.replace("+", "%20"), value)) {
      if (!StringUtils.containsAny(spelled, '/', '\0')) {
        names.add(key + "=" + spelled);
      }
    }
    Type type = types.get(key);
    if (value.equals(NULL_VALUE) && type != null && FolderValue.isNull(type, "NULL")) {
      names.addAll(List.of(key + "=NULL", key + "=null"));
    }
    return names;
  }
}
