package io.calve.error;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A refusal or a failure. Its message starts with its code in square brackets. PySpark shows an
 * exception of this superclass as its message alone, and Spark wraps none.
 */
public final class CalveException extends UnsupportedOperationException {
  private final String code;
  private transient String procedure = "";
  private transient List<?> results = List.of();

  CalveException(String code, String detail, @Nullable Throwable cause) {
    super("[" + code + "] " + Secrets.redact(detail), Secrets.redact(cause));
    this.code = code;
  }

  /** The stable code, such as {@code CALVE_TABLE_EXISTS}. */
  public String code() {
    return code;
  }

  /**
   * The results of the tables that are done, where a call on many has failed for others.
   *
   * @param type the {@code Result} of the action
   */
  public <R> List<R> results(Class<R> type) {
    return results.stream().map(type::cast).toList();
  }

  /** The name of the procedure whose {@link #results} these are; empty if there are none. */
  public String procedure() {
    return procedure;
  }

  /** Internal. */
  public CalveException withResults(String of, List<?> done) {
    procedure = of;
    results = List.copyOf(done);
    return this;
  }
}
