package io.calve.error;

import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * Reads the exceptions of the clouds' SDKs, which a FileIO often lets through. The SDKs are not on
 * every class path, so their classes are known by name.
 */
public final class CloudErrors {
  private static final Map<String, String> STATUS_GETTERS =
      Map.of(
          "software.amazon.awssdk.", "statusCode",
          "com.amazonaws.", "getStatusCode",
          "com.google.cloud.", "getCode",
          "com.azure.", "getStatusCode");

  private static final Set<Integer> THROTTLING_STATUSES = Set.of(429, 503);
  private static final String[] THROTTLING_WORDS = {
    "SlowDown", "Slow Down", "reduce your request rate", "Too Many Requests", "ServerBusy"
  };

  private static final Set<Integer> DENYING_STATUSES = Set.of(401, 403);
  private static final String[] DENYING_CLASSES = {
    "AccessDeniedException", "AccessControlException", "ForbiddenException"
  };

  private CloudErrors() {}

  /** The HTTP status that this very exception reports, or zero. */
  public static int status(Throwable failure) {
    return STATUS_GETTERS.entrySet().stream()
        .filter(sdk -> failure.getClass().getName().startsWith(sdk.getKey()))
        .mapToInt(sdk -> NumberUtils.toInt(property(failure, sdk.getValue())))
        .findAny()
        .orElse(0);
  }

  /** Whether the store asked for fewer requests. Hadoop's connectors say so only in their text. */
  public static boolean isThrottling(Throwable failure) {
    return ExceptionUtils.getThrowableList(failure).stream()
        .anyMatch(
            cause ->
                THROTTLING_STATUSES.contains(status(cause))
                    || StringUtils.containsAny(cause.getMessage(), THROTTLING_WORDS));
  }

  /** Whether the store, or a catalog that signs for it, refused these credentials. */
  public static boolean isDenial(Throwable failure) {
    return ExceptionUtils.getThrowableList(failure).stream()
        .anyMatch(
            cause ->
                DENYING_STATUSES.contains(status(cause))
                    || StringUtils.equalsAny(cause.getClass().getSimpleName(), DENYING_CLASSES));
  }

  /** Azure's own code, such as {@code BlobNotFound}, or an empty text. */
  public static String azureCode(Throwable failure) {
    return failure.getClass().getName().startsWith("com.azure.")
        ? property(failure, "getErrorCode")
        : "";
  }

  private static String property(Throwable failure, String getter) {
    try {
      return String.valueOf(failure.getClass().getMethod(getter).invoke(failure));
    } catch (ReflectiveOperationException notAnAnswerOfTheStore) {
      return "";
    }
  }
}
