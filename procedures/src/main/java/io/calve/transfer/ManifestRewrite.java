package io.calve.transfer;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.OutputFile;

/**
 * The last step of a transfer: writes one manifest anew, with the paths that its files have now. It
 * takes only the live entries: through a DELETED one a purge would still reach the source's file.
 * Each entry keeps its sequence number, which decides the deletes that apply to it, and its row
 * ids.
 */
public final class ManifestRewrite {
  private final Relocation to;
  private final ListedManifest manifest;
  private final Map<String, PlacedFile> placements = new HashMap<>();
  private SnapshotTotals totals = SnapshotTotals.NONE;
  private TransferCounts counts = TransferCounts.NONE;

  private ManifestRewrite(Relocation to, ListedManifest manifest, Collection<PlacedFile> placed) {
    this.to = to;
    this.manifest = manifest;
    placed.forEach(each -> placements.putIfAbsent(each.key(), each));
  }

  /** A manifest of the destination gives one of DELETED entries, if it loses any. */
  static Transferred run(Relocation to, ListedManifest manifest, Collection<PlacedFile> placed) {
    ManifestRewrite rewrite = new ManifestRewrite(to, manifest, placed);
    List<Transferred.Written> written = placed.isEmpty() ? List.of() : rewrite.write();
    return new Transferred(written, rewrite.totals, rewrite.counts);
  }

  /** How the name of a rewritten manifest starts. It covers all that its content depends on. */
  public static String prefixOf(ManifestFile source, int formatVersion, String filesFolder) {
    String inherited = source.length() + " " + source.sequenceNumber() + " " + source.firstRowId();
    return FileIdentity.manifestPrefix(source.path())
        + FileIdentity.hash(inherited + " " + formatVersion + " " + filesFolder).substring(0, 16)
        + "-";
  }

  private List<Transferred.Written> write() {
    ManifestFile file = manifest.file();
    boolean wanted = manifest.isSource();
    PartitionSpec spec = wanted ? to.specs().targetOf(file) : to.specs().heldOf(file);
    OutputFile out =
        to.has(Relocation.Option.DRY_RUN)
            ? new InMemoryOutputFile("dry-run.avro")
            : to.newManifest(wanted ? prefixOf(file, to.formatVersion(), to.filesFolder()) : "");
    ManifestFile written;
    if (manifest.holdsData()) {
      ManifestWriter<DataFile> writer =
          ManifestFiles.write(to.formatVersion(), spec, out, to.snapshotId());
      written = fill(writer, () -> manifest.forEachDataFile(to, data -> addData(writer, data)));
    } else {
      ManifestWriter<DeleteFile> writer =
          ManifestFiles.writeDeleteManifest(to.formatVersion(), spec, out, to.snapshotId());
      written = fill(writer, () -> addDeletes(writer));
    }
    return to.has(Relocation.Option.DRY_RUN)
        ? List.of()
        : List.of(new Transferred.Written(written, wanted ? file.firstRowId() : null));
  }

  private ManifestFile fill(ManifestWriter<?> writer, Runnable entries) {
    try (writer) {
      entries.run();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot rewrite the manifest " + manifest.file().path(), e);
    }
    return writer.toManifestFile();
  }

  private void addData(ManifestWriter<DataFile> writer, DataFile file) {
    if (!manifest.isSource()) {
      drop(writer, file);
      return;
    }
    PlacedFile placement = counted(file);
    DataFiles.Builder moved =
        DataFiles.builder(to.specs().sourceOf(manifest.file()))
            .copy(file)
            .withPath(placement.path());
    if (!to.specs().keepsOrderOf(file)) {
      moved.withSortOrder(SortOrder.unsorted());
    }
    add(writer, file, moved.build(), placement.current());
  }

  private void addDeletes(ManifestWriter<DeleteFile> writer) {
    List<DeleteFile> files = new ArrayList<>();
    manifest.forEachDeleteFile(to, files::add);
    if (!manifest.isSource()) {
      files.forEach(file -> drop(writer, file));
      return;
    }
    PartitionSpec spec = to.specs().sourceOf(manifest.file());
    PositionMoves positions = new PositionMoves(to, spec, this::placementOf);
    counts = counts.plus(positions.move(files));
    for (DeleteFile file : files) {
      if (file.content() == FileContent.POSITION_DELETES) {
        DeleteFile moved = positions.entryOf(file);
        PlacedFile offer = placementOf(Mention.keyOf(file));
        add(writer, file, moved, offer.current() && offer.path().equals(moved.location()));
      } else {
        PlacedFile placement = counted(file);
        FileMetadata.Builder moved =
            FileMetadata.deleteFileBuilder(spec)
                .copy(file)
                .ofEqualityDeletes(
                    file.equalityFieldIds().stream().mapToInt(Integer::intValue).toArray())
                .withSplitOffsets(file.splitOffsets())
                .withPath(placement.path());
        if (!to.specs().keepsOrderOf(file)) {
          moved.withSortOrder(SortOrder.unsorted());
        }
        add(writer, file, moved.build(), placement.current());
      }
    }
  }

  /** The placement of a file whose bytes do not change. */
  private PlacedFile counted(ContentFile<?> file) {
    PlacedFile placement = placementOf(file.location());
    counts =
        counts
            .plus(
                switch (placement.how()) {
                  case COPIED -> TransferCounts.copied(1, file.fileSizeInBytes());
                  case FOUND -> TransferCounts.found(file.fileSizeInBytes());
                  case KEPT, DROPPED -> TransferCounts.kept(!placement.current());
                })
            .plus(
                TransferCounts.entry(
                    false, !placement.path().equals(to.usualPathOf(file.location()))));
    // A second entry for the same path copied nothing.
    placements.put(placement.key(), placement.kept());
    return placement;
  }

  private <F extends ContentFile<F>> void add(
      ManifestWriter<F> writer, F before, F after, boolean current) {
    if (to.has(Relocation.Option.REPLACES) && !current) {
      writer.add(after, sequenceOf(before));
    } else {
      writer.existing(after, to.snapshotId(), sequenceOf(before), before.fileSequenceNumber());
    }
    totals = totals.plus(SnapshotTotals.of(after));
    counts = counts.plus(TransferCounts.entry(!current, false));
  }

  private <F extends ContentFile<F>> void drop(ManifestWriter<F> writer, F file) {
    if (placements.containsKey(Mention.keyOf(file))) {
      writer.delete(file, sequenceOf(file), file.fileSequenceNumber());
      counts = counts.plus(TransferCounts.entry(true, false));
    }
  }

  private PlacedFile placementOf(String key) {
    return Objects.requireNonNull(placements.get(key), key);
  }

  private static long sequenceOf(ContentFile<?> file) {
    return Objects.requireNonNullElse(file.dataSequenceNumber(), 0L);
  }
}
