package io.calve.transfer;

import io.calve.editor.ChangedEntries;
import io.calve.editor.ListedManifest;
import io.calve.editor.ManifestWriters;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;

/**
 * The last step of a transfer: writes one manifest anew, with the paths that its files have now.
 * Each entry keeps its sequence number, which decides the deletes that apply to it, and its row
 * ids.
 */
final class ManifestRewrite {
  private final TransferSettings to;
  private final InputManifest manifest;
  private final Map<String, PlacedFile> placements = new HashMap<>();

  private TransferCounts counts = TransferCounts.NONE;

  private ManifestRewrite(
      TransferSettings to, InputManifest manifest, Collection<PlacedFile> placed) {
    this.to = to;
    this.manifest = manifest;
    placed.forEach(each -> placements.putIfAbsent(each.key(), each));
  }

  static Transferred run(
      TransferSettings to, InputManifest manifest, Collection<PlacedFile> placed) {
    ManifestRewrite rewrite = new ManifestRewrite(to, manifest, placed);
    List<ListedManifest> written = placed.isEmpty() ? List.of() : rewrite.write();
    return new Transferred(written, rewrite.counts);
  }

  /** How the name of a rewritten manifest starts. It covers all that its content depends on. */
  static String prefixOf(ManifestFile source, int formatVersion, String filesFolder) {
    String inherited = source.length() + " " + source.sequenceNumber() + " " + source.firstRowId();
    return FileIdentity.manifestPrefix(source.path())
        + FileIdentity.hash(inherited + " " + formatVersion + " " + filesFolder).substring(0, 16)
        + "-";
  }

  private List<ListedManifest> write() {
    ManifestFile file = manifest.file();
    PartitionSpec spec = to.specs().sourceOf(file);
    String start = prefixOf(file, to.formatVersion(), to.filesFolder());
    try (ManifestWriters writers =
        new ManifestWriters(
            to.formatVersion(),
            to.specs()::targetOf,
            to.snapshotId(),
            () -> to.newManifest(start))) {
      writers.inPlaceOf(file).addingAgain(to.has(TransferSettings.Option.ADDS));
      List<DeleteFile> positions = new ArrayList<>();
      manifest.forEach(
          to,
          entry -> {
            if (entry.content() == FileContent.POSITION_DELETES) {
              positions.add((DeleteFile) entry);
            } else {
              PlacedFile placement = counted(entry);
              keep(
                  writers,
                  ChangedEntries.at(placement.path(), entry, spec, to.specs().keepsOrderOf(entry)),
                  entry,
                  placement.current());
            }
          });
      PositionMoves moves = new PositionMoves(to, spec, this::placementOf);
      counts = counts.plus(moves.move(positions));
      for (DeleteFile entry : positions) {
        DeleteFile moved = moves.entryOf(entry);
        PlacedFile offer = placementOf(FileEntry.keyOf(entry));
        keep(writers, moved, entry, offer.current() && offer.path().equals(moved.location()));
      }
      return writers.finish();
    }
  }

  private void keep(
      ManifestWriters writers, ContentFile<?> moved, ContentFile<?> entry, boolean isCurrent) {
    if (!to.has(TransferSettings.Option.DRY_RUN)) {
      writers.keep(moved, entry);
    }
    counts = counts.plus(TransferCounts.entry(!isCurrent, false));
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
                  case KEPT -> TransferCounts.kept(!placement.current());
                })
            .plus(
                TransferCounts.entry(
                    false, !placement.path().equals(to.usualPathOf(file.location()))));
    // A second entry for the same path copied nothing.
    placements.put(placement.key(), placement.kept());
    return placement;
  }

  private PlacedFile placementOf(String key) {
    return Objects.requireNonNull(placements.get(key), key);
  }
}
