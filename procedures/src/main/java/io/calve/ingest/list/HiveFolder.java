package io.calve.ingest.list;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A folder named {@code key=value}.
 *
 * @param value unescaped; null for Hive's default partition
 */
public record HiveFolder(String key, @Nullable String value) {
  static final String NULL_VALUE = "__HIVE_DEFAULT_PARTITION__";

  /** Null if the name is of another kind. */
  public static @Nullable HiveFolder parse(String name) {
    int equals = name.indexOf('=');
    if (equals <= 0) {
      return null;
    }
    String value = name.substring(equals + 1);
    return new HiveFolder(
        unescape(name.substring(0, equals)), value.equals(NULL_VALUE) ? null : unescape(value));
  }

  /**
   * Undoes {@code %XX}. A plus sign, and a percent sign without two hex digits, mean themselves.
   */
  static String unescape(String text) {
    if (text.indexOf('%') < 0) {
      return text;
    }
    StringBuilder plain = new StringBuilder();
    int i = 0;
    while (i < text.length()) {
      if (!isEscape(text, i)) {
        plain.append(text.charAt(i++));
        continue;
      }
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      for (; isEscape(text, i); i += 3) {
        bytes.write(HexFormat.fromHexDigits(text, i + 1, i + 3));
      }
      plain.append(decode(bytes.toByteArray()));
    }
    return plain.toString();
  }

  private static boolean isEscape(String text, int at) {
    return at + 2 < text.length()
        && text.charAt(at) == '%'
        && HexFormat.isHexDigit(text.charAt(at + 1))
        && HexFormat.isHexDigit(text.charAt(at + 2));
  }

  // Arrow escapes the bytes of UTF-8; to Hive each escape is one character.
  private static String decode(byte[] bytes) {
    try {
      return StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      return new String(bytes, StandardCharsets.ISO_8859_1);
    }
  }

  /** Where a folder lies, which says how surely it is meant as a column. */
  public enum Place {
    /** Above the source, with a folder of another kind between: {@code /env=prod/orders}. */
    ABOVE,
    /** At the end of the source's own path: {@code /orders/day=1}. */
    NAMED,
    /** Below the source. */
    BELOW
  }

  public record Key(HiveFolder folder, Place place) {}

  /** From the top down. */
  public static List<Key> keysOf(ListedFile file) {
    if (file.path().indexOf('=') < 0) {
      return List.of();
    }
    List<String> segments = ListedFile.segments(file.path());
    List<Key> keys = new ArrayList<>();
    Place place = Place.NAMED;
    for (int depth = segments.size() - 2; depth >= 0; depth--) {
      HiveFolder folder = parse(segments.get(depth));
      boolean below = depth >= file.rootDepth();
      if (folder != null) {
        keys.add(0, new Key(folder, below ? Place.BELOW : place));
      } else if (!below) {
        place = Place.ABOVE;
      }
    }
    return keys;
  }
}
