package io.calve.format.schema;

import io.calve.format.names.NameMappings.ScopedName;
import io.calve.format.names.NamesInFiles;
import io.calve.format.names.NamesInFiles.ColumnInFile;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Finds the table's field that a file means by a name, and keeps the name mapping complete. */
public record FieldsByName(NameMapping mapping) {
  private static final Pattern PANDAS_INDEX = Pattern.compile("__index_level_\\d+__");

  static boolean isPandasIndex(String name) {
    return PANDAS_INDEX.matcher(name).matches();
  }

  public static String fold(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  /** The names of one struct's fields: their own, then earlier ones, then either in any case. */
  public record Scope(Map<String, Integer> exact, Map<String, Integer> folded) {
    /** The field's position in the struct, or -1. */
    public int find(String name) {
      Integer position = exact.get(name);
      return position != null ? position : folded.getOrDefault(fold(name), -1);
    }

    private void add(String name, int position) {
      exact.putIfAbsent(name, position);
      folded.putIfAbsent(fold(name), position);
    }
  }

  public Scope in(Types.StructType struct) {
    Scope scope = new Scope(new HashMap<>(), new HashMap<>());
    List<Types.NestedField> fields = struct.fields();
    for (int i = 0; i < fields.size(); i++) {
      scope.add(fields.get(i).name(), i);
    }
    for (int i = 0; i < fields.size(); i++) {
      MappedField mapped = mapping.find(fields.get(i).fieldId());
      for (String name : mapped == null ? Set.<String>of() : mapped.names()) {
        scope.add(name, i);
      }
    }
    return scope;
  }

  /**
   * Adds every field of the schema, and the files' names for them. No name loses the id that it
   * has, and no field gets a name that files have for something else.
   */
  public NameMapping completed(
      Schema schema, Collection<ColumnInFile> aliases, NamesInFiles inFiles) {
    Map<Integer, Set<String>> extra = new HashMap<>();
    aliases.forEach(
        a -> extra.computeIfAbsent(a.fieldId(), id -> new TreeSet<>()).add(a.name().name()));
    return NameMapping.of(
        complete(mapping.asMappedFields(), ScopedName.TOP, schema.asStruct(), extra, inFiles));
  }

  private static MappedFields complete(
      @Nullable MappedFields known,
      int parentId,
      Type.NestedType type,
      Map<Integer, Set<String>> aliases,
      NamesInFiles inFiles) {
    List<MappedField> fields = new ArrayList<>(known == null ? List.of() : known.fields());
    Set<String> taken = new HashSet<>();
    Map<Integer, Integer> positions = new HashMap<>();
    for (int i = 0; i < fields.size(); i++) {
      taken.addAll(fields.get(i).names());
      positions.put(fields.get(i).id(), i);
    }
    for (Types.NestedField field : type.fields()) {
      Integer position = positions.get(field.fieldId());
      MappedField old = position == null ? null : fields.get(position);
      Set<String> names = new LinkedHashSet<>(old == null ? Set.of() : old.names());
      Stream.concat(
              Stream.of(field.name()), aliases.getOrDefault(field.fieldId(), Set.of()).stream())
          .filter(name -> !inFiles.reserves(new ScopedName(parentId, name), field.fieldId()))
          .filter(taken::add)
          .forEach(names::add);
      MappedFields nested = old == null ? null : old.nestedMapping();
      if (field.type().isNestedType()) {
        nested = complete(nested, field.fieldId(), field.type().asNestedType(), aliases, inFiles);
      }
      MappedField mapped = MappedField.of(field.fieldId(), names, nested);
      if (position == null) {
        fields.add(mapped);
      } else {
        fields.set(position, mapped);
      }
    }
    return MappedFields.of(fields);
  }
}
