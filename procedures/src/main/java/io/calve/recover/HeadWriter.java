package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.columns.SchemaHistory;
import io.calve.editor.ListedManifest;
import io.calve.editor.ManifestWriters;
import io.calve.editor.SnapshotEditor;
import io.calve.editor.SnapshotTotals;
import io.calve.editor.StandIns;
import io.calve.records.BackupMark;
import io.calve.records.StateFacts;
import io.calve.recover.FileProbe.ExpectedFile;
import io.calve.recover.HeadWriter.HeadPlan.Part;
import io.calve.recover.HeadWriter.HeadPlan.Sequenced;
import io.calve.storage.FileIdentity;
import io.calve.storage.Manifests;
import io.calve.transaction.NewFilePaths;
import io.calve.transaction.TableTransaction;
import io.calve.transaction.UncommittedFiles;
import io.calve.transfer.DeleteFileRewrite;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;

/**
 * Writes the snapshot that a {@link HeadPlan} describes. Entries keep their sequence numbers and
 * row ids. A further attempt at the same plan writes only the manifest lists again.
 */
final class HeadWriter implements AutoCloseable {
  /** The summary key that names the snapshot that one takes the place of. */
  private static final String REPAIRED = "calve.repaired-snapshot-id";

  private static final int MANIFESTS_AT_ONCE = 8;

  private final TableHandle table;
  private final FileIO backupIo;
  private final Threads threads;
  private final Set<Long> pending;
  private final NewFilePaths paths;
  private final int format;
  private final Map<Integer, PartitionSpec> specs;
  private final Map<String, SnapshotTotals> totalsOfKept = new ConcurrentHashMap<>();
  private final Map<List<String>, Written> byRefs = new HashMap<>();

  /** A head's new id, and by path what takes the place of its changed manifests. */
  private record Written(long id, Map<String, List<ListedManifest>> manifests) {}

  HeadWriter(TableHandle table, RepairPlan plan, FileIO backupIo) {
    this.table = table;
    this.backupIo = backupIo;
    this.threads = table.threads().atMost(MANIFESTS_AT_ONCE);
    this.pending = plan.pending();
    this.paths = NewFilePaths.in(plan.state(), table.storage(), new UncommittedFiles(table.io()));
    this.format = plan.state().formatVersion();
    this.specs = SchemaHistory.specs(plan.state());
  }

  /** Writes the snapshots, each after its parent, and adds them to the commit. */
  void write(List<HeadPlan> heads, TableTransaction transaction, TableMetadata.Builder commit) {
    transaction.committing(paths.written());
    StandIns standIns = new StandIns(transaction.base(), transaction.paths(), pending);
    List<SnapshotEditor> editors = new ArrayList<>();
    for (HeadPlan head : heads) {
      editors.add(write(head, transaction, standIns, editors));
    }
    Iterator<SnapshotEditor> each = editors.iterator();
    heads.forEach(head -> each.next().addAs(head.refs(), commit));
  }

  @Override
  public void close() {
    paths.written().discard();
  }

  private SnapshotEditor write(
      HeadPlan plan,
      TableTransaction transaction,
      StandIns standIns,
      List<SnapshotEditor> earlier) {
    Snapshot head = plan.head();
    boolean isPending = pending.contains(head.snapshotId());
    SnapshotEditor editor =
        isPending
            ? standIns.editorFor(head).neverAsCompaction()
            : new SnapshotEditor(transaction.base(), transaction.paths())
                .replacing(head, plan.base())
                .set(
                    StateFacts.KEY,
                    new StateFacts(table, transaction.base()).carriedFrom(plan.base()));
    Written fresh = new Written(editor.id(), new ConcurrentHashMap<>());
    Written written = isPending ? fresh : byRefs.computeIfAbsent(plan.refs(), refs -> fresh);
    editor.withId(written.id).set(REPAIRED, Long.toString(head.snapshotId()));
    if (!isPending && head.equals(transaction.base().currentSnapshot())) {
      standIns.follow(head.snapshotId(), editor);
    }
    if (!plan.losses().files().isEmpty()) { // A backup's snapshot no longer mirrors its source's.
      editor.set(BackupMark.SOURCE_SNAPSHOT_ID, null);
    }
    earlier.forEach(editor::after);
    List<Part> parts = new ArrayList<>(plan.parts());
    if (isPending) {
      listOwnChanges(plan, parts, editor, standIns);
    }
    threads
        .map(parts, part -> part.changes() ? changed(plan, part, editor, written) : kept(part))
        .forEach(editor::list);
    return editor.write();
  }

