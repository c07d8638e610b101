package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.ingest.UncommittedFiles;
import io.calve.storage.ManifestLists;
import io.calve.transfer.NewSnapshot;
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
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Writes a replacement for each snapshot that a ref points at. What several of them share is
 * written once. Every file keeps its sequence numbers, so the same deletes apply to it.
 */
public final class RefRewrite {
  /** A manifest or a data file, with the row ids that one snapshot gives it. */
  private record Numbered(String path, @Nullable Long firstRowId) {
    static Numbered of(ManifestFile manifest) {
      return new Numbered(manifest.path(), manifest.firstRowId());
    }

    static Numbered of(DataFile file) {
      return new Numbered(file.location(), file.firstRowId());
    }
  }

  private final TableHandle table;
  private final TableMetadata state;
  private final Findings findings;
  private final List<Snapshot> heads;
  private final DataFileRewrite dataFiles;
  private final Map<Integer, PartitionSpec> specs;
  private final ManifestCopies copies;
  private final Map<Snapshot, List<ManifestFile>> manifests = new HashMap<>();
  private final Map<Numbered, List<DataFile>> foundIn = new HashMap<>();
  private final Map<String, Set<Schema>> readers = new HashMap<>();
  private final Map<Numbered, DataFile> toRewrite = new LinkedHashMap<>();
  private final Map<Numbered, DataFile> replacements = new HashMap<>();
  private final Set<String> written = ConcurrentHashMap.newKeySet();

  /** Reads the heads' manifests, and writes nothing yet. */
  public RefRewrite(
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
    this.copies = new ManifestCopies(table, state, specs, written::add);
    heads.forEach(this::plan);
  }

  public long rewrittenFiles() {
    return toRewrite.size();
  }

  /** The new snapshots by the ids of the old, in the order of their sequence numbers. */
  public Map<Long, Snapshot> write() {
    List<DataFileRewrite.Request> requests =
        toRewrite.values().stream()
            .map(
                file -> new DataFileRewrite.Request(file, schemaFor(file.location()), erased(file)))
            .toList();
    Iterator<DataFile> files = dataFiles.write(requests, specs).iterator();
    toRewrite.keySet().forEach(file -> replacements.put(file, files.next()));

    boolean numberedAlike =
        toRewrite.keySet().stream().map(Numbered::path).distinct().count() == toRewrite.size();
    Map<Numbered, ManifestCopies.Copy> done = new ConcurrentHashMap<>();
    Map<Long, Snapshot> snapshots = new LinkedHashMap<>();
    long sequence = state.lastSequenceNumber();
    for (Snapshot head : heads) {
      if (!numberedAlike) {
        done.clear();
      }
      long id = NewSnapshot.newId();
      List<ManifestFile> old = Objects.requireNonNull(manifests.get(head));
      DeleteRewrite deletes =
          new DeleteRewrite(
              table, findings, newPaths(numberedAlike ? heads : List.of(head)), written::add);
      new FileWork(table)
          .threads()
          .atMost(ManifestCopies.AT_ONCE)
          .forEach(
              old.stream()
                  .filter(each -> isAffected(each) && !done.containsKey(Numbered.of(each)))
                  .toList(),
              each -> done.put(Numbered.of(each), copy(each, id, deletes)));
      List<ManifestCopies.Copy> listed =
          old.stream()
              .map(
                  each -> done.getOrDefault(Numbered.of(each), ManifestCopies.Copy.unchanged(each)))
              .toList();
      OutputFile list = copies.newFile("snap-" + id + "-");
      snapshots.put(
          head.snapshotId(), ReplacementSnapshot.write(state, head, id, sequence++, listed, list));
    }
    return snapshots;
  }

  /** To be called once a commit has, or may have, taken the snapshots. */
  public void keep() {
    written.clear();
    dataFiles.keep(replacements.values());
  }

  public void discardUnlessKept() {
    UncommittedFiles.delete(table.io(), written);
  }

  private void plan(Snapshot head) {
    List<ManifestFile> all = ManifestLists.live(table.io(), head);
    manifests.put(head, all);
    List<ManifestFile> affected = all.stream().filter(this::isAffected).toList();
    List<ManifestFile> unread =
        affected.stream().filter(each -> !foundIn.containsKey(Numbered.of(each))).toList();
    Iterator<List<DataFile>> found =
        new FileWork(table).threads().map(unread, this::filesFoundIn).iterator();
    unread.forEach(each -> foundIn.put(Numbered.of(each), found.next()));

    Schema schema = state.schemasById().get(ReplacementSnapshot.schemaId(state, head));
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
    copies.forEach(
        manifest,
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

  private ManifestCopies.Copy copy(ManifestFile manifest, long snapshotId, DeleteRewrite deletes) {
    if (manifest.content() == ManifestContent.DATA) {
      return copies.ofData(
          manifest,
          snapshotId,
          file ->
              findings.rows().containsKey(file.location())
                  ? Optional.ofNullable(replacements.get(Numbered.of(file)))
                  : Optional.of(file));
    }
    PartitionSpec spec = Objects.requireNonNull(specs.get(manifest.partitionSpecId()));
    Schema schema = schemaFor(manifest.path());
    return copies.ofDeletes(
        manifest,
        snapshotId,
        file ->
            findings.deletes().containsKey(file.location())
                    || findings.obsolete().contains(file.location())
                ? deletes.rewrite(file, spec, schema)
                : Optional.of(file));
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
