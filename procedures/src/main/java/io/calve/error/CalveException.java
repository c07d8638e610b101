package io.calve.error;

import org.jspecify.annotations.Nullable;

/** A refusal or a failure. Its message starts with its code in square brackets. */
public final class CalveException extends RuntimeException {
  private final String code;

  CalveException(String code, String detail, @Nullable Throwable cause) {
    super("[" + code + "] " + Secrets.redact(detail), Secrets.redact(cause));
    this.code = code;
  }

  /** The stable code, such as {@code CALVE_TABLE_EXISTS}. */
  public String code() {
    return code;
  }
}
