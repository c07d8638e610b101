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
import java.util.Set;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.jspecify.annotations.Nullable;

/** A file's characters. It fails once a row is too long, so that no tokenizer fills the memory. */
final class TextInput extends FilterReader {
  /**
   * Stands for bytes that are no character, until their line and column are known. Unicode never
   * assigns it.
   */
  static final char GARBLED = 0xFFFF;

  static final int BUFFER = 32 << 10;
  private static final CompressionCodecFactory CODECS =
      new CompressionCodecFactory(new Configuration(false));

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
    return count == 0 && wanted > 0
        ? -1
        : end == offset && count > 0 ? read(target, offset, wanted) : end - offset;
  }

  /** By the name's ending, as in Spark. Hadoop reads Zstandard only with its native library. */
  private static InputStream unpacked(InputStream stored, String path) throws IOException {
    String ending = StringUtils.substringAfterLast(path, ".").toLowerCase(Locale.ROOT);
    if (ending.equals("zst")) {
      return new ZstdInputStreamNoFinalizer(stored);
    } else if (Set.of("lz4", "snappy", "xz").contains(ending)) {
      // Hadoop takes an LZ4 or Snappy file that is cut short, or is another tool's, for a shorter
      // one.
      throw BadContentException.unsupported(
          "the file is compressed as " + ending + ", and only gz, bz2, zst and deflate are read");
    }
    CompressionCodec codec =
        StringUtils.isAlphanumeric(ending) ? CODECS.getCodec(new Path("file." + ending)) : null;
    return codec == null ? stored : codec.createInputStream(stored);
  }
}
