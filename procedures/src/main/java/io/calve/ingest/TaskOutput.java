package io.calve.ingest;

import io.calve.editor.ListedManifest;
import io.calve.editor.ManifestWriters;
import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.ingest.list.ListedFile;
import io.calve.ledger.PathKeys;
import io.calve.ledger.Registration;
import io.calve.ledger.Registration.Placement;
import io.calve.ledger.Segment;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.storage.OutputFiles;
import io.calve.transaction.UncommittedFiles;
import io.calve.transfer.ByteCopy;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.io.OutputFile;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;

/**
 * What one attempt at one task writes: manifests, ledger entries, and copied or rewritten files.
 */
public final class TaskOutput {
  /**
   * What a finished task has left in storage.
   *
   * @param withDataFiles those of its manifests that may name copied or rewritten files
   */
  public record Files(
      List<String> manifests, List<String> scratch, List<ManifestFile> withDataFiles)
      implements Serializable {
    void addTo(UncommittedFiles uncommitted, ManifestDestination destination) {
      uncommitted.addAll(manifests);
      uncommitted.addScratch(scratch);
      withDataFiles.forEach(manifest -> uncommitted.addFilesOf(manifest, destination.id()));
    }
  }

  private static final String STAMP = "-at";

  private final FileIO io;
  private final ManifestDestination destination;
  private final PathKeys keys;
  private final String attempt;
  private final String prefix;
  private final ManifestWriters writer;
  private final List<Registration> entries = new ArrayList<>();
  private final List<String> manifests = new ArrayList<>();
  private final List<String> scratch = new ArrayList<>();
  private final Set<String> dataFiles = ConcurrentHashMap.newKeySet();

  TaskOutput(FileIO io, ManifestDestination destination) {
    this.io = io;
    this.destination = destination;
    this.keys = PathKeys.of(io);
    // Names sort by task. The random part keeps apart the attempts at one task.
    this.attempt = UUID.randomUUID().toString().substring(0, 8);
    this.prefix =
        String.format(
            Locale.ROOT, "%s-%05d-%s", destination.id(), TaskContext.getPartitionId(), attempt);
    this.writer =
        new ManifestWriters(
                destination.formatVersion(),
                id -> destination.spec(),
                destination.snapshotId(),
                () -> create(manifests, "-m" + manifests.size() + ".avro"))
            .fullAt(destination.manifestBytes());
  }

  /** How the names start of the files that a source file is copied or rewritten to. */
  String prefixFor(ListedFile source, Placement placement) {
    return PathKeys.namePrefix(source.key(), placement) + destination.id() + "-";
  }

  /** Adds a source file, as the files that hold its rows. Threads may call it side by side. */
  synchronized void add(
      ListedFile source, Placement placement, long fingerprint, List<DataFile> files) {
    if (destination.rehearsal()) {
      return;
    }
    Registration.Content content = new Registration.Content(source.modifiedMillis(), fingerprint);
    entries.add(Registration.of(source.key(), source.length(), placement, files.size(), content));
    if (placement.isTakenIn()) {
      for (DataFile file : files) {
        dataFiles.add(file.location());
        entries.add(
            Registration.of(
                keys.key(file.location()),
                file.fileSizeInBytes(),
                Placement.WRITTEN,
                1,
                Registration.Content.UNKNOWN));
      }
    }
    files.forEach(writer::add);
  }

  /** A file's copy in the table's folder, and the fingerprint of all its bytes. */
  public record Copy(DataFile file, long fingerprint) {}

