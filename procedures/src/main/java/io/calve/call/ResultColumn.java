package io.calve.call;

import io.calve.text.Keywords;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** One column of a procedure's result, and how to get it from the action's result {@code R}. */
public record ResultColumn<R>(String name, DataType type, String description, Getter<R, ?> getter) {
  /** Gives a plain Java value: a List for an array, a Spark Row for a struct. */
  public interface Getter<R, V> {
    @Nullable V get(R result);
  }

  public static <R> ResultColumn<R> text(
      String name, String description, Getter<R, String> getter) {
    return new ResultColumn<>(name, DataTypes.StringType, description, getter);
  }

  public static <R> ResultColumn<R> bigint(
      String name, String description, Getter<R, Long> getter) {
    return new ResultColumn<>(name, DataTypes.LongType, description, getter);
  }

  public static <R> ResultColumn<R> bool(
      String name, String description, Getter<R, Boolean> getter) {
    return new ResultColumn<>(name, DataTypes.BooleanType, description, getter);
  }

  /** An enum's constant, in lower case. */
  public static <R> ResultColumn<R> keyword(
      String name, String description, Getter<R, Enum<?>> getter) {
    return text(
        name,
        description,
        result ->
            Optional.ofNullable(getter.get(result))
                .map(word -> Keywords.normalize(word.name()))
                .orElse(null));
  }

  static StructType schema(List<? extends ResultColumn<?>> columns) {
    StructType schema = new StructType();
    for (ResultColumn<?> column : columns) {
      schema = schema.add(column.name(), column.type());
    }
    return schema;
  }

  static <R> List<Row> rows(List<ResultColumn<R>> columns, List<R> results) {
    return results.stream()
        .map(
            result ->
                RowFactory.create(
                    columns.stream().map(column -> column.getter().get(result)).toArray()))
        .toList();
  }
}
