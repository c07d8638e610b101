package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.columns.SchemaHistory;
import io.calve.editor.SnapshotEditor;
import io.calve.editor.StandIns;
import io.calve.erase.HistorySearch.Findings;
import io.calve.erase.TableManifests.Numbered;
import io.calve.reachability.TableFile;
import io.calve.records.CopyMark;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import io.calve.transaction.NewFilePaths;
import io.calve.transaction.UncommittedFiles;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Writes a stand-in for each snapshot that holds something to erase, and for those after it. What
 * several of them share is written once. Every file keeps its sequence numbers, so the same deletes
 * apply to it.
 */
final class HistoryRewrite implements AutoCloseable {
  private static final int MANIFESTS_AT_ONCE = 8;

  /**
   * A manifest to write again.
   *
   * @param ownPaths for deletes, the new paths of the data files that have several replacements
   */
  private record Job(Numbered manifest, Map<String, String> ownPaths) {}

  private final TableHandle table;
  private final Findings findings;
  private final long records;
  private final DataFileRewrite dataFiles;
  private final UncommittedFiles written;

  private final Map<Numbered, List<ContentFile<?>>> foundIn = new HashMap<>();
  private final Map<String, Set<Schema>> readers = new HashMap<>();
  private final Set<String> liveDeletes = new HashSet<>();
  private final Map<String, Map<Numbered, DataFileRewrite.Request>> toRewrite = new TreeMap<>();
  private final Map<Numbered, DataFile> replacements = new HashMap<>();
  private final Map<String, String> newPaths = new HashMap<>();
  private final Map<List<Object>, Optional<DeleteFile>> newDeletes = new ConcurrentHashMap<>();
  private final Map<Long, SnapshotEditor> editors = new LinkedHashMap<>();
  private final Map<Job, SnapshotEditor.Edit> edits = new ConcurrentHashMap<>();
  private final Set<TableFile> replaced = new LinkedHashSet<>();
  private TableMetadata state;
  private TableManifests manifests;
  private List<Snapshot> originals;
  private StandIns standIns;

  /** Reads the manifests that have something to erase, and writes nothing yet. */
  HistoryRewrite(
      TableHandle table,
      TableMetadata state,
      TableManifests manifests,
      Findings findings,
      List<Snapshot> originals,
      DataFileRewrite dataFiles) {
    this.table = table;
    this.state = state;
    this.manifests = manifests;
    this.findings = findings;
    this.records = findings.records();
    this.originals = originals;
    this.dataFiles = dataFiles;
    this.written = new UncommittedFiles(table.io());
    this.standIns = newStandIns();
    plan();
  }

  /**
   * Moves on to a later state, in which only the snapshots that are new still need a stand-in.
   * False if what it has written is not right for that, and it is then of no more use.
   */
  boolean catchUp(TableMetadata later, TableManifests its, Findings found, List<Snapshot> more) {
    List<Long> known = List.copyOf(editors.keySet());
    if (!Snapshots.areLaidOutAlike(state, later)
        || records != found.records()
        || !findings.areOfTheSameFiles(found)
        || !more.stream()
            .map(Snapshot::snapshotId)
            .filter(id -> state.snapshot(id) != null)
            .toList()
            .equals(known)
        || !more.stream().map(Snapshot::snapshotId).limit(known.size()).toList().equals(known)) {
      return false;
    }
    long files = rewrittenFiles();
    state = later;
    manifests = its;
    originals = more;
    findings.manifests().addAll(found.manifests());
    standIns = newStandIns().continuing(standIns);
    plan();
    return rewrittenFiles() == files;
  }

  /** All that the originals reach and their stand-ins do not, once those are written. */
  Set<TableFile> replaced() {
    return replaced;
  }

  long rewrittenFiles() {
    return toRewrite.values().stream().mapToLong(Map::size).sum();
  }

  StandIns standIns() {
    return standIns;
  }