  /**
   * Copies a file, for {@link #add}. Threads may call it side by side.
   *
   * @param checked describes the file as it was when its end had that fingerprint
   * @return empty, with nothing left behind, if the file has changed or vanished since
   */
  Optional<Copy> copy(ListedFile source, FileBytes bytes, DataFile checked, long endFingerprint) {
    PartitionSpec spec = destination.spec();
    String stamp = STAMP + source.modifiedMillis();
    String held = destination.held().get(PathKeys.digest(source.key()) + stamp);
    if (held != null && source.modifiedMillis() > 0 && endsAlike(held, bytes, endFingerprint)) {
      return Optional.of(new Copy(DataFiles.builder(spec).copy(checked).withPath(held).build(), 0));
    }
    String name =
        checked.format().addExtension(prefixFor(source, Placement.COPIED) + attempt + stamp);
    String path =
        spec.isPartitioned()
            ? destination.locations().newDataLocation(spec, checked.partition(), name)
            : destination.locations().newDataLocation(name);
    dataFiles.add(path);
    FingerprintedInput input = new FingerprintedInput(bytes);
    try {
      ByteCopy.copy(input, bytes.length(), OutputFiles.of(io, path));
      if (input.endFingerprint() == endFingerprint) {
        return Optional.of(
            new Copy(
                DataFiles.builder(spec).copy(checked).withPath(path).build(), input.fingerprint()));
      }
    } catch (RuntimeException e) {
      if (!(e instanceof BadContentException)
          && (!Absence.caused(e) || io.newInputFile(bytes.path()).exists())) {
        throw e;
      }
    }
    UncommittedFiles.delete(io, List.of(path));
    return Optional.empty();
  }

  /** What a copy's name says of its original: the digest of its path, and its time. */
  static String originOf(String copy) {
    return PathKeys.digestIn(copy)
        + STAMP
        + StringUtils.substringBefore(StringUtils.substringAfterLast(copy, STAMP), ".");
  }

  private boolean endsAlike(String held, FileBytes original, long endFingerprint) {
    if (!Absence.lengthIfPresent(io, held).equals(Optional.of(original.length()))) {
      return false;
    }
    FileBytes copy = new FileBytes(io, held, original.length());
    try {
      copy.tail(original.endLength());
    } catch (BadContentException damaged) {
      return false;
    }
    copy.releaseTail();
    return copy.endFingerprint() == endFingerprint;
  }

  /** Completes the files. With {@code spill}, ledger entries go to storage, not to the driver. */
  Files finish(IngestCounts counts, boolean spill) {
    List<ListedManifest> written = writer.finish();
    if (!entries.isEmpty()) {
      counts.addOutput(written, Segment.of(entries, spill ? create(scratch, ".entries") : null));
    }
    // The driver no longer hears of a task whose job has failed, so that task must clean up.
    if (TaskContext.get() != null && TaskContext.get().isInterrupted()) {
      throw new TaskKilledException();
    }
    return new Files(
        manifests,
        scratch,
        dataFiles.isEmpty() ? List.of() : written.stream().map(ListedManifest::file).toList());
  }

  /** Removes all that was written, after a failure. */
  void abort() {
    writer.close();
    List<String> files = new ArrayList<>(manifests);
    files.addAll(scratch);
    dataFiles.stream().filter(path -> path.contains(destination.id())).forEach(files::add);
    UncommittedFiles.delete(io, files);
  }

  private OutputFile create(List<String> record, String suffix) {
    String location = Location.join(destination.metadataFolder(), prefix + suffix);
    record.add(location);
    return OutputFiles.of(io, location);
  }

  /**
   * Where and how manifests and rewritten files are written.
   *
   * @param id is in the name of every file that is written, and of no other
   * @param rehearsal whether to check and convert everything, but write nothing
   * @param held the copies that serve again if their originals are unchanged, by {@link #originOf}
   */
  public record ManifestDestination(
      String id,
      int formatVersion,
      PartitionSpec spec,
      long manifestBytes,
      String metadataFolder,
      LocationProvider locations,
      long snapshotId,
      boolean rehearsal,
      Map<String, String> held)
      implements Serializable {

    public static ManifestDestination of(
        TableMetadata table,
        String metadataFolder,
        LocationProvider locations,
        long snapshotId,
        boolean rehearsal) {
      return new ManifestDestination(
          UUID.randomUUID().toString(),
          table.formatVersion(),
          table.spec(),
          ManifestWriters.targetBytes(table),
          metadataFolder,
          locations,
          snapshotId,
          rehearsal,
          Map.of());
    }

    ManifestDestination holding(Collection<String> copies) {
      Map<String, String> byOrigin = new HashMap<>();
      copies.forEach(path -> byOrigin.put(originOf(path), path));
      return new ManifestDestination(
          id,
          formatVersion,
          spec,
          manifestBytes,
          metadataFolder,
          locations,
          snapshotId,
          rehearsal,
          byOrigin);
    }
  }
}
