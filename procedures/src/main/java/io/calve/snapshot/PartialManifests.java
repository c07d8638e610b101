package io.calve.snapshot;

import io.calve.storage.Location;
import io.calve.storage.OutputFiles;
import io.calve.transfer.ManifestListWriter;
import io.calve.transfer.NewFilePaths;
import io.calve.transfer.SnapshotTotals;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.apache.commons.io.IOUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.DeleteFileSet;

/** Writes the manifests of a copy that has only some of its source's files. */
final class PartialManifests implements Closeable {
  private final TableMetadata copy;
  private final NewFilePaths workspace;
  private final long snapshotId;
  private final long rewriteSequence;
  private final long targetBytes;
  private final Map<Integer, ManifestWriter<DataFile>> dataWriters = new HashMap<>();
  private final Map<Integer, ManifestWriter<DeleteFile>> deleteWriters = new HashMap<>();
  private final List<ManifestWriter<?>> writers = new ArrayList<>();
  private final DeleteFileSet deletes = DeleteFileSet.create();
  private SnapshotTotals shared = SnapshotTotals.NONE;
  private SnapshotTotals rewritten = SnapshotTotals.NONE;

  PartialManifests(TableMetadata copy, NewFilePaths workspace, long snapshotId, long lastSequence) {
    this.copy = copy;
    this.workspace = workspace;
    this.snapshotId = snapshotId;
    // Above every delete of the source, as those were applied when the rows were read.
    this.rewriteSequence = copy.formatVersion() > 1 ? lastSequence + 1 : 0;
    this.targetBytes =
        copy.propertyAsLong(
            TableProperties.MANIFEST_TARGET_SIZE_BYTES,
            TableProperties.MANIFEST_TARGET_SIZE_BYTES_DEFAULT);
  }

  /** Takes a file of the source, with the deletes that apply to it. */
  void share(FileScanTask task) {
    share(dataWriter(task.file()), task.file());
    for (DeleteFile file : task.deletes()) {
      if (deletes.add(file)) {
        share(
            deleteWriters.computeIfAbsent(
                file.specId(),
                id ->
                    opened(
                        ManifestFiles.writeDeleteManifest(
                            copy.formatVersion(), copy.spec(id), newManifest(), snapshotId))),
            file);
      }
    }
  }

  void addRewritten(DataFile file) {
    dataWriter(file).existing(file, snapshotId, rewriteSequence, rewriteSequence);
    rewritten = rewritten.plus(SnapshotTotals.of(file));
  }

  SnapshotTotals rewritten() {
    return rewritten;
  }

  /** What was written, once this is closed. */
  CopySource.Content content(long firstFreeRowId, Map<String, String> properties) {
    List<ManifestListWriter.Row> rows = new ArrayList<>();
    long nextRowId = firstFreeRowId;
    for (ManifestWriter<?> writer : writers) {
      ManifestFile manifest = writer.toManifestFile();
      // A reader drops the row ids of files whose manifest has none.
      boolean numbered = copy.formatVersion() > 2 && manifest.content() == ManifestContent.DATA;
      rows.add(new ManifestListWriter.Row(manifest, manifest.path(), numbered ? nextRowId : null));
      nextRowId += numbered ? manifest.existingRowsCount() : 0;
    }
    SnapshotTotals all = shared.plus(rewritten);
    return new CopySource.Content(
        rows,
        all.summary(),
        rewriteSequence,
        nextRowId,
        properties,
        all.dataFiles(),
        all.deleteFiles(),
        shared.bytes());
  }

  @Override
  public void close() {
    close(writers.toArray(Closeable[]::new));
  }

  private static void close(Closeable... open) {
    try {
      IOUtils.close(open);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write the copy's manifests", e);
    }
  }

  private <F extends ContentFile<F>> void share(ManifestWriter<F> writer, F file) {
    long sequence = Objects.requireNonNullElse(file.dataSequenceNumber(), 0L);
    writer.existing(file, snapshotId, sequence, file.fileSequenceNumber());
    shared = shared.plus(SnapshotTotals.of(file));
  }

  private ManifestWriter<DataFile> dataWriter(DataFile file) {
    ManifestWriter<DataFile> writer = dataWriters.get(file.specId());
    if (writer != null && writer.length() < targetBytes) {
      return writer;
    }
    if (writer != null) {
      close(writer);
    }
    writer =
        opened(
            ManifestFiles.write(
                copy.formatVersion(), copy.spec(file.specId()), newManifest(), snapshotId));
    dataWriters.put(file.specId(), writer);
    return writer;
  }

  private <W extends ManifestWriter<?>> W opened(W writer) {
    writers.add(writer);
    return writer;
  }

  private OutputFile newManifest() {
    return OutputFiles.of(
        workspace.storage().io(),
        Location.join(workspace.manifestFolder(), UUID.randomUUID() + ".avro"));
  }
}
