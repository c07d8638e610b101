package io.calve.erase;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.cleanup.DeletionRights;
import io.calve.storage.Lister;
import io.calve.storage.Location;
import io.calve.storage.OutputFiles;
import io.calve.text.StoredRecord;
import io.calve.transfer.FileIdentity;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * The record of files that an erasure takes out of a table and may not delete. No snapshot names
 * them afterwards, so without it a repeat would find nothing, and call the table clean. It holds
 * paths only, and goes once they are all gone.
 */
public final class SparedFiles {
  private static final String FOLDER = "_calve/erasure";
  private static final int VERSION = 1;

  private SparedFiles() {}

  /** To be called before the commit. */
  public static void record(DeletionRights rights, Findings found, Set<Long> removedSnapshots) {
    TableMetadata table = rights.state();
    Set<String> paths = new TreeSet<>(found.files());
    paths.addAll(found.manifests());
    removedSnapshots.stream()
        .map(id -> table.snapshot(id).manifestListLocation())
        .filter(Objects::nonNull)
        .forEach(paths::add);
    paths.removeIf(path -> !rights.gcIsOff() && rights.mayDelete(path));
    if (paths.isEmpty()) {
      return;
    }
    ObjectNode json = StoredRecord.create(VERSION);
    paths.forEach(json.putArray("files")::add);
    String path = Location.join(folder(table), FileIdentity.hash(json.toString()) + ".json");
    try (OutputStream out = OutputFiles.of(rights.table().io(), path).createOrOverwrite()) {
      out.write(json.toString().getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + path, e);
    }
  }

  /** The paths in each record of the table, by the record's own. */
  static Map<String, List<String>> read(FileIO io, TableMetadata table) {
    Map<String, List<String>> records = new TreeMap<>();
    Lister.of(io, table.location())
        .children(
            folder(table),
            entry -> {
              if (entry.name().endsWith(".json")) {
                records.put(entry.path(), read(io, entry.path()));
              }
            });
    return records;
  }

  private static List<String> read(FileIO io, String path) {
    try (InputStream in = io.newInputFile(path).newStream()) {
      String json = new String(in.readAllBytes(), StandardCharsets.UTF_8);
      // A call that died while it wrote the record had not committed, so its files are in the
      // table.
      return json.endsWith("}")
          ? StoredRecord.parse(path, json, VERSION).texts("files")
          : List.of();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + path, e);
    }
  }

  private static String folder(TableMetadata table) {
    return Location.join(table.location(), FOLDER);
  }
}
