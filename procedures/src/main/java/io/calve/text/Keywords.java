package io.calve.text;

import io.calve.error.CommonError;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Words from a fixed set, which ignore letter case and surrounding spaces. */
public final class Keywords {
  private static final int LONGEST_COMPARED = 100;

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
      throw CommonError.INVALID_ARGUMENT.exception(
          "%s cannot be '%s'. Pass one of '%s'.", argument, word, String.join("', '", of(type)));
    }
    return type.getEnumConstants()[index];
  }

  /** The known word that an unknown one most likely meant. {@code known} must not be empty. */
  public static String nearest(String word, Collection<String> known) {
    String typed = normalize(word.substring(0, Math.min(word.length(), LONGEST_COMPARED)));
    return known.stream()
        .min(Comparator.comparingInt(candidate -> distance(typed, normalize(candidate))))
        .orElseThrow();
  }

  private static int distance(String typed, String candidate) {
    int edits = LevenshteinDistance.getDefaultInstance().apply(typed, candidate);
    boolean abbreviation = typed.length() > 3 && candidate.contains(typed);
    return abbreviation ? Math.min(edits, 2) : edits;
  }
}