  /** The stand-ins, in the order in which they must be committed. */
  List<SnapshotEditor> write() {
    if (editors.isEmpty()) {
      writeDataFiles();
    }
    Map<Snapshot, SnapshotEditor> fresh = new LinkedHashMap<>();
    Map<Job, Supplier<SnapshotEditor.Edit>> jobs = new LinkedHashMap<>();
    Optional<CopyMark> copy = CopyMark.of(state);
    long sequence = state.lastSequenceNumber();
    for (Snapshot old : originals) {
      SnapshotEditor earlier = editors.get(old.snapshotId());
      if (earlier != null) {
        earlier.renumber(++sequence, state);
        continue;
      }
      SnapshotEditor editor = editorFor(old, copy).numberedFrom(++sequence, 0);
      fresh.put(old, editor);
      manifests.listOf(old).ifPresent(replaced::add);
      jobsOf(old)
          .forEach(
              (manifest, job) -> {
                replaced.add(
                    new TableFile(TableFile.Kind.METADATA, manifest.path(), manifest.length()));
                jobs.putIfAbsent(job, () -> edit(manifest, editor, job));
              });
    }
    jobs.keySet().removeAll(edits.keySet());
    Threads threads = table.threads();
    threads
        .atMost(MANIFESTS_AT_ONCE)
        .forEach(jobs.entrySet(), job -> edits.put(job.getKey(), job.getValue().get()));
    threads.forEach(
        fresh.entrySet(),
        each -> {
          Map<ManifestFile, Job> its = jobsOf(each.getKey());
          for (ManifestFile manifest : manifests.of(each.getKey().snapshotId())) {
            Job job = its.get(manifest);
            each.getValue()
                .list(
                    job == null
                        ? SnapshotEditor.Edit.none(manifest)
                        : Objects.requireNonNull(edits.get(job)));
          }
          each.getValue().write();
        });
    fresh.forEach((old, editor) -> editors.put(old.snapshotId(), editor));
    return List.copyOf(editors.values());
  }

  /** What the commit is to take over. */
  UncommittedFiles written() {
    return written;
  }

  /** Deletes what no commit has taken, but for the data files, which another attempt can use. */
  @Override
  public void close() {
    if (written.wereKept()) {
      dataFiles.keep(replacements.values());
    }
    written.discard();
  }

  private StandIns newStandIns() {
    return new StandIns(
        state,
        NewFilePaths.in(state, table.storage(), written),
        originals.stream().map(Snapshot::snapshotId).toList());
  }

  private SnapshotEditor editorFor(Snapshot old, Optional<CopyMark> copy) {
    return standIns
        .editorFor(old)
        .countingFrom(Snapshots.summary(old))
        .set(
            CopyMark.FIRST_OF,
            copy.filter(mark -> mark.beganWith(old)).map(CopyMark::id).orElse(null));
  }

  private void plan() {
    Map<Numbered, ManifestFile> affected = new LinkedHashMap<>();
    Map<Numbered, Set<Schema>> schemas = new HashMap<>();
    for (Snapshot old : originals) {
      for (ManifestFile manifest : manifests.of(old.snapshotId())) {
        if (findings.manifests().contains(manifest.path())) {
          affected.put(Numbered.of(manifest), manifest);
          schemas
              .computeIfAbsent(Numbered.of(manifest), key -> new HashSet<>())
              .add(SchemaHistory.schemaOf(state, old));
        }
      }
    }
    affected.keySet().removeAll(foundIn.keySet());
    Iterator<List<ContentFile<?>>> found =
        table.threads().map(affected.values(), this::filesFoundIn).iterator();
    affected.keySet().forEach(manifest -> foundIn.put(manifest, found.next()));
    foundIn.forEach(
        (manifest, files) ->
            files.forEach(
                file ->
                    readers
                        .computeIfAbsent(file.location(), path -> new HashSet<>())
                        .addAll(schemas.getOrDefault(manifest, Set.of()))));
    affected.forEach(
        (key, manifest) ->
            foundIn.getOrDefault(key, List.of()).forEach(file -> plan(manifest, file)));
    // A snapshot from before format 3 can read the file that a later one has numbered.
    toRewrite.values().stream()
        .filter(variants -> variants.size() == 2)
        .forEach(variants -> variants.keySet().removeIf(file -> file.firstRowId() == null));
  }

  private void plan(ManifestFile manifest, ContentFile<?> file) {
    Roaring64NavigableMap erased = findings.rows().get(file.location());
    if (!findings.missing().contains(file.location())) {
      replaced.add(
          new TableFile(
              file instanceof DeleteFile ? TableFile.Kind.DELETES : TableFile.Kind.DATA,
              file.location(),
              file.fileSizeInBytes()));
    }
    if (file instanceof DeleteFile deletes) {
      liveDeletes.add(keyOf(deletes));
    } else if (erased != null && erased.getLongCardinality() != file.recordCount()) {
      toRewrite
          .computeIfAbsent(file.location(), path -> new LinkedHashMap<>())
          .computeIfAbsent(
              Numbered.of((DataFile) file),
              key ->
                  new DataFileRewrite.Request(
                      (DataFile) file, specOf(manifest), schemaFor(file), erased));
    }
  }

