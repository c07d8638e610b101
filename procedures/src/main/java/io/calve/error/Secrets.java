package io.calve.error;

import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Keeps credentials out of errors, notes and stored records. */
public final class Secrets {
  private static final String MASK = "***";

  // Only user:password, because abfss://container@account names a place. A secret may hold '/'.
  private static final Pattern USER_INFO =
      Pattern.compile("(?<=://)[^\\s/:@]{1,256}:(?!\\d{1,5}/)[^\\s@]{1,1024}@");
  private static final Pattern SETTING =
      Pattern.compile(
          "(?i)((?:password|passwd|secret|token|credentials?|signature|(?<=[?&])sig"
              + "|(?:access|account|secret|api)[._-]?key(?:[._-]?id)?)=)[^\\s&;,'\")]+");

  private Secrets() {}

  /** The text with passwords in URIs, and the values of settings named like secrets, masked. */
  public static String redact(String text) {
    String withoutUsers = USER_INFO.matcher(text).replaceAll(MASK + "@");
    return SETTING.matcher(withoutUsers).replaceAll("$1" + MASK);
  }

  /** The failure itself, or a masked stand-in if its stack trace would print a credential. */
  static @Nullable Throwable redact(@Nullable Throwable failure) {
    if (failure == null
        || ExceptionUtils.getThrowableList(failure).stream()
            .map(Throwable::toString)
            .allMatch(text -> text.equals(redact(text)))) {
      return failure;
    }
    Throwable masked = new RuntimeException(redact(failure.toString()), redact(failure.getCause()));
    masked.setStackTrace(failure.getStackTrace());
    return masked;
  }

  /** Whether a URI carries a password, which must not be stored. */
  public static boolean hasPassword(String uri) {
    return USER_INFO.matcher(uri).find();
  }
}
