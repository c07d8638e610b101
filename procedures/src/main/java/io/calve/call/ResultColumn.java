package io.calve.call;

import io.calve.error.Secrets;
import java.time.Instant;
import java.util.List;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** One column of a procedure's result, and how to get it from the action's result {@code R}. */
public record ResultColumn<R>(String name, DataType type, String description, Getter<R, ?> getter) {
  /** Gives a plain Java value: a List for an array, a Spark Row for a struct. */
  public interface Getter<R, V> {
    @Nullable V get(R result);
  }

  static <R> ResultColumn<R> text(String name, String description, Getter<R, String> getter) {
    return new ResultColumn<>(name, DataTypes.StringType, description, getter);
  }

  static <R> ResultColumn<R> bigint(String name, String description, Getter<R, Long> getter) {
    return new ResultColumn<>(name, DataTypes.LongType, description, getter);
  }

  static <R> ResultColumn<R> bool(String name, String description, Getter<R, Boolean> getter) {
    return new ResultColumn<>(name, DataTypes.BooleanType, description, getter);
  }

  static <R> ResultColumn<R> timestamp(String name, String description, Getter<R, Instant> getter) {
    return new ResultColumn<>(name, DataTypes.TimestampType, description, getter);
  }

  static <R> ResultColumn<R> texts(
      String name, String description, Getter<R, List<String>> getter) {
    return new ResultColumn<>(
        name, DataTypes.createArrayType(DataTypes.StringType), description, getter);
  }

  /** The last column of every result. */
  static <R> ResultColumn<R> notes(Getter<R, List<String>> getter) {
    return texts(
        "notes",
        "What you should know.",
        result -> {
          List<String> notes = getter.get(result);
          return notes == null ? List.of() : notes.stream().map(Secrets::redact).toList();
        });
  }
}
