package io.calve.cleanup;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.reachability.SpooledFileList;
import io.calve.reachability.TableFile;
import io.calve.storage.DamagedBytes;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

/** A journal's digest is checked first. These are the bytes that would have a matching one. */
class JournalFuzzTest {
  private static final List<TableFile> FILES =
      IntStream.range(0, 20)
          .mapToObj(n -> new TableFile(TableFile.Kind.DATA, "/data/" + n, n))
          .toList();

  @Test
  void anyBytesGiveTheFilesOrAreMalformed() throws IOException {
    byte[] whole = journal();

    DamagedBytes.fuzz(whole, 0, bytes -> assertThat(read(bytes)).isIn(FILES, List.of()));

    assertThat(read(whole)).isEqualTo(FILES);
  }

  @Test
  void anyTextGivesFilesOrIsMalformed() throws IOException {
    byte[] text = new GZIPInputStream(new ByteArrayInputStream(journal())).readAllBytes();

    DamagedBytes.fuzz(text, 0, bytes -> assertThat(read(gzip(bytes))).hasSizeLessThan(25));
  }

  private static byte[] journal() throws IOException {
    try (SpooledFileList list = SpooledFileList.create("{\"version\":1}")) {
      FILES.forEach(list::add);
      try (InputStream in = list.bytes()) {
        return in.readAllBytes();
      }
    }
  }

  private static List<TableFile> read(byte[] bytes) {
    List<TableFile> files = new ArrayList<>();
    try (SpooledFileList list = SpooledFileList.copyOf(new ByteArrayInputStream(bytes))) {
      if (list.isWellFormed()) {
        list.forEachChunk(files::addAll);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return files;
  }

  private static byte[] gzip(byte[] text) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
