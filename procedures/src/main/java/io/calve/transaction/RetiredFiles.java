package io.calve.transaction;

import io.calve.error.CalveException;
import io.calve.ledger.Ledger;
import io.calve.ownership.Ownership;
import io.calve.reachability.FilesOfSnapshots;
import io.calve.reachability.NeededBy;
import io.calve.reachability.Reachability;
import io.calve.reachability.ReachableFiles;
import io.calve.reachability.RunReport;
import io.calve.reachability.SpooledFileList;
import io.calve.reachability.TableFile;
import io.calve.reachability.TableFile.Kind;
import io.calve.records.CopyMark;
import io.calve.records.Journal;
import io.calve.storage.Deleter;
import io.calve.storage.Location;
import io.calve.storage.ManifestIndex.Manifest;
import io.calve.storage.TableStorage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.PartitionStatisticsFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.TableMetadata;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The files of a state that is dropped or replaced: those that it both names and owns, with those
 * that its unfinished journals name. What is already gone is passed over, and each file is deleted
 * before the one that names it, so an interrupted deletion can start again.
 */
public final class RetiredFiles implements AutoCloseable {
  private final TableStorage storage;
  private final Reachability reachability;
  private final Ownership ownership;

  private final Map<String, Long> manifests = new HashMap<>();
  private final Set<String> others = new HashSet<>();
  private final List<String> notes = new ArrayList<>();
  private UnaryOperator<List<TableFile>> needless = UnaryOperator.identity();
  private SpooledFileList content = SpooledFileList.create();
  private Set<Snapshot> surveyed = Set.of();
  private String reason = "drop";
  private long shared;

  private RetiredFiles(TableStorage storage, Reachability reachability, Ownership ownership) {
    this.storage = storage;
    this.reachability = reachability;
    this.ownership = ownership;
  }

  /** For a copy that is dropped. */
  public static RetiredFiles of(SparkSession spark, TableStorage storage, TableMetadata table) {
    return of(spark, storage, table, null);
  }

  /**
   * For a state that a later one has replaced, which must be wholly readable and keeps what it
   * needs.
   */
  static RetiredFiles of(
      SparkSession spark,
      TableStorage storage,
      TableMetadata table,
      @Nullable TableMetadata present) {
    RetiredFiles files =
        new RetiredFiles(
            storage,
            Reachability.of(spark, storage.io(), table),
            Ownership.surveyed(table, storage.io(), storage.threads()));
    try {
      files.addSnapshotsOf(table);
      files.addMetadataOf(table);
      files.addJournalsOf(table, present);
      if (present != null) {
        files.spare(present);
      }
      return files;
    } catch (Throwable e) {
      files.close();
      throw e;
    }
  }

  /** Takes in a later state of the copy. Its manifests are read only if its snapshots differ. */
  public void catchUp(TableMetadata later) {
    if (!surveyed.equals(Set.copyOf(later.snapshots()))) {
      content.close();
      content = SpooledFileList.create();
      addSnapshotsOf(later);
      addJournalsOf(later, null);
    }
    addMetadataOf(later);
  }

  /** Adds the files of an unfinished call, which no metadata may name. */
  void addUnnamed(Collection<String> paths) {
    paths.forEach(path -> content.add(new TableFile(Kind.DATA, path, RunReport.UNKNOWN_SIZE)));
  }

  /** Gives the files that {@link #delete} would remove, some at a time. */
  public void forEachChunk(Consumer<List<TableFile>> consumer) {
    content.forEachChunk(consumer);
    consumer.accept(ListUtils.union(manifestFiles(), withSizes(others)));
  }

  /** The files that it names and does not own. */
  public long sharedCount() {
    return shared;
  }

  public List<String> notes() {
    return notes;
  }

  /** Deletes them all, and last the metadata file from which they can be found again. */
  void delete(String metadataFile) {
    deleteAllBut(metadataFile);
    delete(metadataFile::equals);
  }

  public void deleteAllBut(String metadataFile) {
    content.forEachChunk(chunk -> remove(needless.apply(chunk)));
    remove(manifestFiles());
    delete(path -> !path.equals(metadataFile));
  }

  /** Deletes some of its files other than content and manifests. */
  public void delete(Predicate<String> which) {
    List<String> paths = others.stream().filter(which).toList();
    if (RunReport.isHeard()) {
      remove(withSizes(paths));
    } else {
      storage.delete(paths);
    }
  }

  private void remove(List<TableFile> files) {
    storage.delete(
        Deleter.deleteIfMany(
            reachability.spark(),
            reachability.table(),
            reachability.taskIo(),
            files.stream().map(TableFile::path).toList()),
        failures -> RunReport.deleted(null, reason, files, failures));
  }

