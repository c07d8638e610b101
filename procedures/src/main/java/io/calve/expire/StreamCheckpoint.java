package io.calve.expire;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import io.calve.retention.History;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.TableMetadata;

/**
 * Reads where a Spark stream would resume. {@code offsets/N} holds the end of batch N, with a line
 * for each source, and {@code commits/N} says that the batch is done. Before the first is done, an
 * Iceberg source starts from {@code sources/I/offsets/0}.
 */
record StreamCheckpoint(TableHandle table, String folder, String origin) {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final long BEFORE_FIRST_SNAPSHOT = -1;
  private static final int HEADER_LINES = 2;
  private static final String NO_OFFSET = "-";

  /** The stream's positions in this table. An offset does not name its table, only a snapshot. */
  List<History.Reader> readers(TableMetadata metadata, Collection<String> notes) {
    String shown = Secrets.redact(folder);
    List<History.Reader> readers = new ArrayList<>();
    for (long id : positions()) {
      if (id == BEFORE_FIRST_SNAPSHOT) {
        readers.add(new History.Reader(shown, OptionalLong.empty()));
      } else if (metadata.snapshot(id) != null) {
        readers.add(new History.Reader(shown, OptionalLong.of(id)));
      }
    }
    if (readers.isEmpty()) {
      notes.add(
          ("The checkpoint %s names no snapshot of this table, so nothing is kept for it. Either the"
                  + " stream reads another table, or its snapshot has already expired.")
              .formatted(shown));
    }
    return readers;
  }

  private Set<Long> positions() {
    try {
      Path root = new Path(folder);
      FileSystem files = root.getFileSystem(table.spark().sessionState().newHadoopConf());
      return positions(files, root);
    } catch (IOException | RuntimeException e) {
      throw ErrorCode.UNREADABLE_CHECKPOINT.exception(
          e,
          "Cannot expire %s: %s, names '%s', which cannot be read as a stream's checkpoint: %s. Mend"
              + " the path, or take it out if the stream is retired.",
          table.name(),
          origin,
          folder,
          Failures.describe(e));
    }
  }

  private static Set<Long> positions(FileSystem files, Path root) throws IOException {
    NavigableSet<Long> done = numbered(files, new Path(root, "commits"));
    NavigableSet<Long> planned = numbered(files, new Path(root, "offsets"));
    Set<Long> positions = new TreeSet<>();
    // Someone who rewinds a stream deletes its latest offsets, and may leave their commits.
    Long resume = done.isEmpty() ? null : planned.floor(done.last());
    for (long batch : resume == null ? planned : planned.tailSet(resume, true)) {
      List<String> lines = text(files, new Path(root, "offsets/" + batch)).lines().toList();
      if (lines.size() <= HEADER_LINES || !lines.get(0).matches("v\\d+")) {
        throw new IOException("offsets/" + batch + " is not an offset log");
      }
      for (int source = 0; source < lines.size() - HEADER_LINES; source++) {
        String offset = lines.get(HEADER_LINES + source);
        add(offset.equals(NO_OFFSET) ? initial(files, root, source) : offset, positions);
      }
    }
    if (resume == null) {
      NavigableSet<Long> sources = numbered(files, new Path(root, "sources"));
      if (sources.isEmpty() && planned.isEmpty()) {
        throw new FileNotFoundException("it holds no offsets");
      }
      for (long source : sources) {
        add(initial(files, root, source), positions);
      }
    }
    return positions;
  }

  private static String initial(FileSystem files, Path root, long source) throws IOException {
    Path file = new Path(root, "sources/" + source + "/offsets/0");
    return files.exists(file) ? text(files, file) : NO_OFFSET;
  }

  private static void add(String offset, Set<Long> positions) throws JsonProcessingException {
    // Other kinds of source have offsets of their own, which need not be JSON.
    if (offset.startsWith("{")) {
      JsonNode id = JSON.readTree(offset).path("snapshot_id");
      if (id.isIntegralNumber()) {
        positions.add(id.longValue());
      }
    }
  }

  private static NavigableSet<Long> numbered(FileSystem files, Path folder) throws IOException {
    NavigableSet<Long> numbers = new TreeSet<>();
    if (files.exists(folder)) {
      for (FileStatus status : files.listStatus(folder)) {
        if (status.getPath().getName().matches("\\d{1,18}")) {
          numbers.add(Long.parseLong(status.getPath().getName()));
        }
      }
    }
    return numbers;
  }

  private static String text(FileSystem files, Path file) throws IOException {
    try (InputStream in = files.open(file)) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }
}
