package io.calve.format.names;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;

/** Reads and edits Iceberg's name mapping as a flat map of names to field ids. */
public final class NameMappings {
  private NameMappings() {}

  /** Empty if the table has none. */
  public static NameMapping of(Map<String, String> properties) {
    String json = properties.get(TableProperties.DEFAULT_NAME_MAPPING);
    return json == null ? NameMapping.empty() : NameMappingParser.fromJson(json);
  }

  public static Map<ScopedName, Integer> ids(Schema schema) {
    return ids(MappingUtil.create(schema));
  }

  public static Map<ScopedName, Integer> ids(NameMapping mapping) {
    Map<ScopedName, Integer> ids = new HashMap<>();
    collect(ScopedName.TOP, mapping.asMappedFields(), ids);
    return ids;
  }

  /** Gives each of these names to the field of that id, and takes it from every other. */
  public static NameMapping with(NameMapping mapping, Map<ScopedName, Integer> ids) {
    return NameMapping.of(with(ScopedName.TOP, mapping.asMappedFields(), ids));
  }

  private static void collect(int parentId, MappedFields fields, Map<ScopedName, Integer> ids) {
    for (MappedField field : fields.fields()) {
      if (field.id() != null) {
        field.names().forEach(name -> ids.put(new ScopedName(parentId, name), field.id()));
        if (field.nestedMapping() != null) {
          collect(field.id(), field.nestedMapping(), ids);
        }
      }
    }
  }

  private static MappedFields with(
      int parentId, MappedFields fields, Map<ScopedName, Integer> ids) {
    List<MappedField> edited = new ArrayList<>();
    for (MappedField field : fields.fields()) {
      Set<String> names = new LinkedHashSet<>(field.names());
      names.removeIf(name -> ids.containsKey(new ScopedName(parentId, name)));
      ids.forEach(
          (name, id) -> {
            if (name.parentId() == parentId && id.equals(field.id())) {
              names.add(name.name());
            }
          });
      MappedFields nested = field.nestedMapping();
      boolean descends = nested != null && field.id() != null;
      edited.add(
          MappedField.of(field.id(), names, descends ? with(field.id(), nested, ids) : nested));
    }
    return MappedFields.of(edited);
  }

  /**
   * A name among the fields of one struct, whatever that struct is or was called.
   *
   * @param parentId the struct's field id, or {@link #TOP}
   */
  public record ScopedName(int parentId, String name) implements Serializable {
    /** The parent of a top-level column. */
    public static final int TOP = -1;

    static final Comparator<ScopedName> ORDER =
        Comparator.comparingInt(ScopedName::parentId).thenComparing(ScopedName::name);

    /** Such as {@code address.zip}. */
    public String in(Schema schema) {
      String parent = schema.findColumnName(parentId);
      return parent == null ? name : parent + "." + name;
    }
  }
}