  private List<TableFile> manifestFiles() {
    return manifests.entrySet().stream()
        .map(each -> new TableFile(Kind.METADATA, each.getKey(), each.getValue()))
        .toList();
  }

  private List<TableFile> withSizes(Collection<String> paths) {
    return storage
        .threads()
        .mapPresent(paths, path -> TableFile.ifPresent(storage.io(), Kind.METADATA, path));
  }

  @Override
  public void close() {
    content.close();
  }

  private void addSnapshotsOf(TableMetadata table) {
    surveyed = Set.copyOf(table.snapshots());
    FilesOfSnapshots snapshots =
        reachability.trace(table, table.snapshots(), id -> NeededBy.NOBODY);
    List<Manifest> listed = snapshots.manifests(neededBy -> true);
    listed.stream()
        .filter(manifest -> ownership.owns(manifest.path()))
        .forEach(manifest -> manifests.put(manifest.path(), manifest.length()));
    // A manifest that came from the source names no file of the copy's own.
    String prefix = CopyMark.of(table).map(mark -> CopyMark.importedPrefix(mark.id())).orElse("/");
    Predicate<Manifest> isImported =
        manifest -> Location.of(manifest.path()).name().startsWith(prefix);
    long imported = listed.stream().filter(isImported).mapToLong(Manifest::liveFiles).sum();
    snapshots.skip(isImported);
    snapshots.forEachContentFile(
        (file, neededBy) -> {
          if (ownership.owns(file.path())) {
            content.add(file);
          } else {
            shared++;
          }
        });
    if (shared == 0 || imported == 0) {
      shared += imported;
    } else {
      // A manifest that the copy has rewritten names some of the imported files again.
      shared = 0;
      reachability
          .trace(table, table.snapshots(), id -> NeededBy.NOBODY)
          .forEachContentFile((file, neededBy) -> shared += ownership.owns(file.path()) ? 0 : 1);
    }
  }

  private void addMetadataOf(TableMetadata table) {
    Stream.of(
            table.snapshots().stream().map(Snapshot::manifestListLocation),
            table.statisticsFiles().stream().map(StatisticsFile::path),
            table.partitionStatisticsFiles().stream().map(PartitionStatisticsFile::path),
            table.previousFiles().stream().map(TableMetadata.MetadataLogEntry::file),
            Ledger.files(table).stream(),
            Stream.ofNullable(table.metadataFileLocation()))
        .flatMap(paths -> paths)
        .filter(path -> path != null && ownership.owns(path))
        .forEach(others::add);
  }

  /** A journal that the present state still names is left to the next expiry. */
  private void addJournalsOf(TableMetadata table, @Nullable TableMetadata present) {
    List<Journal> journals;
    try {
      journals = Journal.namedBy(table);
    } catch (CalveException e) {
      notes.add(
          "Files that an expiry had yet to delete may remain in "
              + table.location()
              + ". "
              + e.getMessage());
      return;
    }
    for (Journal journal : journals) {
      String path = journal.path(table);
      if ((present == null || !journal.isNamedBy(present))
          && !journal.readOrFail(storage.io(), table, files -> addJournal(path, files))) {
        notes.add(
            "The journal %s is damaged, so the files that an expiry had yet to delete may remain in %s."
                .formatted(path, table.location()));
      }
    }
  }

  private void addJournal(String path, SpooledFileList files) {
    others.add(path);
    files.forEachChunk(
        chunk -> {
          List<TableFile> own = chunk.stream().filter(file -> ownership.owns(file.path())).toList();
          Journal.existing(storage.io(), storage.threads(), own).forEach(content::add);
        });
  }

  private void spare(TableMetadata present) {
    reason = "replace";
    ReachableFiles reachable = reachability.from(present);
    Set<String> needed =
        Stream.concat(reachable.metadataFiles().stream(), Ledger.files(present).stream())
            .map(Location::key)
            .collect(Collectors.toSet());
    needless =
        chunk ->
            reachable.unreached(
                chunk.stream().filter(file -> !needed.contains(file.key())).toList());
    manifests.keySet().removeIf(path -> needed.contains(Location.key(path)));
    others.removeIf(path -> needed.contains(Location.key(path)));
    // A Hadoop table's readers find the newest version by counting up from the one they have.
    if (isHadoopVersion(present.metadataFileLocation())) {
      others.removeIf(RetiredFiles::isHadoopVersion);
    }
  }

  private static boolean isHadoopVersion(String path) {
    return Location.of(path).name().matches("v\\d+(\\.gz)?\\.metadata\\.json(\\.gz)?");
  }
}
