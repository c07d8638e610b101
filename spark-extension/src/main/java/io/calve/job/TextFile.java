package io.calve.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/** SQL and YAML are Unicode text. A legacy encoding is refused, as which one would be a guess. */
final class TextFile {
  private static final int LONGEST_EXCERPT = 40;

  private TextFile() {}

  /** Reads UTF-8, or what a byte-order mark says, and throws at bytes that are neither. */
  static BufferedReader reader(InputStream in) {
    return new BufferedReader(new YamlUnicodeReader(in));
  }

  /** A whole file, with a line feed after each line. */
  static String read(Path file) {
    try {
      byte[] bytes = Files.readAllBytes(file);
      try {
        String text = IOUtils.toString(reader(new ByteArrayInputStream(bytes)));
        if (text.contains("\0")) {
          throw notText(file, text);
        }
        // Files that were joined together keep their marks.
        return text.replaceAll("(?m)^\uFEFF", "").indent(0);
      } catch (CharacterCodingException e) {
        throw notText(file, new String(bytes, UTF_8));
      }
    } catch (NoSuchFileException e) {
      throw unreadable(file, e, "there is no such file");
    } catch (AccessDeniedException e) {
      throw unreadable(file, e, "permission is denied");
    } catch (IOException e) {
      throw unreadable(file, e, String.valueOf(e.getMessage()));
    }
  }

  private static CalveException notText(Path file, String text) {
    String[] lines = text.split("[\uFFFD\0]", 2)[0].split("\r\n?|\n", -1);
    String start = StringUtils.left(lines[lines.length - 1].strip(), LONGEST_EXCERPT);
    return ErrorCode.UNREADABLE_INPUT.exception(
        "Cannot read %s: line %d%s is not UTF-8 text. Save the file as UTF-8.",
        file, lines.length, start.isEmpty() ? "" : " (" + start + "...)");
  }

  private static CalveException unreadable(Path file, IOException cause, String why) {
    return ErrorCode.UNREADABLE_INPUT.exception(
        cause, "Cannot read %s: %s. Check the path.", file, why);
  }
}
