package io.calve.format.names;

import io.calve.format.FileInspector;
import io.calve.format.FileInspector.SourceFile;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Footer;
import io.calve.format.names.NameMappings.ScopedName;
import io.calve.format.names.NamesInFiles.ColumnInFile;
import io.calve.storage.Absence;
import io.calve.storage.ManifestIndex;
import io.calve.storage.ManifestIndex.Manifest;
import io.calve.storage.Manifests;
import io.calve.storage.PathHashSet;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * Finds out from the footers of a table's files which column names are still in them. It opens no
 * file twice, and stops as soon as it has its answer.
 */
public final class NameSearch {
  private static final int FIRST_BATCH = 4;
  private static final int LARGEST_BATCH = 1024;

  private final TableMetadata table;
  private final FileIO io;
  private final FileInspector inspector;
  private final NamesInFiles recorded;
  private final Map<ScopedName, Integer> meanings;
  private final Set<String> manifestsRead = new HashSet<>();
  private final PathHashSet filesOpened = new PathHashSet();
  private final Map<ScopedName, String> found = new ConcurrentHashMap<>();
  private int batchSize = FIRST_BATCH;

  public NameSearch(TableMetadata table, FileIO io) {
    this.table = table;
    this.io = io;
    this.inspector = new FileInspector(io);
    this.recorded = NamesInFiles.of(table);
    this.meanings = recorded.meanings(NameMappings.of(table.properties()));
  }

  /** Whether binding the name to this field could show the values of another column. */
  public boolean isDoubtful(ScopedName name, int fieldId) {
    Integer meaning = meanings.get(name);
    return meaning == null
        ? !recorded.complete() && (name.parentId() == ScopedName.TOP || isMapped(name.parentId()))
        : meaning != fieldId;
  }

  /** One of these names that a file of the current snapshot has. */
  public Optional<ScopedName> anyInCurrent(Set<ScopedName> names) {
    Snapshot current = table.currentSnapshot();
    if (current != null && !names.isEmpty()) {
      search(current, () -> !Collections.disjoint(names, found.keySet()));
    }
    return names.stream().filter(found::containsKey).min(ScopedName.ORDER);
  }

  /**
   * The record, with each of these names if a file of any snapshot has it, and else without. Only a
   * search of every file shows that a name is gone, and that also makes the record complete.
   */
  public NamesInFiles settle(Set<ScopedName> names) {
    BooleanSupplier allFound = () -> found.keySet().containsAll(names);
    table.snapshots().forEach(snapshot -> search(snapshot, allFound));
    NamesInFiles known = allFound.getAsBoolean() ? recorded : new NamesInFiles(Map.of(), true);
    return known.plus(
        found.keySet().stream()
            .map(name -> new ColumnInFile(name, meanings.getOrDefault(name, ColumnInFile.IGNORED)))
            .toList());
  }

  /** A file in which the name was found. */
  public String fileWith(ScopedName name) {
    return Objects.requireNonNull(found.get(name));
  }

  private boolean isMapped(int fieldId) {
    return meanings.containsValue(fieldId);
  }

  private void search(Snapshot snapshot, BooleanSupplier done) {
    if (done.getAsBoolean()) {
      return;
    }
    for (ManifestFile manifest : Manifests.liveIn(io, snapshot)) {
      if (manifest.content() == ManifestContent.DATA
          && !done.getAsBoolean()
          && manifestsRead.add(manifest.path())) {
        search(manifest, done);
      }
    }
  }

  private void search(ManifestFile manifest, BooleanSupplier done) {
    List<Map.Entry<String, Long>> files = new ArrayList<>();
    ManifestIndex.files(
        io, Manifest.of(manifest), (path, size) -> files.add(Map.entry(path, size)));
    while (!files.isEmpty() && !done.getAsBoolean()) {
      List<Map.Entry<String, Long>> batch = files.subList(0, Math.min(batchSize, files.size()));
      Threads.DEFAULT.forEach(batch, file -> open(file.getKey(), file.getValue()));
      batch.clear();
      batchSize = Math.min(2 * batchSize, LARGEST_BATCH);
    }
  }

  /** A file that is gone, or that Calve could never have taken, shows no column. */
  private void open(String path, long length) {
    if (!filesOpened.add(path)) {
      return;
    }
    Absence.ifPresent(() -> inspector.inspect(path, length))
        .map(SourceFile::footer)
        .map(Footer::layout)
        .filter(layout -> !layout.hasFieldIds())
        .ifPresent(layout -> layout.columns().forEach(c -> add(ScopedName.TOP, c.name(), c, path)));
  }

  private void add(int parentId, String mappedName, Column column, String path) {
    ScopedName name = new ScopedName(parentId, mappedName);
    found.putIfAbsent(name, path);
    int id = meanings.getOrDefault(name, ColumnInFile.IGNORED);
    for (int i = 0; id != ColumnInFile.IGNORED && i < column.children().size(); i++) {
      Column child = column.children().get(i);
      String childName =
          switch (column.type().kind()) {
            case LIST -> "element";
            case MAP -> i == 0 ? "key" : "value";
            default -> child.name();
          };
      add(id, childName, child, path);
    }
  }
}
