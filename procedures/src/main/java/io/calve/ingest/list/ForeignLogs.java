package io.calve.ingest.list;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.calve.error.CloudErrors;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ingest.ReadSettings;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.storage.MetadataFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.io.FileIO;

/**
 * The logs of other tables and of streams in a source. A table's folder is refused, because the
 * files that it has removed would come back. Of a Spark stream's output, only the files that its
 * log names count.
 */
public final class ForeignLogs implements Serializable {
  private static final String STREAM = "_spark_metadata";
  private static final String ICEBERG = "metadata";
  private static final List<String> HIDDEN = List.of("_delta_log", ".hoodie", STREAM);
  private static final ObjectMapper JSON = new ObjectMapper();

  /** By the key of a stream's folder, the names of its committed files, which are unique. */
  private final Map<String, Set<String>> committed = new ConcurrentHashMap<>();

  /** The log that a file belongs to, if any. */
  public static Optional<String> logOf(String path) {
    return NonDataFiles.isIcebergMetadata(path)
        ? Optional.of(StringUtils.substringBeforeLast(path, "/"))
        : HIDDEN.stream()
            .filter(log -> path.contains("/" + log + "/"))
            .findFirst()
            .map(log -> path.substring(0, path.indexOf("/" + log + "/") + 1) + log);
  }

  /**
   * The logs that govern a folder, and that listing it might not show.
   *
   * @param isListedWhole whether the listing passes over nothing in the folder itself
   */
  static List<String> around(ReadSettings reading, String folder, boolean isListedWhole) {
    String own = StringUtils.removeEnd(folder, "/");
    String root = own.replaceFirst("(/[^/]+=[^/]*)+$", "");
    List<String> logs = new ArrayList<>();
    if (!isListedWhole || !root.equals(own)) {
      Stream.concat(HIDDEN.stream(), Stream.of(ICEBERG))
          .forEach(log -> logs.add(Location.join(root, log)));
    }
    if (root.endsWith("/data")) {
      logs.add(StringUtils.removeEnd(root, "data") + ICEBERG);
    }
    return reading
        .threads()
        .filter(logs, log -> reading.retrying("look up", log, () -> isLog(reading.io(), log)));
  }

  /**
   * Takes note of logs, and refuses a table's.
   *
   * @return whether one was new, so that an earlier listing has too many files
   */
  boolean consult(ReadSettings reading, Collection<String> logs) {
    int before = committed.size();
    for (String log : logs) {
      String folder = StringUtils.substringBeforeLast(log, "/");
      if (!log.endsWith(STREAM)) {
        throw ErrorCode.INVALID_SOURCE.exception(
            "Cannot load from %s: it is the folder of a table, as %s shows, and files that the table has removed or"
                + " never committed would come back. Use snapshot_table or INSERT ... SELECT, or name the files.",
            folder, log);
      }
      committed.computeIfAbsent(
          Location.key(folder) + "/",
          key -> reading.retrying("read", log, () -> namesIn(reading.io(), log)));
    }
    return committed.size() > before;
  }

  /** Whether a file lies in a stream's output, and is of a batch that failed or is under way. */
  boolean isUncommitted(Entry file) {
    return !committed.isEmpty()
        && committed.entrySet().stream()
            .anyMatch(
                stream ->
                    Location.key(file.path()).startsWith(stream.getKey())
                        && !stream.getValue().contains(file.name()));
  }

  /** One who may list only the source itself cannot be told more. */
  private static boolean isLog(FileIO io, String folder) {
    try {
      Lister lister = Lister.of(io, folder);
      AtomicBoolean found = new AtomicBoolean(!folder.endsWith("/" + ICEBERG));
      if (lister.stat(folder).filter(Entry::isFolder).isEmpty()) {
        return false;
      } else if (!found.get()) {
        lister.children(
            folder, file -> found.compareAndSet(false, MetadataFiles.isNamedLikeOne(file.path())));
      }
      return found.get();
    } catch (RuntimeException e) {
      if (CloudErrors.isDenial(e)
          || Failures.describe(e).matches("(?is).*(denied|forbidden|\\b403\\b).*")) {
        return false;
      }
      throw e;
    }
  }

  /**
   * A batch's file is named by its number. One that ends in {@code .compact} has all earlier ones
   * too.
   */
  private static Set<String> namesIn(FileIO io, String log) {
    NavigableMap<Long, Entry> batches = new TreeMap<>(Comparator.reverseOrder());
    Lister.of(io, log)
        .children(
            log,
            file -> {
              if (file.name().matches("\\d{1,18}(\\.compact)?")) {
                batches.put(Long.valueOf(StringUtils.substringBefore(file.name(), ".")), file);
              }
            });
    Set<String> names = new HashSet<>();
    for (Entry batch : batches.values()) {
      try (BufferedReader lines =
          new BufferedReader(
              new InputStreamReader(
                  io.newInputFile(batch.path()).newStream(), StandardCharsets.UTF_8))) {
        lines.readLine(); // The version.
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
          names.add(StringUtils.substringAfterLast(JSON.readTree(line).path("path").asText(), "/"));
        }
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot read " + batch.path(), e);
      }
      if (batch.name().endsWith(".compact")) {
        break;
      }
    }
    return names;
  }
}
