package io.calve.format.names;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.format.names.NameMappings.ScopedName;
import io.calve.text.StoredRecord;
import java.io.Serializable;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.NameMapping;

/**
 * A table's record of the column names in its files without field ids, and of the field that each
 * stood for when its file came in.
 *
 * @param ids by name; {@link ColumnInFile#IGNORED} for a column that the table did without
 * @param complete false if files came in before the record began, so that only their footers know
 *     which columns were ignored
 */
public record NamesInFiles(Map<ScopedName, Integer> ids, boolean complete) {
  /**
   * Named after the mapping, and not {@code calve.*}, so that every copy inherits the two alike.
   */
  public static final String PROPERTY = "schema.name-mapping.calve-names";

  private static final int VERSION = 1;

  public static NamesInFiles of(TableMetadata table) {
    boolean mapped = table.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING);
    return table.properties().containsKey(PROPERTY)
        ? of(table.properties())
        : new NamesInFiles(Map.of(), !mapped || table.snapshots().isEmpty());
  }

  /** Empty and not complete if the properties have no record. */
  public static NamesInFiles of(Map<String, String> properties) {
    String json = properties.get(PROPERTY);
    if (json == null) {
      return new NamesInFiles(Map.of(), false);
    }
    StoredRecord stored = StoredRecord.parse("the table property " + PROPERTY, json, VERSION);
    Map<ScopedName, Integer> ids = new HashMap<>();
    for (StoredRecord column : stored.records("columns")) {
      ids.put(
          new ScopedName(number(column, "parent", ScopedName.TOP), column.text("name")),
          number(column, "id", ColumnInFile.IGNORED));
    }
    return new NamesInFiles(ids, stored.flag("complete"));
  }

  /** Whether Calve may have brought files without field ids into the table. */
  public static boolean concern(TableMetadata table) {
    Set<String> keys = table.properties().keySet();
    return keys.contains(PROPERTY)
        || (keys.contains(TableProperties.DEFAULT_NAME_MAPPING)
            && (keys.contains(NameReview.SOURCE_TABLE)
                || keys.stream().anyMatch(key -> key.startsWith(StoredRecord.PREFIX))));
  }

  /** Whether files of the table have this name for something other than that field. */
  public boolean reserves(ScopedName name, int fieldId) {
    return ids.getOrDefault(name, fieldId) != fieldId;
  }

  /** With the columns of further files. A name keeps the meaning that it has. */
  public NamesInFiles plus(Collection<ColumnInFile> columns) {
    Map<ScopedName, Integer> all = new HashMap<>(ids);
    columns.forEach(column -> all.putIfAbsent(column.name(), column.fieldId()));
    return new NamesInFiles(all, complete);
  }

  /** The value of {@link #PROPERTY}. */
  public String toJson() {
    ObjectNode stored = StoredRecord.create(VERSION).put("complete", complete);
    ArrayNode columns = stored.putArray("columns");
    ids.entrySet().stream()
        .sorted(Map.Entry.comparingByKey(ScopedName.ORDER))
        .forEach(
            entry -> {
              ObjectNode column = columns.addObject().put("name", entry.getKey().name());
              if (entry.getKey().parentId() != ScopedName.TOP) {
                column.put("parent", entry.getKey().parentId());
              }
              if (entry.getValue() != ColumnInFile.IGNORED) {
                column.put("id", entry.getValue());
              }
            });
    return stored.toString();
  }

  /** What each name means in files: as recorded, and else as the mapping says. */
  Map<ScopedName, Integer> meanings(NameMapping mapping) {
    Map<ScopedName, Integer> meanings = NameMappings.ids(mapping);
    meanings.putAll(ids);
    return meanings;
  }

  private static int number(StoredRecord column, String key, int otherwise) {
    Long number = column.optionalNumber(key);
    return number == null ? otherwise : number.intValue();
  }

  /**
   * A column of a file without field ids, and the field that the name mapping must give it.
   *
   * @param fieldId {@link #IGNORED} if the table does without the column
   */
  public record ColumnInFile(ScopedName name, int fieldId) implements Serializable {
    /** No field has this id. */
    public static final int IGNORED = -1;
  }
}
