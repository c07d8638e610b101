package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.error.CalveException;
import io.calve.it.support.Lake;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Row;

/** How a call ended: with rows, or with a failure. */
record Outcome(List<Row> rows, Throwable failure) {
  static Outcome of(Supplier<List<Row>> call) {
    try {
      return new Outcome(call.get(), null);
    } catch (Exception | Steps.Death e) {
      return new Outcome(List.of(), e);
    }
  }

  boolean succeeded() {
    return failure == null;
  }

  /** Empty unless the call failed with a coded error. */
  String code() {
    return failure instanceof CalveException coded ? coded.code() : "";
  }

  List<String> notes() {
    return rows.stream().flatMap(Outcome::notes).toList();
  }

  // Only a row that Spark has converted holds a Scala sequence.
  private static Stream<String> notes(Row row) {
    Object notes = row.getAs("notes");
    List<?> list =
        notes instanceof List<?> plain
            ? plain
            : notes instanceof Object[] array ? List.of(array) : Lake.texts(row, "notes");
    return list.stream().map(String.class::cast);
  }

  /** All that the caller could print. */
  String text() {
    return failure == null ? rows + " " + notes() : ExceptionUtils.getStackTrace(failure);
  }

  Outcome assertSucceeded() {
    return assertSucceededOr(Set.of());
  }

  Outcome assertSucceededOr(Set<String> codes) {
    if (!succeeded() && !codes.contains(code())) {
      throw new AssertionError("The call failed: " + failure, failure);
    }
    return this;
  }

  Outcome assertNoStrayException() {
    if (!succeeded() && code().isEmpty()) {
      throw new AssertionError("The call failed with no code: " + failure, failure);
    }
    return this;
  }

  Outcome assertRefused(String... codes) {
    assertThat(code()).as("the code of %s", this).isIn((Object[]) codes);
    return this;
  }

  @Override
  public String toString() {
    return failure == null ? text() : failure.toString();
  }
}
