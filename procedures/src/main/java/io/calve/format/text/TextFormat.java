package io.calve.format.text;

import io.calve.error.ErrorCode;
import io.calve.text.Keywords;
import java.io.Serializable;
import java.nio.charset.Charset;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;
import org.apache.commons.lang3.LocaleUtils;
import org.apache.commons.lang3.Validate;
import org.apache.iceberg.types.Type;

/**
 * How the CSV or JSON files of a call are read.
 *
 * @param options under the names of Spark's readers, as those spell them
 * @param infers whether each file is first read to its end, for the columns that it suggests
 */
public record TextFormat(
    boolean isJson, Map<String, String> options, ZoneId sessionZone, boolean infers)
    implements Serializable {
  private static final List<String> COMMON =
      words(
          "encoding locale timeZone dateFormat timestampFormat timestampNTZFormat multiLine mode");
  private static final List<String> OF_CSV =
      words(
          "sep header skipRows quote escape comment lineSep nullValue nanValue positiveInf negativeInf ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace inferSchema");
  private static final List<String> OF_JSON =
      words(
          "allowComments allowSingleQuotes allowUnquotedFieldNames allowNumericLeadingZeros allowNonNumericNumbers allowUnquotedControlChars allowBackslashEscapingAnyCharacter primitivesAsString");
  private static final Map<String, String> SYNONYMS =
      Map.of("delimiter", "sep", "charset", "encoding");
  private static final Pattern NAME =
      Pattern.compile(
          "(?i)\\.(?:(csv|tsv|psv)|json|jsonl|ndjson)(?:\\.(?:gz|bz2|zst|deflate|snappy|lz4))?$");
  private static final Pattern COMPANION =
      Pattern.compile("(?i)/readme(\\.txt)?$|\\.(md|pdf|html|md5|sha1|sha256|sha512|crc|done|ok)$");

  /** Refuses an option that is unknown, has no use, or could lose a value. */
  public static TextFormat of(boolean isJson, Map<String, String> given, ZoneId sessionZone) {
    List<String> known = ListUtils.union(isJson ? OF_JSON : OF_CSV, COMMON);
    Map<String, String> options = new HashMap<>();
    given.forEach(
        (key, value) -> {
          String word = SYNONYMS.getOrDefault(Keywords.normalize(key), key.strip());
          String name =
              known.stream()
                  .filter(word::equalsIgnoreCase)
                  .findFirst()
                  .orElseThrow(
                      () ->
                          ErrorCode.INVALID_ARGUMENT.exception(
                              "options cannot have %s. %sThose of %s are %s.",
                              key,
                              Keywords.didYouMean(key, known),
                              isJson ? "JSON" : "CSV",
                              String.join(", ", known)));
          if (options.put(name, checked(name, value)) != null) {
            throw ErrorCode.INVALID_ARGUMENT.exception("options has %s twice. Pass it once.", name);
          }
        });
    return new TextFormat(isJson, Map.copyOf(options), sessionZone, false);
  }

  /** The format that a file's name suggests, if that is csv or json. */
  public static Optional<String> suggestedBy(String path) {
    Matcher name = NAME.matcher(path);
    return name.find() ? Optional.of(name.group(1) == null ? "json" : "csv") : Optional.empty();
  }

  /** Whether the name is that of a note, a checksum or a marker beside a delivery. */
  public static boolean isCompanion(String path) {
    return COMPANION.matcher(path).find();
  }

  public TextFormat inferring(boolean columns) {
    return new TextFormat(isJson, options, sessionZone, columns);
  }

  /** Whether the files name their columns. */
  public boolean hasNames() {
    return isOn("header", true);
  }

  /** Whether a number, as a file may spell it, arrives exactly in a column of this type. */
  public boolean fits(Type type, String number) {
    TextValues values = new TextValues(this);
    return Stream.of(number, new TextRecords.Literal(number))
        .anyMatch(value -> !(values.parse(type, value) instanceof TextValues.Misfit));
  }

  String name() {
    return isJson ? "json" : "csv";
  }

  String get(String option, String otherwise) {
    return options.getOrDefault(option, otherwise);
  }

  boolean isOn(String option, boolean otherwise) {
    return Boolean.parseBoolean(get(option, Boolean.toString(otherwise)));
  }

  private static String checked(String name, String given) {
    // A shell and YAML pass these on as two characters.
    String value =
        name.equals("sep") || name.equals("lineSep")
            ? given.replace("\\t", "\t").replace("\\r", "\r").replace("\\n", "\n")
            : given;
    try {
      switch (name) {
        case "encoding" -> Charset.forName(value);
        case "timeZone" -> ZoneId.of(value, ZoneId.SHORT_IDS);
        case "dateFormat", "timestampFormat", "timestampNTZFormat" ->
            TextTimes.formatter(value, Locale.US);
        case "locale" ->
            Validate.isTrue(
                LocaleUtils.isAvailableLocale(TextValues.locale(value))
                    && !TextValues.locale(value).getLanguage().isEmpty(),
                "it is no language tag, such as de-DE");
        case "mode" ->
            Validate.isTrue(value.equalsIgnoreCase("FAILFAST"), "only FAILFAST loses no row");
        case "sep" ->
            Validate.isTrue(value.matches("[^\\r\\n]+"), "write the characters, or \\t for a tab");
        case "lineSep" -> Validate.isTrue(value.matches("(?s).|\\r\\n"), "it takes one character");
        case "quote", "escape", "comment" ->
            Validate.isTrue(value.length() <= 1, "it takes one character");
        case "skipRows" -> Validate.isTrue(value.matches("\\d{1,9}"), "it takes a count of lines");
        case "nullValue", "nanValue", "positiveInf", "negativeInf" -> Objects.requireNonNull(value);
        default -> Validate.isTrue(value.matches("(?i)true|false"), "it takes true or false");
      }
    } catch (IllegalArgumentException | DateTimeException e) {
      String why = name.equals("encoding") ? "Java has no such encoding" : e.getMessage();
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "The option %s cannot be '%s': %s. Correct it, or leave it out.", name, given, why);
    }
    return value;
  }

  private static List<String> words(String text) {
    return List.of(text.split(" "));
  }
}
