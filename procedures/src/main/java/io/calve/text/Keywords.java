package io.calve.text;

import io.calve.error.ErrorCode;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Words from a fixed set, which ignore letter case and surrounding spaces. */
public final class Keywords {
  private static final int LONGEST_COMPARED = 100;
  private static final int MOST_EDITS = 3;

  private Keywords() {}

  public static String normalize(String word) {
    return word.strip().toLowerCase(Locale.ROOT);
  }

  /** The words for an enum's constants. */
  public static List<String> of(Class<? extends Enum<?>> type) {
    return Arrays.stream(type.getEnumConstants()).map(value -> normalize(value.name())).toList();
  }

  /** The constant that a word names; {@code argument} is for the error. */
  public static <E extends Enum<E>> E parse(Class<E> type, String argument, String word) {
    int index = of(type).indexOf(normalize(word));
    if (index < 0) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "%s cannot be '%s'. Pass one of '%s'.", argument, word, String.join("', '", of(type)));
    }
    return type.getEnumConstants()[index];
  }

  /** "Did you mean x? " with its space, or nothing if no known word is close. */
  public static String didYouMean(String word, Collection<String> known) {
    return closest(word, known).map(meant -> "Did you mean " + meant + "? ").orElse("");
  }

  /** The known word that an unknown one is a slip or a short form of. */
  public static Optional<String> closest(String word, Collection<String> known) {
    String typed = letters(word.substring(0, Math.min(word.length(), LONGEST_COMPARED)));
    return known.stream()
        .filter(candidate -> isClose(typed, letters(candidate)))
        .min(Comparator.comparingInt(candidate -> distance(typed, letters(candidate))));
  }

  /** Dashes, dots and underscores neither make two names close nor set them apart. */
  private static String letters(String word) {
    return normalize(word).replaceAll("[-_. ]", "");
  }

  private static boolean isClose(String typed, String candidate) {
    int shorter = Math.min(typed.length(), candidate.length());
    return isPartOf(typed, candidate)
        || edits(typed, candidate) <= Math.min(MOST_EDITS, (shorter + 1) / 4);
  }

  private static int distance(String typed, String candidate) {
    int edits = edits(typed, candidate);
    return isPartOf(typed, candidate) ? Math.min(edits, 2) : edits;
  }

  private static boolean isPartOf(String typed, String candidate) {
    return typed.length() > 3
        ? candidate.contains(typed)
        : typed.length() == 3 && candidate.startsWith(typed);
  }

  /** Two neighbours in the wrong order are one slip, not two. */
  private static int edits(String typed, String candidate) {
    int edits = LevenshteinDistance.getDefaultInstance().apply(typed, candidate);
    boolean sameLetters =
        Arrays.equals(typed.chars().sorted().toArray(), candidate.chars().sorted().toArray());
    return edits == 2 && sameLetters ? 1 : edits;
  }
}
