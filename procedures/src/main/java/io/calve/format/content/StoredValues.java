package io.calve.format.content;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import org.apache.iceberg.util.UUIDUtil;

/**
 * Turns stored values into Iceberg's internal ones, or into {@link InexactValue} where they change.
 */
public final class StoredValues {
  private static final InexactValue NOT_TEXT =
      new InexactValue("holds bytes that are not UTF-8 text");
  private static final InexactValue SUB_MICRO =
      new InexactValue("holds a timestamp with nanoseconds, and the table keeps only microseconds");
  private static final InexactValue OUT_OF_RANGE =
      new InexactValue("holds a timestamp that is out of range");
  private static final char REPLACEMENT = 0xFFFD;

  private StoredValues() {}

  public static Object text(byte[] bytes) {
    return text(bytes, 0, bytes.length);
  }

  static Object text(byte[] bytes, int start, int length) {
    String text = new String(bytes, start, length, StandardCharsets.UTF_8);
    if (text.indexOf(REPLACEMENT) < 0) {
      return text;
    }
    try {
      ByteBuffer buffer = ByteBuffer.wrap(bytes, start, length);
      return StandardCharsets.UTF_8.newDecoder().decode(buffer).toString();
    } catch (CharacterCodingException e) {
      return NOT_TEXT;
    }
  }

  public static Object uuid(byte[] bytes) {
    return bytes.length == 2 * Long.BYTES
        ? UUIDUtil.convert(bytes).toString()
        : new InexactValue("holds a UUID that is not 16 bytes long");
  }

  public static Object fromMillis(long millis) {
    return timestamp(Math.floorDiv(millis, 1000), Math.floorMod(millis, 1000) * 1_000_000L);
  }

  public static Object fromNanos(long nanos) {
    return timestamp(0, nanos);
  }

  public static Object timestamp(long seconds, long nanos) {
    if (nanos % 1000 != 0) {
      return SUB_MICRO;
    }
    try {
      return Math.addExact(Math.multiplyExact(seconds, 1_000_000L), nanos / 1000);
    } catch (ArithmeticException e) {
      return OUT_OF_RANGE;
    }
  }

  /** Stands for a stored value that its natural type cannot hold. */
  public record InexactValue(String finding) {}
}
