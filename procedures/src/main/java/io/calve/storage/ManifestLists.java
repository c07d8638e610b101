package io.calve.storage;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;

/**
 * Reads all that a manifest list says, where the paths from {@link ManifestIndex} are too little.
 */
public final class ManifestLists {
  private ManifestLists() {}

  /**
   * The manifests of a snapshot. {@link Snapshot#allManifests} would spend a second request on the
   * list's length, and keep the result in the snapshot for good.
   */
  public static List<ManifestFile> all(FileIO io, Snapshot snapshot) {
    String list = snapshot.manifestListLocation();
    if (list == null || snapshot.keyId() != null) {
      return snapshot.allManifests(io);
    }
    FetchedFile fetched = FetchedFile.of(io, list);
    // Iceberg's reader takes a list that is cut short for a shorter one.
    ManifestIndex.manifests(fetched, snapshot, manifest -> {});
    return fetched.decode(() -> twinOf(snapshot).allManifests(fetched));
  }

  /**
   * The snapshot as if its list, which must be a plain file, lacked some manifests. Iceberg's scans
   * have no filter on those.
   */
  public static Snapshot without(FileIO io, Snapshot snapshot, Set<String> manifests) {
    String list = snapshot.manifestListLocation();
    ByteArrayOutputStream kept = new ByteArrayOutputStream();
    try (InputStream in = InputFiles.of(io, list).newStream();
        DataFileStream<GenericRecord> rows = new DataFileStream<>(in, new GenericDatumReader<>());
        DataFileWriter<GenericRecord> out =
            new DataFileWriter<>(new GenericDatumWriter<GenericRecord>())
                .create(rows.getSchema(), kept)) {
      for (GenericRecord row : rows) {
        if (!manifests.contains(row.get(ManifestFile.PATH.name()).toString())) {
          out.append(row);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + list, e);
    }
    Snapshot twin = twinOf(snapshot);
    twin.allManifests(new FetchedFile(new InMemoryInputFile(list, kept.toByteArray())));
    return twin;
  }

  /** One that has not read its list yet. It keeps what it reads first. */
  private static Snapshot twinOf(Snapshot snapshot) {
    return SnapshotParser.fromJson(SnapshotParser.toJson(snapshot));
  }

  /** Those that hold a live file. */
  public static List<ManifestFile> live(FileIO io, Snapshot snapshot) {
    return all(io, snapshot).stream()
        .filter(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles())
        .toList();
  }

  /** Those in which the snapshot itself has marked files as removed. */
  public static List<ManifestFile> removing(FileIO io, Snapshot snapshot) {
    long id = snapshot.snapshotId();
    return all(io, snapshot).stream()
        .filter(
            manifest ->
                manifest.hasDeletedFiles()
                    && Objects.requireNonNullElse(manifest.snapshotId(), id) == id)
        .toList();
  }
}
