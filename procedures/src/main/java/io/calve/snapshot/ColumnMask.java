package io.calve.snapshot;

import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.records.Mask;
import io.calve.rows.RowFiles;
import io.calve.rows.RowPredicate;
import io.calve.rows.SparkRows;
import io.calve.work.Settings;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A mask, as it applies to one state of one table. Making it refuses all that does not fit. */
final class ColumnMask {
  private final SparkSession spark;
  private final TableName table;
  private final Schema schema;
  private final Mask wanted;
  private final Map<Integer, RowPredicate> byField = new TreeMap<>();
  private final Map<Integer, Integer> parents;
  private final boolean hasDroppedOne;

  /**
   * @param earlier the columns that are masked in the copy which this one replaces
   */
  ColumnMask(
      SparkSession spark,
      TableName table,
      Schema schema,
      List<Schema> history,
      Mask wanted,
      List<String> earlier) {
    this.spark = spark;
    this.table = table;
    this.schema = schema;
    this.wanted = wanted;
    this.parents = TypeUtil.indexParents(schema.asStruct());
    wanted
        .expressions()
        .forEach((column, text) -> idsOf(schema, column).forEach(id -> add(id, text)));
    boolean dropped = false;
    for (String column : wanted.expressions().keySet()) {
      if (idsOf(schema, column).isEmpty()
          && earlier.stream().anyMatch(plain(column)::equalsIgnoreCase)) {
        throw refusal(
            "its masked column %s is gone, and the values may be in another. Drop the copy, or refresh it alone with a mask of its present columns",
            column);
      }
      for (int id : history.stream().flatMap(each -> idsOf(each, column).stream()).toList()) {
        dropped |= schema.findField(id) == null;
        if (schema.findField(id) != null && andParents(id).noneMatch(byField::containsKey)) {
          throw refusal(
              "its column %s was once named %s. Mask it under its present name too, if only with itself as the expression",
              schema.findColumnName(id), column);
        }
      }
    }
    this.hasDroppedOne = dropped;
    values(SparkRows.none(spark, schema));
  }

  /** The fields that a key of a mask names, in any letter case. */
  static List<Integer> idsOf(Schema schema, String column) {
    return TypeUtil.indexByName(schema.asStruct()).entrySet().stream()
        .filter(
            each -> each.getKey().equals(column) || each.getKey().equalsIgnoreCase(plain(column)))
        .map(Map.Entry::getValue)
        .distinct()
        .toList();
  }

  /** Whether the table's files may hold an original value, if only in a dropped column. */
  boolean needsNewFiles() {
    return hasDroppedOne || !byField.isEmpty();
  }

  Mask toRecord() {
    return new Mask(
        wanted.expressions(),
        byField.keySet().stream().map(schema::findColumnName).toList(),
        wanted.isForMany());
  }

  /** A copy stores its condition, so that must not tell about an original value. */
  void requireNotReadBy(RowPredicate where) {
    if (!byField.isEmpty() && !where.fitsWithout(spark, schema, byField.keySet())) {
      throw refusal(
          "where reads a masked column, and the copy stores its condition. Choose the rows by other columns");
    }
  }

  /** The table's columns with the masks in their places. Each mask reads the original values. */
  Stream<Column> columnsOf(Dataset<Row> rows) {
    Map<Integer, Column> values = values(rows);
    return schema.columns().stream()
        .map(field -> masked(field, SparkRows.column(field.name()), values).as(field.name()));
  }

  /** All that decides the masked values, as text. */
  String describe() {
    String texts =
        byField.values().stream().map(each -> each.text() + each.zone()).toList().toString();
    return texts
        + values(SparkRows.none(spark, schema))
        + schema.columns().stream()
            .filter(each -> StringUtils.containsIgnoreCase(texts, each.name()))
            .toList();
  }

  private void add(int id, String text) {
    String column = schema.findColumnName(id);
    if (byField.put(id, new RowPredicate(text, Instant.now(), Settings.zone(spark))) != null) {
      throw refusal("the mask names %s twice. Name it once", column);
    }
    andParents(id)
        .skip(1)
        .filter(parent -> !schema.findType(parent).isStructType())
        .forEach(
            parent -> {
              throw refusal(
                  "%s lies in a list or a map. Mask %s as a whole, with transform(...)",
                  column, schema.findColumnName(parent));
            });
  }

  private Map<Integer, Column> values(Dataset<Row> rows) {
    Map<Integer, Column> values = new TreeMap<>();
    byField.forEach(
        (id, expression) ->
            values.put(
                id,
                RowFiles.get()
                    .bindMask(
                        schema.findColumnName(id) + " in " + table,
                        expression,
                        SparkSchemaUtil.convert(schema.findType(id)),
                        rows)));
    return values;
  }

  private Column masked(Types.NestedField field, Column original, Map<Integer, Column> values) {
    Column value = values.getOrDefault(field.fieldId(), original);
    if (field.type().isStructType()) {
      for (Types.NestedField part : field.type().asStructType().fields()) {
        if (values.keySet().stream()
            .flatMap(this::andParents)
            .anyMatch(id -> id == part.fieldId())) {
          value =
              value.withField(
                  NamespaceName.backticked(part.name()),
                  masked(part, value.getField(part.name()), values));
        }
      }
    }
    return value;
  }

  private Stream<Integer> andParents(int id) {
    return Stream.iterate(id, each -> each >= 0, each -> parents.getOrDefault(each, -1));
  }

  private static String plain(String column) {
    return column.strip().replaceAll("`(`?)", "$1");
  }

  private CalveException refusal(String why, Object... values) {
    return ErrorCode.INVALID_MASK.exception("Cannot mask %s: %s.", table, why.formatted(values));
  }
}