  /**
   * Lists the readable manifests that say what a pending commit changed, and takes them out of the
   * parts.
   */
  private void listOwnChanges(
      HeadPlan plan, List<Part> parts, SnapshotEditor editor, StandIns standIns) {
    StandIns.Change withoutLosses =
        (file, isLive) -> {
          boolean goes =
              isLive
                  ? plan.omitted().contains(ExpectedFile.keyOf(file))
                  : plan.losses().files().containsKey(file.location());
          return goes ? Optional.empty() : Optional.of(file);
        };
    for (ManifestFile manifest : Manifests.listedBy(table.io(), plan.head())) {
      if (Objects.equals(manifest.snapshotId(), plan.head().snapshotId())
          && (parts.removeIf(part -> part.manifest().equals(manifest) && part.recovered() == null)
              || plan.emptyManifests().contains(manifest))) {
        editor.list(standIns.edit(manifest, editor, specs, "", withoutLosses).manifests());
      }
    }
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

  private List<ListedManifest> changed(
      HeadPlan plan, Part part, SnapshotEditor editor, Written written) {
    List<ListedManifest> known = written.manifests.get(part.manifest().path());
    if (known != null) {
      return known;
    }
    Map<String, ContentFile<?>> rewritten =
        part.holdsData() ? Map.of() : rewritePositions(plan, part);
    try (ManifestWriters writers =
        new ManifestWriters(format, editor::spec, editor.id(), () -> paths.newManifest(""))
            .inPlaceOf(part.manifest())) {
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
      List<ListedManifest> manifests = writers.finish();
      written.manifests.put(part.manifest().path(), manifests);
      return manifests;
    }
  }

  private void forEach(Part part, Consumer<Sequenced> consumer) {
    List<Sequenced> recovered = part.recovered();
    if (recovered == null) {
      Manifests.forEach(
          table.io(), part.manifest(), specs, file -> consumer.accept(Sequenced.of(file)));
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
            Objects.requireNonNull(specs.get(part.manifest().partitionSpecId())),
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
                      paths.newDeleteFile(held.get(0).format()))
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
   * @param emptyManifests those that can be read, and only name removed files
   * @param omitted the {@link FileProbe.ExpectedFile#keyOf keys} of the entries that it leaves out
   * @param positions by such a key, the backup's position deletes to write anew
   * @param dataPaths by identity, the paths of the data files that those name
   */
  record HeadPlan(
      Snapshot head,
      List<String> refs,
      @Nullable Snapshot base,
      List<Part> parts,
      List<ManifestFile> emptyManifests,
      Set<String> omitted,
      Map<String, DeleteFile> positions,
      Map<String, String> dataPaths,
      Losses losses) {

    /** For a later snapshot, which has only added files. Empty if it has merged a changed part. */
    Optional<HeadPlan> following(Snapshot later, FileIO io) {
      Set<ManifestFile> its = new LinkedHashSet<>(Manifests.liveIn(io, later));
      List<Part> all = new ArrayList<>(parts);
      all.removeIf(part -> !part.changes() && !its.contains(part.manifest()));
      ListUtils.removeAll(its, Set.copyOf(Manifests.listedBy(io, head)))
          .forEach(added -> all.add(new Part(added, null, false)));
      return Optional.of(
              new HeadPlan(
                  later, refs, later, all, List.of(), omitted, positions, dataPaths, losses))
          .filter(
              any -> head.equals(base) && all.stream().map(Part::manifest).allMatch(its::contains));
    }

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
