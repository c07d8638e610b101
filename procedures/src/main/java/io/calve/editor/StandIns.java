package io.calve.editor;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.format.avro.ManifestStatus;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import io.calve.transaction.NewFilePaths;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileIO;

/**
 * Replaces snapshots inside a history. Each stand-in is the same commit as its original: it has
 * that one's parent, operation, summary and schema, and its entries add and remove the same files
 * or their replacements. So time travel, staged writes, fast-forwards and changelogs go on working.
 * Only its id is new, which makes a writer fail that began on the original.
 */
public final class StandIns {
  // Nearly every record names a snapshot by its first id.
  private static final int MOST_IDS = 16;

  /** Gives the file that takes the place of an entry's, or none. Threads call it side by side. */
  public interface Change {
    Optional<? extends ContentFile<?>> apply(ContentFile<?> entry, boolean isLive);
  }

  private final TableMetadata table;
  private final NewFilePaths paths;
  private final Map<Long, Long> ids = new HashMap<>();

  /**
   * @param originals the snapshots that get a stand-in. A child of one must be among them.
   */
  public StandIns(TableMetadata table, NewFilePaths paths, Collection<Long> originals) {
    this.table = table;
    this.paths = paths;
    originals.forEach(id -> ids.put(id, SnapshotEditor.newId()));
  }

  /** For a later attempt: the originals that had a stand-in keep its id. */
  public StandIns continuing(StandIns earlier) {
    ids.putAll(earlier.ids);
    return this;
  }

  /** Some snapshots and all that descend from them, each after its parent. */
  public static List<Snapshot> withDescendants(TableMetadata table, Set<Long> ids) {
    Map<Long, Snapshot> found = new LinkedHashMap<>();
    for (boolean grows = true; grows; ) {
      grows = false;
      for (Snapshot each : table.snapshots()) {
        if (ids.contains(each.snapshotId()) || found.containsKey(each.parentId())) {
          grows |= found.putIfAbsent(each.snapshotId(), each) == null;
        }
      }
    }
    return List.copyOf(found.values());
  }

  /** Lets the stand-ins follow a snapshot that takes another's place in some other way. */
  public void follow(long original, SnapshotEditor replacement) {
    ids.put(original, replacement.id());
  }

  /** The id that a snapshot has from now on. */
  public long idOf(long snapshotId) {
    return ids.getOrDefault(snapshotId, snapshotId);
  }

  /** Begins a stand-in, which lists nothing yet. */
  public SnapshotEditor editorFor(Snapshot old) {
    List<Long> earlier = new ArrayList<>(Snapshots.idsOf(old));
    if (earlier.size() > MOST_IDS) {
      earlier.remove(1);
    }
    String picked = Snapshots.text(old, SnapshotSummary.SOURCE_SNAPSHOT_ID_PROP);
    return new SnapshotEditor(table, paths)
        .standingFor(
            old, idOf(old.snapshotId()), old.parentId() == null ? null : idOf(old.parentId()))
        .set(Snapshots.STANDS_FOR, StringUtils.join(earlier, ','))
        .set(Snapshots.COMMITTED_MS, Long.toString(Snapshots.timeOf(old)))
        .set(
            SnapshotSummary.SOURCE_SNAPSHOT_ID_PROP,
            picked.isEmpty() ? null : Long.toString(idOf(NumberUtils.toLong(picked))));
  }

  /** Whether a manifest must be {@link #edit edited}, because it says what an original changed. */
  public boolean owns(ManifestFile manifest) {
    return ids.containsKey(manifest.snapshotId());
  }

  /**
   * Writes a manifest again for all the stand-ins that list it. Each entry keeps its status, its
   * sequence numbers and its row ids. Threads may call it side by side.
   *
   * @param first the earliest of those, whose partition types the later ones can read. It must be
   *     numbered.
   * @param specs to read the manifest with
   * @param start of the new file's name
   */
  public SnapshotEditor.Edit edit(
      ManifestFile manifest,
      SnapshotEditor first,
      Map<Integer, PartitionSpec> specs,
      String start,
      Change change) {
    FileIO io = paths.storage().io();
    long owner = Objects.requireNonNullElse(manifest.snapshotId(), 0L);
    InMemoryOutputFile removed = new InMemoryOutputFile("removed.avro");
    Iterator<ManifestStatus.Origin> origins =
        ManifestStatus.split(io.newInputFile(manifest), removed).iterator();
    SnapshotTotals[] before = {SnapshotTotals.NONE};
    try (ManifestWriters writers =
        new ManifestWriters(
            table.formatVersion(), first::spec, idOf(owner), () -> paths.newManifest(start))) {
      writers.inPlaceOf(manifest).addingAgain();
      Manifests.forEach(
          io,
          manifest,
          specs,
          entry -> {
            ManifestStatus.Origin origin = origins.next();
            long addedBy = Objects.requireNonNullElse(origin.snapshotId(), owner);
            before[0] = before[0].plus(SnapshotTotals.of(entry));
            Optional<? extends ContentFile<?>> file = change.apply(entry, true);
            if (file.isPresent() && origin.isAdded() && addedBy == owner) {
              writers.addAgain(file.get(), entry);
            } else if (file.isPresent()) {
              writers.keep(file.get(), entry, idOf(addedBy));
            }
          });
      if (manifest.hasDeletedFiles()) {
        Manifests.forEachIn(
            removed.toInputFile(),
            manifest,
            specs,
            entry -> change.apply(entry, false).ifPresent(file -> writers.remove(file, entry)));
      }
      return new SnapshotEditor.Edit(
          writers.finish().stream().map(each -> each.broughtAt(first.sequence())).toList(),
          before[0]);
    }
  }

  /**
   * Gives the stand-ins in a commit the times of their originals, and those ones' places in the log
   * and among the snapshots. Iceberg's builder cannot, so this is only for a catalog that swaps the
   * whole metadata.
   */
  public TableMetadata backdated(TableMetadata commit) {
    ObjectNode json;
    try {
      json = (ObjectNode) new ObjectMapper().readTree(TableMetadataParser.toJson(commit));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
    Map<Long, ObjectNode> byId = new HashMap<>();
    json.get("snapshots")
        .forEach(each -> byId.put(each.get("snapshot-id").longValue(), (ObjectNode) each));
    ArrayNode snapshots = json.putArray("snapshots");
    for (Snapshot old : table.snapshots()) {
      Stream.of(old.snapshotId(), idOf(old.snapshotId()))
          .flatMap(id -> Stream.ofNullable(byId.remove(id)))
          .forEach(
              each -> {
                snapshots.add(each.put("timestamp-ms", old.timestampMillis()));
                if (each.get("summary") instanceof ObjectNode summary
                    && Snapshots.timeOf(old) == old.timestampMillis()) {
                  summary.remove(Snapshots.COMMITTED_MS);
                }
              });
    }
    ArrayNode log = json.putArray("snapshot-log");
    for (HistoryEntry line : table.snapshotLog()) {
      log.addObject()
          .put("timestamp-ms", line.timestampMillis())
          .put("snapshot-id", idOf(line.snapshotId()));
    }
    return TableMetadataParser.fromJson(json.toString());
  }
}
