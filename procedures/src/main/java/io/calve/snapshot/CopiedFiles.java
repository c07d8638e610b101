package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.editor.ListedManifest;
import io.calve.editor.ManifestWriters;
import io.calve.editor.SnapshotEditor;
import io.calve.editor.SnapshotTotals;
import io.calve.rows.FrozenTable;
import io.calve.text.Sizes;
import io.calve.transaction.NewFilePaths;
import io.calve.transfer.FileTransfer;
import io.calve.transfer.TransferCounts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;

/** The files of a copy that is more than its source's manifests: a part, or one with its own. */
final class CopiedFiles {
  private final TableHandle source;
  private final List<ManifestFile> manifests;
  private final CopyDestination destination;
  private final SnapshotEditor editor;
  private final List<String> notes;
  private SnapshotTotals all = SnapshotTotals.NONE;
  private long sharedBytes;

  /**
   * @param manifests those of the source's state
   */
  CopiedFiles(
      TableHandle source,
      List<ManifestFile> manifests,
      CopyDestination destination,
      SnapshotEditor editor,
      List<String> notes) {
    this.source = source;
    this.manifests = manifests;
    this.destination = destination;
    this.editor = editor;
    this.notes = notes;
  }

  /** Gives the copy its own version of every file. */
  void copyAll() {
    run(transfer());
  }

  /**
   * Gives the copy the matching rows.
   *
   * @param copying whether the files that match whole are copied, or shared
   */
  void take(MatchingRows rows, boolean copying) {
    TableMetadata copy = destination.empty();
    NewFilePaths paths = destination.transaction().paths();
    List<ContentFile<?>> toCopy = new ArrayList<>();
    SnapshotTotals rewritten;
    try (ManifestWriters writers =
        editor.writers("").addingAgain().fullAt(ManifestWriters.targetBytes(copy))) {
      // Above every delete of the source, as those were applied when the rows were read.
      long sequence = copy.formatVersion() > 1 ? source.metadata().lastSequenceNumber() + 1 : 0;
      rewritten =
          rows.putInto(
              FrozenTable.of(new StaticTableOperations(copy, paths.storage().io(), null), copy)
                  .writingTo(paths.dataFolder()),
              writers,
              sequence,
              file -> {
                if (copying) {
                  toCopy.add((ContentFile<?>) file.copyWithoutStats());
                } else if (file.content() == FileContent.DATA) {
                  writers.addAgain(file, file);
                } else {
                  writers.keep(file, file);
                }
              });
      list(writers.finish());
    }
    sharedBytes = all.bytes() - rewritten.bytes();
    if (rewritten.dataFiles() > 0) {
      notes.add(
          "Some files match only in part, so the copy has %s of them in %s of its own."
              .formatted(
                  Sizes.count(rewritten.records(), "row"), Sizes.files(rewritten.dataFiles())));
    }
    if (copying) {
      run(transfer().only(toCopy));
    }
  }

  CopySource.Content content(Map<String, String> properties) {
    return new CopySource.Content(properties, all.dataFiles(), all.deleteFiles(), sharedBytes);
  }

  private FileTransfer transfer() {
    return new FileTransfer(source, destination.transaction(), destination.empty(), editor.id())
        .adding()
        .reusing(
            destination.heldManifests(), destination.firstManifests(), destination.stillOwned())
        .checkingLengths();
  }

  private void run(FileTransfer transfer) {
    FileTransfer.Transferred files = transfer.run("copy the files of " + source.name(), manifests);
    list(files.manifests());
    TransferCounts counts = files.counts();
    notes.add(
        "The copy shares no file. Of the source's whole files, this call copied %s (%s), and kept %d."
            .formatted(
                Sizes.files(counts.copiedFiles()),
                Sizes.bytes(counts.copiedBytes()),
                counts.keptFiles()));
  }

  void list(List<ListedManifest> written) {
    editor.list(written);
    all = all.plus(SnapshotTotals.of(written));
  }
}
