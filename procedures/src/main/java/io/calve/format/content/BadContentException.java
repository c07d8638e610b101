package io.calve.format.content;

import java.util.Objects;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** The bytes of a file cannot be used. Unlike a failure of storage, trying again will not help. */
public final class BadContentException extends RuntimeException {
  /** Why the content cannot be used. */
  public enum Reason {
    DAMAGED,
    TOO_LARGE,
    UNSUPPORTED
  }

  private final Reason reason;

  private BadContentException(Reason reason, String finding, @Nullable Throwable cause) {
    super(finding, cause);
    this.reason = reason;
  }

  public static BadContentException damaged(String finding) {
    return new BadContentException(Reason.DAMAGED, "the file is damaged: " + finding, null);
  }

  static BadContentException damaged(Throwable cause) {
    Throwable root = ExceptionUtils.getRootCause(cause);
    String text = Objects.requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
    String brief = StringUtils.normalizeSpace(StringUtils.left(text, 200));
    return new BadContentException(Reason.DAMAGED, "the file cannot be decoded: " + brief, cause);
  }

  public static BadContentException truncated(String finding) {
    return new BadContentException(
        Reason.DAMAGED, "the file is truncated or still being written: " + finding, null);
  }

  public static BadContentException unsupported(String finding) {
    return new BadContentException(Reason.UNSUPPORTED, finding, null);
  }

  public static BadContentException tooLarge(String finding) {
    return new BadContentException(Reason.TOO_LARGE, finding, null);
  }

  public Reason reason() {
    return reason;
  }
}
