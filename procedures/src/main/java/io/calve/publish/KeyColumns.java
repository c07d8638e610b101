package io.calve.publish;

import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.text.Keywords;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** Resolves the argument {@code key}. */
final class KeyColumns {
  private KeyColumns() {}

  /** The ids of the named columns, or with none named those of the identifier fields. */
  static List<Integer> in(TableHandle copy, List<String> names) {
    Schema schema = copy.metadata().schema();
    return names.isEmpty()
        ? schema.identifierFieldIds().stream().sorted().toList()
        : names.stream().map(name -> find(copy.name(), schema, name)).distinct().toList();
  }

  private static int find(TableName table, Schema schema, String name) {
    String unquoted = name.strip().replaceAll("`(`?)", "$1");
    Types.NestedField field =
        Stream.of(name, unquoted)
            .flatMap(each -> Stream.ofNullable(schema.findField(each)))
            .findFirst()
            .orElseGet(() -> schema.caseInsensitiveFindField(unquoted));
    if (field == null) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "key cannot name '%s': %s has no such column. %sIt has %s.",
          name,
          table,
          Keywords.didYouMean(unquoted, schema.idToName().values()),
          schema.columns().stream().map(Types.NestedField::name).collect(Collectors.joining(", ")));
    }
    Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
    for (Integer id = parents.get(field.fieldId()); id != null; id = parents.get(id)) {
      if (!schema.findType(id).isStructType()) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "key cannot name '%s': it lies in a list or a map, so a row has many. Name a column.",
            name);
      }
    }
    return field.fieldId();
  }
}
