package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.ingest.UncommittedFiles;
import io.calve.recover.HeadPlan.Part;
import io.calve.recover.HeadPlan.Sequenced;
import io.calve.storage.Location;
import io.calve.storage.ManifestEntries;
import io.calve.storage.OutputFiles;
import io.calve.storage.Summaries;
import io.calve.storage.TableStorage;
import io.calve.transfer.DeleteFileRewrite;
import io.calve.transfer.FileIdentity;
import io.calve.transfer.ManifestListWriter;
import io.calve.transfer.NewFilePaths;
import io.calve.transfer.NewSnapshot;
import io.calve.transfer.SnapshotTotals;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * Writes the manifests and the list of each planned snapshot. Entries keep their sequence numbers
 * and row ids. What is given up leaves no DELETED entry, through which a purge would reach it.
 */
final class HeadWriter {
  /** The summary key that names the snapshot that one takes the place of. */
  static final String REPAIRED = "calve.repaired-snapshot-id";

  /** After a restart, each of these writers looks for its own last commit among the ancestors. */
  private static final List<String> STREAM_KEYS =
      List.of("flink.", "spark.sql.streaming.", "kafka.connect.");

  private static final int MANIFESTS_AT_ONCE = 8;

  private record Written(ManifestListWriter.@Nullable Row row, SnapshotTotals totals) {}

  private final TableHandle table;
  private final TableMetadata state;
  private final FileIO backupIo;
  private final Threads threads;
  private final NewFilePaths paths;
  private final Queue<String> files = new ConcurrentLinkedQueue<>();
  private final AtomicInteger count = new AtomicInteger();
  private final Map<String, SnapshotTotals> totalsOfKept = new ConcurrentHashMap<>();
  private long lastSequence;

  HeadWriter(TableHandle table, TableMetadata state, FileIO backupIo) {
    this.table = table;
    this.state = state;
    this.backupIo = backupIo;
    this.threads = table.threads();
    this.paths = NewFilePaths.in(state, TableStorage.of(table.spark(), table.io()));
    this.lastSequence = state.lastSequenceNumber();
  }

  /** Every file that it has begun to write. */
  List<String> files() {
    return List.copyOf(files);
  }

  /** The snapshots must be committed in the order in which they were written. */
  Snapshot write(HeadPlan plan) {
    long id = NewSnapshot.newId();
    List<Written> written =
        threads.atMost(MANIFESTS_AT_ONCE).map(plan.parts(), part -> write(plan, part, id));
    Map<String, String> summary = streamPositions(plan.base());
    summary.putAll(
        written.stream()
            .map(Written::totals)
            .reduce(SnapshotTotals.NONE, SnapshotTotals::plus)
            .summary());
    summary.put(REPAIRED, Long.toString(plan.head().snapshotId()));
    OutputFile list = paths.newManifestList(id);
    files.add(list.location());
    // Its parent is about to go, so a stream or a writer that started earlier fails and skips
    // nothing.
    Snapshot snapshot =
        new NewSnapshot(
                id,
                plan.head().snapshotId(),
                Instant.now(),
                plan.losses().files().isEmpty() ? DataOperations.REPLACE : DataOperations.OVERWRITE,
                summary,
                written.stream().map(Written::row).filter(Objects::nonNull).toList(),
                lastSequence,
                0)
            .write(
                state,
                list,
                Objects.requireNonNullElse(plan.head().schemaId(), state.currentSchemaId()));
    lastSequence = snapshot.sequenceNumber();
    return snapshot;
  }

  private Written write(HeadPlan plan, Part part, long snapshotId) {
    ManifestFile old = part.manifest();
    if (!part.changes()) {
      SnapshotTotals totals = totalsOfKept.get(old.path());
      if (totals == null) {
        totals = forEach(part, entry -> entry.file());
        totalsOfKept.put(old.path(), totals);
      }
      return new Written(new ManifestListWriter.Row(old, old.path(), old.firstRowId()), totals);
    }
    PartitionSpec spec = state.spec(old.partitionSpecId());
    OutputFile out = newFile(paths.metadataFolder(), "avro");
    ManifestWriter<?> writer;
    SnapshotTotals totals;
    if (part.holdsData()) {
      ManifestWriter<DataFile> data =
          ManifestFiles.write(state.formatVersion(), spec, out, snapshotId);
      writer = data;
      totals = fill(data, DataFile.class, plan, part, snapshotId, Map.of());
    } else {
      Map<String, DeleteFile> rewritten = rewritePositions(plan, part, spec);
      ManifestWriter<DeleteFile> deletes =
          ManifestFiles.writeDeleteManifest(state.formatVersion(), spec, out, snapshotId);
      writer = deletes;
      totals = fill(deletes, DeleteFile.class, plan, part, snapshotId, rewritten);
    }
    if (totals.equals(SnapshotTotals.NONE)) {
      UncommittedFiles.delete(table.io(), List.of(out.location()));
      return new Written(null, totals);
    }
    return new Written(
        new ManifestListWriter.Row(writer.toManifestFile(), out.location(), old.firstRowId()),
        totals);
  }