  private List<ContentFile<?>> filesFoundIn(ManifestFile manifest) {
    List<ContentFile<?>> found = new ArrayList<>();
    Manifests.forEach(
        table.io(),
        manifest,
        manifests.specsOf(manifest),
        file -> {
          if (file instanceof DeleteFile && findings.missing().contains(file.location())) {
            throw HistorySearch.gone(table, file.location());
          } else if (findings.concerns(file.location())) {
            found.add((ContentFile<?>) file.copyWithoutStats());
          }
        });
    return found;
  }

  private void writeDataFiles() {
    List<DataFileRewrite.Request> requests =
        toRewrite.values().stream().flatMap(variants -> variants.values().stream()).toList();
    Iterator<DataFile> files = dataFiles.write(requests).iterator();
    for (DataFileRewrite.Request request : requests) {
      DataFile file = files.next();
      replacements.put(Numbered.of(request.file()), file);
      newPaths.put(request.file().location(), file.location());
    }
  }

  private Map<ManifestFile, Job> jobsOf(Snapshot old) {
    List<ManifestFile> all = manifests.of(old.snapshotId());
    Map<String, String> ownPaths = new HashMap<>();
    for (ManifestFile manifest :
        replacements.size() == toRewrite.size() ? List.<ManifestFile>of() : all) {
      for (ContentFile<?> file : foundIn.getOrDefault(Numbered.of(manifest), List.of())) {
        if (toRewrite.getOrDefault(file.location(), Map.of()).size() > 1) {
          replacementOf((DataFile) file)
              .ifPresent(to -> ownPaths.put(file.location(), to.location()));
        }
      }
    }
    Map<ManifestFile, Job> jobs = new LinkedHashMap<>();
    for (ManifestFile manifest : all) {
      if (standIns.owns(manifest) || findings.manifests().contains(manifest.path())) {
        jobs.put(
            manifest,
            new Job(
                Numbered.of(manifest),
                manifest.content() == ManifestContent.DATA ? Map.of() : ownPaths));
      }
    }
    return jobs;
  }

  private SnapshotEditor.Edit edit(ManifestFile manifest, SnapshotEditor first, Job job) {
    ErasedDeletes deletes =
        new ErasedDeletes(
            table, findings, path -> job.ownPaths.getOrDefault(path, newPaths.get(path)), written);
    return standIns.edit(
        manifest,
        first,
        manifests.specsOf(manifest),
        DataFileRewrite.FILE_PREFIX,
        (file, isLive) -> {
          if (!findings.concerns(file.location())) {
            return Optional.of(file);
          } else if (file instanceof DeleteFile old) {
            return !liveDeletes.contains(keyOf(old))
                ? Optional.empty()
                : newDeletes.computeIfAbsent(
                    List.of(keyOf(old), job.ownPaths),
                    key -> deletes.rewrite(old, specOf(manifest), schemaFor(old)));
          }
          // A snapshot that has lost a file must not pass for whole.
          return isLive
                  && findings.missing().contains(file.location())
                  && !findings.rows().containsKey(file.location())
              ? Optional.of(((DataFile) file).copyWithoutStats())
              : replacementOf((DataFile) file);
        });
  }

  private Optional<DataFile> replacementOf(DataFile file) {
    Set<Numbered> variants = toRewrite.getOrDefault(file.location(), Map.of()).keySet();
    return Optional.ofNullable(
        replacements.get(variants.size() == 1 ? variants.iterator().next() : Numbered.of(file)));
  }

  /** Time travel reads a snapshot's own columns and types, and a branch the table's. */
  private Schema schemaFor(ContentFile<?> file) {
    return SchemaHistory.readableByAll(
        readers.getOrDefault(file.location(), Set.of()).stream()
            .sorted(Comparator.comparingInt(Schema::schemaId).reversed())
            .toList(),
        List.of(
            state.schema(),
            TypeUtil.select(SchemaHistory.allFields(state), findings.equalityIds())));
  }

  private PartitionSpec specOf(ManifestFile manifest) {
    return Objects.requireNonNull(manifests.specsOf(manifest).get(manifest.partitionSpecId()));
  }

  private static String keyOf(DeleteFile file) {
    return file.location() + "#" + file.contentOffset();
  }
}
