package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.columns.SchemaHistory;
import io.calve.editor.SnapshotEditor;
import io.calve.erase.HistorySearch.Findings;
import io.calve.error.ErrorCode;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import io.calve.transaction.NewFilePaths;
import io.calve.transaction.UncommittedFiles;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Writes a replacement for each snapshot that a ref points at. What several of them share is
 * written once. Every file keeps its sequence numbers, so the same deletes apply to it.
 */
final class RefRewrite implements AutoCloseable {
  /** A manifest or a data file, with the row ids that one snapshot gives it. */
  private record Numbered(String path, @Nullable Long firstRowId) {
    static Numbered of(ManifestFile manifest) {
      return new Numbered(manifest.path(), manifest.firstRowId());
    }

    static Numbered of(DataFile file) {
      return new Numbered(file.location(), file.firstRowId());
    }
  }

  private static final int MANIFESTS_AT_ONCE = 8;

  private final TableHandle table;
  private final TableMetadata state;
  private final Findings findings;
  private final List<Snapshot> heads;
  private final DataFileRewrite dataFiles;
  private final Map<Integer, PartitionSpec> specs;

  private final Map<Snapshot, List<ManifestFile>> manifests = new HashMap<>();
  private final Map<Numbered, List<DataFile>> foundIn = new HashMap<>();
  private final Map<String, Set<Schema>> readers = new HashMap<>();
  private final Map<Numbered, DataFile> toRewrite = new LinkedHashMap<>();
  private final Map<Numbered, DataFile> replacements = new HashMap<>();
  private final UncommittedFiles written;

  /** Reads the heads' manifests, and writes nothing yet. */
  RefRewrite(
      TableHandle table,
      TableMetadata state,
      Findings findings,
      List<Snapshot> heads,
      DataFileRewrite dataFiles) {
    this.table = table;
    this.state = state;
    this.findings = findings;
    this.heads = heads;
    this.dataFiles = dataFiles;
    this.specs = SchemaHistory.specs(state);
    this.written = new UncommittedFiles(table.io());
    heads.forEach(this::plan);
  }

  long rewrittenFiles() {
    return toRewrite.size();
  }