  private <F extends ContentFile<F>> SnapshotTotals fill(
      ManifestWriter<F> writer,
      Class<F> type,
      HeadPlan plan,
      Part part,
      long snapshotId,
      Map<String, F> replaced) {
    try (writer) {
      return forEach(
          part,
          entry -> {
            String key = ExpectedFile.keyOf(entry.file());
            if (plan.omitted().contains(key)) {
              return null;
            }
            F file = replaced.getOrDefault(key, type.cast(entry.file()));
            writer.existing(file, snapshotId, entry.dataSequence(), entry.fileSequence());
            return file;
          });
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write a manifest of " + table.name(), e);
    }
  }

  /** Adds up the files that the visitor gives back. */
  private SnapshotTotals forEach(Part part, Function<Sequenced, @Nullable ContentFile<?>> visitor) {
    SnapshotTotals[] totals = {SnapshotTotals.NONE};
    Consumer<Sequenced> add =
        entry -> {
          ContentFile<?> file = visitor.apply(entry);
          totals[0] = file == null ? totals[0] : totals[0].plus(SnapshotTotals.of(file));
        };
    List<Sequenced> recovered = part.recovered();
    if (recovered == null) {
      ManifestEntries.forEach(
          table.io(), part.manifest(), state.specsById(), file -> add.accept(Sequenced.of(file)));
    } else {
      recovered.forEach(add);
    }
    return totals[0];
  }

  /** The new entries, by the keys of those that they replace. */
  private Map<String, DeleteFile> rewritePositions(HeadPlan plan, Part part, PartitionSpec spec) {
    Map<String, DeleteFile> vectors = new LinkedHashMap<>();
    Map<String, DeleteFile> others = new HashMap<>();
    forEach(
        part,
        entry -> {
          String key = ExpectedFile.keyOf(entry.file());
          DeleteFile held = plan.positions().get(key);
          return held == null
              ? null
              : (ContentFileUtil.isDV(held) ? vectors : others).put(key, held);
        });
    DeleteFileRewrite rewrite =
        new DeleteFileRewrite(
            backupIo,
            spec,
            path -> plan.dataPaths().getOrDefault(FileIdentity.of(path), path),
            threads);
    Map<String, DeleteFile> written = new ConcurrentHashMap<>();
    threads
        .atMost(MANIFESTS_AT_ONCE)
        .forEach(
            others.entrySet(),
            each ->
                written.put(
                    each.getKey(),
                    rewrite.positions(each.getValue(), newDeleteFile(each.getValue()))));
    if (!vectors.isEmpty()) {
      List<DeleteFile> held = List.copyOf(vectors.values());
      Iterator<DeleteFile> entries = rewrite.vectors(held, newDeleteFile(held.get(0))).iterator();
      vectors.keySet().forEach(key -> written.put(key, entries.next()));
    }
    return written;
  }

  private OutputFile newDeleteFile(DeleteFile like) {
    return newFile(paths.dataFolder(), like.format().name().toLowerCase(Locale.ROOT));
  }

  private OutputFile newFile(String folder, String extension) {
    String path =
        Location.join(
            folder, "calve-repair-" + paths.id() + "-" + count.incrementAndGet() + "." + extension);
    files.add(path);
    return OutputFiles.of(table.io(), path);
  }

  private Map<String, String> streamPositions(@Nullable Snapshot base) {
    Map<String, String> kept = new HashMap<>();
    for (String prefix : base == null ? List.<String>of() : STREAM_KEYS) {
      for (Snapshot each :
          SnapshotUtil.ancestorsOf(Objects.requireNonNull(base).snapshotId(), state::snapshot)) {
        Map<String, String> own = new HashMap<>(Summaries.of(each));
        own.keySet().removeIf(key -> !key.startsWith(prefix));
        kept.putAll(own);
        if (!own.isEmpty()) {
          break;
        }
      }
    }
    return kept;
  }
}
