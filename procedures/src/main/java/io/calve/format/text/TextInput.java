package io.calve.format.text;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.calve.format.Problem;
import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.content.Limits;
import java.io.BufferedInputStream;
import java.io.FilterReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.Locale;
import java.util.zip.InflaterInputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** A file's characters. It fails once a row is too long, so that no tokenizer fills the memory. */
final class TextInput extends FilterReader {
  /**
   * Stands for bytes that are no character, until their line and column are known. Unicode never
   * assigns it.
   */
  static final char GARBLED = 0xFFFF;

  static final int BUFFER = 32 << 10;

  private long inRow;

  private char previous;
  private boolean hasReturns;
  private boolean quotesReturns;

  /** Every line break becomes a line feed, unless the first line ends in a bare one. */
  private boolean keepsReturns;

  private TextInput(Reader in, boolean keepsReturns) {
    super(in);
    this.keepsReturns = keepsReturns;
  }

  static TextInput open(FileBytes file, TextFormat format) throws IOException {
    InputStream stored = new BufferedInputStream(file.open(), BUFFER);
    try {
      BOMInputStream in =
          BOMInputStream.builder()
              .setInputStream(unpacked(stored, file.path()))
              .setByteOrderMarks(
                  ByteOrderMark.UTF_8,
                  ByteOrderMark.UTF_16LE,
                  ByteOrderMark.UTF_16BE,
                  ByteOrderMark.UTF_32LE,
                  ByteOrderMark.UTF_32BE)
              .get();
      String encoding = in.hasBOM() ? in.getBOMCharsetName() : format.get("encoding", "UTF-8");
      return new TextInput(
          new InputStreamReader(
              in,
              Charset.forName(encoding)
                  .newDecoder()
                  .onMalformedInput(CodingErrorAction.REPLACE)
                  .onUnmappableCharacter(CodingErrorAction.REPLACE)
                  .replaceWith(String.valueOf(GARBLED))),
          format.options().containsKey("lineSep"));
    } catch (IOException | RuntimeException e) {
      IOUtils.closeQuietly(stored);
      throw e;
    }
  }

  static Problem garbled(@Nullable String column) {
    return new Problem(
        Problem.Kind.ENCODING, column, "holds bytes that are no text in this encoding");
  }

  /**
   * Whether a carriage return at the end of a row is a line ending of another kind than the first.
   */
  boolean mayMixEndings() {
    return !quotesReturns;
  }

  void startRow() {
    inRow = 0;
  }

  @Override
  public int read(char[] target, int offset, int wanted) throws IOException {
    if (inRow > Limits.ROW_CHARS + BUFFER) {
      throw new Problem.RefusalException(
          new Problem(
              Problem.Kind.LONG_ROW,
              null,
              "the row is longer than the limit of " + Limits.ROW_CHARS + " characters"));
    }
    int count = IOUtils.read(in, target, offset, wanted);
    inRow += count;
    int end = offset;
    for (int i = offset; i < offset + count; i++) {
      char each = target[i];
      if (each >= ' ') {
        target[end++] = each;
        quotesReturns |= previous == '\r' && each == '"';
      } else if (each == '\r' && !keepsReturns) {
        target[end++] = '\n';
        hasReturns = true;
      } else if (each != '\n' || previous != '\r' || keepsReturns) {
        // A NUL is the sign of UTF-16, and the tokenizer of CSV would drop it.
        target[end++] = each == 0 ? GARBLED : each;
        keepsReturns |= each == '\n' && !hasReturns;
      }
      previous = each;
    }
    if (end > offset || wanted == 0) {
      return end - offset;
    }
    return count == 0 ? -1 : read(target, offset, wanted);
  }

  /**
   * By the name's ending, as in Spark. Hadoop's codecs take some files that are cut short for whole
   * ones.
   */
  private static InputStream unpacked(InputStream stored, String path) throws IOException {
    String ending = StringUtils.substringAfterLast(path, ".").toLowerCase(Locale.ROOT);
    return switch (ending) {
      case "gz" -> new GzipCompressorInputStream(stored, true);
      case "bz2" -> new BZip2CompressorInputStream(stored, true);
      case "zst" -> new ZstdInputStreamNoFinalizer(stored);
      case "deflate" -> new InflaterInputStream(stored);
      case "lz4", "snappy", "xz" ->
          throw BadContentException.unsupported(
              "the file is compressed as "
                  + ending
                  + ", and only gz, bz2, zst and deflate are read");
      default -> stored;
    };
  }
}
