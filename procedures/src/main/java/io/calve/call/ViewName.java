package io.calve.call;

import io.calve.error.ErrorCode;

/** The argument {@code view}. */
public final class ViewName {
  private ViewName() {}

  /** Gives the name of a temporary view in the form that Spark parses, or refuses it. */
  public static String of(String name) {
    String plain = name.strip().replaceFirst("^`(.+)`$", "$1");
    if (!plain.matches("[\\p{L}\\p{N}_ -]+")) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "view cannot be '%s'. A temporary view has no namespace: name it with letters, digits and underscores.",
          name);
    }
    return "`" + plain + "`";
  }
}