  /** The new snapshots by the ids of the old, in the order of their sequence numbers. */
  Map<Long, SnapshotEditor> write() {
    List<DataFileRewrite.Request> requests =
        toRewrite.values().stream()
            .map(
                file -> new DataFileRewrite.Request(file, schemaFor(file.location()), erased(file)))
            .toList();
    Iterator<DataFile> files = dataFiles.write(requests, specs).iterator();
    toRewrite.keySet().forEach(file -> replacements.put(file, files.next()));

    boolean numberedAlike =
        toRewrite.keySet().stream().map(Numbered::path).distinct().count() == toRewrite.size();
    Map<List<Object>, SnapshotEditor.Edit> done = new ConcurrentHashMap<>();
    Map<Long, SnapshotEditor> editors = new LinkedHashMap<>();
    NewFilePaths paths = NewFilePaths.in(state, table.storage(), written);
    for (Snapshot head : heads) {
      if (!numberedAlike) {
        done.clear();
      }
      SnapshotEditor editor =
          new SnapshotEditor(state, paths)
              .replacing(head, head)
              .countingFrom(Snapshots.summary(head));
      editors.values().forEach(editor::after);
      ErasedDeletes deletes =
          new ErasedDeletes(
              table, findings, newPaths(numberedAlike ? heads : List.of(head)), written);
      Function<ManifestFile, List<Object>> key =
          each -> List.of(Numbered.of(each), editor.spec(each.partitionSpecId()).partitionType());
      List<ManifestFile> old = Objects.requireNonNull(manifests.get(head));
      table
          .threads()
          .atMost(MANIFESTS_AT_ONCE)
          .forEach(
              old.stream()
                  .filter(each -> isAffected(each) && !done.containsKey(key.apply(each)))
                  .toList(),
              each ->
                  done.put(
                      key.apply(each),
                      editor.edit(
                          each,
                          DataFileRewrite.FILE_PREFIX,
                          file -> replacement(each, file, deletes))));
      old.forEach(
          each -> editor.list(done.getOrDefault(key.apply(each), SnapshotEditor.Edit.none(each))));
      editors.put(head.snapshotId(), editor.write());
    }
    return editors;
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

  private void plan(Snapshot head) {
    List<ManifestFile> all = Manifests.liveIn(table.io(), head);
    manifests.put(head, all);
    List<ManifestFile> affected = all.stream().filter(this::isAffected).toList();
    List<ManifestFile> unread =
        affected.stream().filter(each -> !foundIn.containsKey(Numbered.of(each))).toList();
    Iterator<List<DataFile>> found = table.threads().map(unread, this::filesFoundIn).iterator();
    unread.forEach(each -> foundIn.put(Numbered.of(each), found.next()));

    Schema schema = SchemaHistory.schemaOf(state, head);
    for (ManifestFile manifest : affected) {
      readers.computeIfAbsent(manifest.path(), path -> new HashSet<>()).add(schema);
      for (DataFile file : foundIn.getOrDefault(Numbered.of(manifest), List.of())) {
        readers.computeIfAbsent(file.location(), path -> new HashSet<>()).add(schema);
        if (erased(file).getLongCardinality() != file.recordCount()) {
          toRewrite.putIfAbsent(Numbered.of(file), file);
        }
      }
    }
  }

  private List<DataFile> filesFoundIn(ManifestFile manifest) {
    List<DataFile> found = new ArrayList<>();
    Manifests.forEach(
        table.io(),
        manifest,
        specs,
        file -> {
          if (findings.missing().contains(file.location())) {
            throw ErrorCode.CANNOT_ERASE.exception(
                "Cannot erase rows from %s: a branch or tag needs the file %s, which is gone. Put it"
                    + " back, or mend the table with repair_table.",
                table.name(), file.location());
          } else if (file instanceof DataFile data
              && findings.rows().containsKey(file.location())) {
            found.add(data.copyWithoutStats());
          }
        });
    return found;
  }

  private Optional<? extends ContentFile<?>> replacement(
      ManifestFile manifest, ContentFile<?> file, ErasedDeletes deletes) {
    if (!findings.concerns(file.location())) {
      return Optional.of(file);
    }
    return file instanceof DataFile data
        ? Optional.ofNullable(replacements.get(Numbered.of(data)))
        : deletes.rewrite(
            (DeleteFile) file,
            Objects.requireNonNull(specs.get(manifest.partitionSpecId())),
            schemaFor(manifest.path()));
  }

  private Map<String, String> newPaths(List<Snapshot> snapshots) {
    Map<String, String> paths = new HashMap<>();
    snapshots.stream()
        .flatMap(head -> manifests.getOrDefault(head, List.of()).stream())
        .map(Numbered::of)
        .distinct()
        .flatMap(manifest -> foundIn.getOrDefault(manifest, List.of()).stream())
        .map(Numbered::of)
        .forEach(
            file ->
                Optional.ofNullable(replacements.get(file))
                    .ifPresent(to -> paths.put(file.path(), to.location())));
    return paths;
  }

  /** A tag reads its own snapshot's columns and types, and a branch the table's. */
  private Schema schemaFor(String path) {
    List<Schema> schemas = new ArrayList<>(List.of(state.schema()));
    readers.getOrDefault(path, Set.of()).stream()
        .sorted(Comparator.comparingInt(Schema::schemaId))
        .forEach(schemas::add);
    if (!findings.equalityIds().isEmpty()) {
      schemas.add(TypeUtil.select(SchemaHistory.allFields(state), findings.equalityIds()));
    }
    return SchemaHistory.readableByAll(schemas);
  }

  private Roaring64NavigableMap erased(DataFile file) {
    return Objects.requireNonNull(findings.rows().get(file.location()));
  }

  private boolean isAffected(ManifestFile manifest) {
    return findings.manifests().contains(manifest.path());
  }
}
