package io.calve.reachability;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import io.calve.reachability.TableFile.Kind;
import io.calve.text.Keywords;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Any number of files, kept on the driver's disk rather than in its memory: first written, then
 * read. The bytes are those of a journal: gzip over a header line and a JSON array for each file.
 */
public final class SpooledFileList implements AutoCloseable {
  private static final int CHUNK = 250_000;
  private static final int BUFFER_BYTES = 64 * 1024;
  private static final JsonFactory JSON = new JsonFactory();
  private static final List<String> KINDS = Keywords.of(Kind.class);

  private final Path spool;
  private @Nullable JsonGenerator writer;
  private long size;

  private SpooledFileList() throws IOException {
    spool = Files.createTempFile("calve-", ".files");
  }

  /** An empty list that is no journal's. */
  public static SpooledFileList create() {
    return create("{}");
  }

  /** An empty list under a header, which is a JSON object. */
  public static SpooledFileList create(String header) {
    try {
      SpooledFileList list = new SpooledFileList();
      JsonGenerator writer =
          JSON.createGenerator(
              new GZIPOutputStream(Files.newOutputStream(list.spool), BUFFER_BYTES));
      writer.setRootValueSeparator(new SerializedString("\n"));
      writer.writeRawValue(header);
      list.writer = writer;
      return list;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write a temporary file on the driver", e);
    }
  }

  /** The list whose bytes a stream gives. They are not looked at. */
  public static SpooledFileList copyOf(InputStream in) throws IOException {
    SpooledFileList list = new SpooledFileList();
    try (OutputStream out = Files.newOutputStream(list.spool)) {
      in.transferTo(out);
    } catch (IOException | RuntimeException e) {
      list.close();
      throw e;
    }
    return list;
  }

  public synchronized void add(TableFile file) {
    if (writer == null) {
      throw new IllegalStateException("The list is already being read");
    }
    try {
      writer.writeStartArray();
      writer.writeString(KINDS.get(file.kind().ordinal()));
      writer.writeNumber(file.size());
      writer.writeString(file.path());
      writer.writeEndArray();
      size++;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + spool, e);
    }
  }

  /** The number of files that were added. */
  public synchronized long size() {
    return size;
  }

  /** The SHA-256 of the bytes, in hexadecimal. */
  public String digest() {
    try (InputStream in = bytes()) {
      return DigestUtils.sha256Hex(in);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + spool, e);
    }
  }

  public synchronized InputStream bytes() throws IOException {
    endWriting();
    return Files.newInputStream(spool);
  }

  /** Whether every line can be read, so that no file of a list is deleted before that shows. */
  public boolean isWellFormed() {
    try {
      forEachChunk(chunk -> {});
      return true;
    } catch (UncheckedIOException e) {
      return false;
    }
  }

  /** Gives the files in order, as many at a time as fit in memory with ease. */
  public void forEachChunk(Consumer<List<TableFile>> consumer) {
    try (InputStream in = bytes();
        JsonParser parser = JSON.createParser(new GZIPInputStream(in, BUFFER_BYTES))) {
      parser.nextToken();
      parser.skipChildren();
      List<TableFile> chunk = new ArrayList<>();
      while (parser.nextToken() != null) {
        chunk.add(read(parser));
        if (chunk.size() == CHUNK) {
          Threads.checkCancelled();
          consumer.accept(chunk);
          chunk = new ArrayList<>();
        }
      }
      if (!chunk.isEmpty()) {
        consumer.accept(chunk);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read a list of files", e);
    }
  }

  @Override
  public synchronized void close() {
    // What was done with the list stands, and must not fail over a temporary file.
    IOUtils.closeQuietly(writer);
    FileUtils.deleteQuietly(spool.toFile());
  }

  private void endWriting() throws IOException {
    if (writer != null) {
      try (JsonGenerator open = writer) {
        writer = null;
        open.writeRaw('\n');
      }
    }
  }

  private static TableFile read(JsonParser parser) throws IOException {
    int kind = KINDS.indexOf(String.valueOf(parser.nextTextValue()));
    long size = parser.nextLongValue(-1);
    String path = parser.nextTextValue();
    if (kind < 0 || path == null || parser.nextToken() != JsonToken.END_ARRAY) {
      throw new IOException("A line is not a kind, a size and a path");
    }
    return new TableFile(Kind.values()[kind], path, size);
  }
}
