package io.calve.retention;

import io.calve.text.Keywords;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The keys of a retention policy, each with its default as users write it. */
public enum PolicyKey {
  MAX_AGE("7d"),
  MIN_SNAPSHOTS("1"),
  KEEP_DAILY("unset"),
  KEEP_WEEKLY("unset"),
  KEEP_MONTHLY("unset"),
  KEEP_YEARLY("unset"),
  TIME_ZONE("UTC"),
  HOLD("none"),
  WRITER_GRACE("7d"),
  STAGED_MAX_AGE("30d"),
  READER_CHECKPOINTS("none"),
  COMPACT_DELETES_ABOVE("never"),
  DELETE_EXTERNAL_FILES("false"),
  ORPHAN_MIN_AGE("3d"),
  RECOVERY_WINDOW("none"),
  ROW_MAX_AGE("unset"),
  ROW_TIME_COLUMN("unset"),
  ROW_TIME_FORMAT("ISO 8601"),
  METADATA_MAX_AGE("max-age"),
  COMPACT_SMALL_FILES("false");

  /** What a key starts with when it is a property of a table or a namespace. */
  static final String PREFIX = "retention.";

  private final String defaultText;

  PolicyKey(String defaultText) {
    this.defaultText = defaultText;
  }

  /** The key as written in a call, such as {@code max-age}. */
  public String key() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** The key as a property, such as {@code retention.max-age}. */
  public String property() {
    return PREFIX + key();
  }

  /** What applies when the key is set nowhere. */
  public String defaultText() {
    return defaultText;
  }

  /** Every key as written in a call. */
  public static List<String> keys() {
    return Arrays.stream(values()).map(PolicyKey::key).toList();
  }

  /** Refuses a value that would be wrong for any table. */
  void check(Setting value) {
    switch (this) {
      case MAX_AGE, WRITER_GRACE, STAGED_MAX_AGE, ORPHAN_MIN_AGE, METADATA_MAX_AGE ->
          value.duration();
      case RECOVERY_WINDOW, ROW_MAX_AGE -> value.durationOrNone();
      case MIN_SNAPSHOTS -> value.count(1);
      case KEEP_DAILY, KEEP_WEEKLY, KEEP_MONTHLY, KEEP_YEARLY -> value.count(0);
      case TIME_ZONE -> value.zone();
      case COMPACT_DELETES_ABOVE -> value.share();
      case DELETE_EXTERNAL_FILES, COMPACT_SMALL_FILES -> value.truth();
      case ROW_TIME_FORMAT -> RowTimeFormat.of(value);
      default -> {}
    }
  }

  static boolean isProperty(String name) {
    return Keywords.normalize(name).startsWith(PREFIX);
  }

  static String withoutPrefix(String name) {
    String plain = Keywords.normalize(name);
    return plain.startsWith(PREFIX) ? plain.substring(PREFIX.length()) : plain;
  }

  static Optional<PolicyKey> named(String name) {
    String plain = withoutPrefix(name);
    return Arrays.stream(values()).filter(key -> key.key().equals(plain)).findFirst();
  }
}
