package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.columns.SchemaHistory;
import io.calve.editor.ListedManifest;
import io.calve.editor.ManifestWriters;
import io.calve.editor.SnapshotEditor;
import io.calve.editor.SnapshotTotals;
import io.calve.records.BackupMark;
import io.calve.recover.FileProbe.ExpectedFile;
import io.calve.recover.HeadWriter.HeadPlan.Part;
import io.calve.recover.HeadWriter.HeadPlan.Sequenced;
import io.calve.storage.Manifests;
import io.calve.transaction.TableTransaction;
import io.calve.transfer.DeleteFileRewrite;
import io.calve.transfer.FileIdentity;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;

/**
 * Writes the snapshot that a {@link HeadPlan} describes. Entries keep their sequence numbers and
 * row ids.
 */
final class HeadWriter {
  /** The summary key that names the snapshot that one takes the place of. */
  private static final String REPAIRED = "calve.repaired-snapshot-id";

  private static final int MANIFESTS_AT_ONCE = 8;

  private final TableHandle table;
  private final TableTransaction transaction;
  private final FileIO backupIo;
  private final Threads threads;
  private final Map<String, SnapshotTotals> totalsOfKept = new ConcurrentHashMap<>();
  private final List<SnapshotEditor> written = new ArrayList<>();

  HeadWriter(TableHandle table, TableTransaction transaction, FileIO backupIo) {
    this.table = table;
    this.transaction = transaction;
    this.backupIo = backupIo;
    this.threads = table.threads().atMost(MANIFESTS_AT_ONCE);
  }

  /** The snapshots must be committed in the order in which they were written. */
  SnapshotEditor write(HeadPlan plan) {
    SnapshotEditor editor =
        new SnapshotEditor(transaction.base(), transaction.paths())
            .replacing(plan.head(), plan.base())
            .set(REPAIRED, Long.toString(plan.head().snapshotId()));
    if (!plan.losses().files().isEmpty()) { // A backup's snapshot no longer mirrors its source's.
      editor.set(BackupMark.SOURCE_SNAPSHOT_ID, null);
    }
    written.forEach(editor::after);
    written.add(editor);
    threads
        .map(plan.parts(), part -> part.changes() ? write(plan, part, editor) : kept(part))
        .forEach(editor::list);
    return editor.write();
  }

  private List<ListedManifest> kept(Part part) {
    String path = part.manifest().path();
    if (!totalsOfKept.containsKey(path)) {
      SnapshotTotals[] totals = {SnapshotTotals.NONE};
      forEach(part, entry -> totals[0] = totals[0].plus(SnapshotTotals.of(entry.file())));
      totalsOfKept.put(path, totals[0]);
    }
    return List.of(
        ListedManifest.of(part.manifest())
            .counting(totalsOfKept.getOrDefault(path, SnapshotTotals.NONE)));
  }

  private List<ListedManifest> write(HeadPlan plan, Part part, SnapshotEditor editor) {
    Map<String, ContentFile<?>> rewritten =
        part.holdsData() ? Map.of() : rewritePositions(plan, part);
    try (ManifestWriters writers = editor.writers("").inPlaceOf(part.manifest())) {
      forEach(
          part,
          entry -> {
            String key = ExpectedFile.keyOf(entry.file());
            if (!plan.omitted().contains(key)) {
              writers.keep(
                  rewritten.getOrDefault(key, entry.file()),
                  entry.dataSequence(),
                  entry.fileSequence());
            }
          });
      return writers.finish();
    }
  }

  private void forEach(Part part, Consumer<Sequenced> consumer) {
    List<Sequenced> recovered = part.recovered();
    if (recovered == null) {
      Manifests.forEach(
          table.io(),
          part.manifest(),
          SchemaHistory.specs(transaction.base()),
          file -> consumer.accept(Sequenced.of(file)));
    } else {
      recovered.forEach(consumer);
    }
  }

  /** The new entries, by the keys of those that they replace. The vectors share one file. */
  private Map<String, ContentFile<?>> rewritePositions(HeadPlan plan, Part part) {
    Map<String, Map<String, DeleteFile>> byFile = new HashMap<>();
    forEach(
        part,
        entry -> {
          String key = ExpectedFile.keyOf(entry.file());
          Optional.ofNullable(plan.positions().get(key))
              .ifPresent(
                  held ->
                      byFile
                          .computeIfAbsent(
                              ContentFileUtil.isDV(held) ? "" : key,
                              unused -> new LinkedHashMap<>())
                          .put(key, held));
        });
    DeleteFileRewrite rewrite =
        new DeleteFileRewrite(
            backupIo,
            Objects.requireNonNull(
                SchemaHistory.specs(transaction.base()).get(part.manifest().partitionSpecId())),
            threads);
    Map<String, ContentFile<?>> rewritten = new ConcurrentHashMap<>();
    threads.forEach(
        byFile.values(),
        entries -> {
          List<DeleteFile> held = List.copyOf(entries.values());
          Iterator<DeleteFile> moved =
              rewrite
                  .moved(
                      held,
                      path -> plan.dataPaths().getOrDefault(FileIdentity.of(path), path),
                      transaction.paths().newDeleteFile(held.get(0).format()))
                  .iterator();
          entries.keySet().forEach(key -> rewritten.put(key, moved.next()));
        });
    return rewritten;
  }

  /**
   * What takes the place of a damaged snapshot that branches or tags point at.
   *
   * @param base the snapshot whose state it has: the same one, or an ancestor if its list is lost.
   *     Null if no state is left.
   * @param omitted the {@link FileProbe.ExpectedFile#keyOf keys} of the entries that it leaves out
   * @param positions by such a key, the backup's position deletes to write anew
   * @param dataPaths by identity, the paths of the data files that those name
   */
  record HeadPlan(
      Snapshot head,
      List<String> refs,
      @Nullable Snapshot base,
      List<Part> parts,
      Set<String> omitted,
      Map<String, DeleteFile> positions,
      Map<String, String> dataPaths,
      Losses losses) {
    /** A file with the sequence numbers that decide which deletes apply to it. */
    record Sequenced(ContentFile<?> file, long dataSequence, @Nullable Long fileSequence) {
      static Sequenced of(ContentFile<?> entry) {
        return new Sequenced(
            entry,
            Objects.requireNonNullElse(entry.dataSequenceNumber(), 0L),
            entry.fileSequenceNumber());
      }

      Sequenced with(ContentFile<?> moved) {
        return new Sequenced(moved, dataSequence, fileSequence);
      }
    }

    /**
     * One manifest of the new snapshot.
     *
     * @param recovered its entries if they come from the backup, and null if it can be read
     * @param changes whether it must be written anew
     */
    record Part(ManifestFile manifest, @Nullable List<Sequenced> recovered, boolean changes) {
      boolean holdsData() {
        return manifest.content() == ManifestContent.DATA;
      }

      Part changed() {
        return new Part(manifest, recovered, true);
      }
    }
  }
}
