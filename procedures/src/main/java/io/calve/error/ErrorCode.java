package io.calve.error;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A stable error code, implemented by enums. A constant's name never changes once released. */
public interface ErrorCode {
  /** The enum constant's name. */
  String name();

  /** One or two sentences for the reference: when it is raised, and the way out. */
  String meaning();

  /** The code as users see it, such as {@code CALVE_TABLE_EXISTS}. */
  default String code() {
    return "CALVE_" + name();
  }

  /** Whether a failure is itself an error with this code. */
  default boolean isCodeOf(Throwable failure) {
    return failure instanceof CalveException coded && coded.code().equals(code());
  }

  /** An error whose text says what was refused, why, and the way out. */
  default CalveException exception(String format, @Nullable Object... arguments) {
    return new CalveException(code(), String.format(Locale.ROOT, format, arguments), null);
  }

  /** The same, with the failure that led to it. */
  default CalveException exception(Throwable cause, String format, @Nullable Object... arguments) {
    return new CalveException(code(), String.format(Locale.ROOT, format, arguments), cause);
  }
}
