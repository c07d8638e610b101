package io.calve.text;

import java.util.Collection;
import java.util.Locale;
import java.util.stream.Collectors;

/** Byte counts and other counts, for people to read. */
public final class Sizes {
  private static final int MOST_NAMED = 10;
  private static final String[] UNITS = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

  private Sizes() {}

  /** Such as {@code 512 B} or {@code 1.5 GiB}. */
  public static String bytes(long bytes) {
    if (bytes < 1024) {
      return bytes + " B";
    }
    int unit = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
    return String.format(
        Locale.ROOT, "%.1f %s", bytes / (double) (1L << (10 * unit)), UNITS[unit - 1]);
  }

  /** Such as {@code 1 file} or {@code 1,200 files}. */
  public static String files(long count) {
    return count(count, "file");
  }

  /** The same for any noun whose plural ends in s. */
  public static String count(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  /** The first few items, and how many more there are. */
  public static String some(Collection<?> items, int most) {
    String named =
        items.stream().limit(most).map(String::valueOf).collect(Collectors.joining(", "));
    return items.size() > most ? named + " and " + (items.size() - most) + " more" : named;
  }

  public static String some(Collection<?> items) {
    return some(items, MOST_NAMED);
  }
}
