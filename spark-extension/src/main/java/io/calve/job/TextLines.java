package io.calve.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Text as editors save it: UTF-8, or another Unicode encoding with a byte-order mark, and any line
 * ends. A legacy encoding is refused, since which one it is would be a guess.
 */
final class TextLines {
  /** Stands in for bytes that cannot be decoded. Unicode keeps it out of real text. */
  private static final String UNDECODABLE = "\uFFFF";

  private static final int LONGEST_EXCERPT = 40;

  private final String source;
  private final InputStream in;
  private @Nullable BufferedReader reader;
  private int number;

  /** {@code source} names the input in errors. */
  TextLines(String source, InputStream in) {
    this.source = source;
    this.in = in;
  }

  /** A whole file, with a line feed after each line. */
  static String read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      TextLines lines = new TextLines(file.toString(), in);
      StringBuilder text = new StringBuilder();
      for (String line = lines.next(); line != null; line = lines.next()) {
        text.append(line).append('\n');
      }
      return text.toString();
    } catch (IOException e) {
      throw unreadable(file.toString(), e);
    }
  }

  /** The next line without its end, or null after the last. */
  @Nullable String next() {
    String line;
    try {
      line = reader().readLine();
    } catch (IOException e) {
      throw unreadable(source, e);
    }
    if (line == null) {
      return null;
    }
    number++;
    if (line.contains(UNDECODABLE) || line.contains("\0")) {
      String start = line.split("[\uFFFF\0]", -1)[0].strip();
      throw JobError.UNREADABLE_INPUT.exception(
          "Cannot read %s: line %d%s is not UTF-8 text. Save the file as UTF-8.",
          source,
          number,
          start.isEmpty()
              ? ""
              : " (" + start.substring(0, Math.min(start.length(), LONGEST_EXCERPT)) + "...)");
    }
    // On any line, because files that were joined together keep their marks.
    return line.startsWith("\uFEFF") ? line.substring(1) : line;
  }

  private BufferedReader reader() throws IOException {
    if (reader == null) {
      BOMInputStream bytes =
          BOMInputStream.builder()
              .setInputStream(in)
              .setByteOrderMarks(
                  ByteOrderMark.UTF_16LE,
                  ByteOrderMark.UTF_16BE,
                  ByteOrderMark.UTF_32LE,
                  ByteOrderMark.UTF_32BE)
              .get();
      Charset charset = bytes.hasBOM() ? Charset.forName(bytes.getBOMCharsetName()) : UTF_8;
      CharsetDecoder decoder =
          charset.newDecoder().onMalformedInput(CodingErrorAction.REPLACE).replaceWith(UNDECODABLE);
      reader = new BufferedReader(new InputStreamReader(bytes, decoder));
    }
    return reader;
  }

  private static RuntimeException unreadable(String source, IOException failure) {
    String why = failure.getMessage();
    if (failure instanceof NoSuchFileException) {
      why = "there is no such file";
    } else if (failure instanceof AccessDeniedException) {
      why = "permission is denied";
    }
    return JobError.UNREADABLE_INPUT.exception(
        failure, "Cannot read %s: %s. Check the path.", source, why);
  }
}
