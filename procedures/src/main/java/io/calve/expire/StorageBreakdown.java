package io.calve.expire;

import io.calve.catalog.TableHandle;
import io.calve.cleanup.Cleanup;
import io.calve.cleanup.DeletionCounts;
import io.calve.cleanup.DeletionRights;
import io.calve.error.CalveException;
import io.calve.error.Secrets;
import io.calve.expire.ExplainStorage.Result;
import io.calve.expire.TableUnderPolicy.ExpiryArguments;
import io.calve.ledger.Ledger;
import io.calve.reachability.BytesByRank;
import io.calve.reachability.FilesOfSnapshots;
import io.calve.reachability.NeededBy;
import io.calve.reachability.Reachability;
import io.calve.records.Pin;
import io.calve.retention.Retention.Decision;
import io.calve.retention.RowAge;
import io.calve.storage.Absence;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** Ranks one table's snapshots by why they stay, and sums their files by rank. */
final class StorageBreakdown {
  static final String VERB = "explain the storage of";

  private static final int CURRENT = NeededBy.ranked(0);
  private static final int TAGGED = NeededBy.ranked(1);
  private static final int PINNED = NeededBy.ranked(2);
  private static final int HISTORY = NeededBy.ranked(3);

  private final TableHandle table;
  private final TableMetadata state;
  private final Cleanup leftOver;
  private final List<String> notes = new ArrayList<>();
  private DeletionRights rights;
  private long metadataBytes;
  private long reclaimableMetadataBytes;

  private StorageBreakdown(DeletionRights rights) {
    this.rights = rights;
    this.table = rights.table();
    this.state = rights.state();
    this.leftOver = new Cleanup(table, "expire", true);
  }

  /** The bytes, and the number of snapshots that expiry would remove now. */
  record Measured(Result bytes, long overdue) {}

  static Measured of(TableHandle table, ExpiryArguments request) {
    return new Cleanup(table, VERB, true)
        .retrying(
            rights -> {
              StorageBreakdown breakdown = new StorageBreakdown(rights);
              Optional<Decision> expiry = breakdown.expiry(request);
              return new Measured(
                  breakdown.measure(expiry),
                  expiry.map(decision -> decision.expired().size()).orElse(0));
            });
  }

  private Result measure(Optional<Decision> expiry) {
    Map<Long, Integer> ranks = ranks(expiry);
    AtomicReference<@Nullable BytesByRank> content = new AtomicReference<>();
    long versions =
        table.threads().alongside(this::bytesAboveSnapshots, () -> content.set(trace(ranks)));
    BytesByRank bytes = Objects.requireNonNull(content.get());
    DeletionCounts journals = leftOver.counts();
    long journalledMetadata = journals.bytes() - journals.contentBytes();
    if (reclaimableMetadataBytes + journalledMetadata > 0) {
      notes.add(
          "Expiry would also free "
              + RetainingRefs.bytes(reclaimableMetadataBytes + journalledMetadata)
              + " of the metadata.");
    }
    notes.addAll(journals.notes());
    return new Result(
        table.name().toString(),
        bytes.own(CURRENT),
        bytes.own(TAGGED),
        bytes.own(PINNED),
        bytes.own(HISTORY),
        bytes.own(NeededBy.NOBODY) + journals.contentBytes(),
        bytes.others(),
        metadataBytes + versions + journalledMetadata,
        notes.stream().map(Secrets::redact).toList());
  }

  /**
   * What expiry would do now. Empty if it would pass the table over or refuse, which a note says.
   */
  private Optional<Decision> expiry(ExpiryArguments request) {
    try {
      TableUnderPolicy policy = new TableUnderPolicy(rights, request);
      rights = policy.rights();
      Optional<String> stop = policy.holdNote().or(policy::skipNote);
      stop.ifPresent(notes::add);
      if (stop.isPresent()) {
        return Optional.empty();
      }
      rights.requirePinsIntact("expire");
      policy.policy().rowAge().ifPresent(RowAge::requireLongEnough);
      notes.addAll(policy.outlook(request.now()));
      Decision decision = policy.decide(request.now(), notes);
      if (!decision.expired().isEmpty()) {
        leftOver.requireNoUnpinnedReader();
      }
      leftOver.finishPending(rights);
      return Optional.of(decision);
    } catch (CalveException e) {
      notes.add("Nothing is reclaimable while expiry fails: " + e.getMessage());
      return Optional.empty();
    }
  }

  private Map<Long, Integer> ranks(Optional<Decision> expiry) {
    Map<Long, Integer> ranks = new HashMap<>();
    expiry.ifPresent(
        decision -> decision.expired().keySet().forEach(id -> ranks.put(id, NeededBy.NOBODY)));
    Set<String> ended = expiry.map(decision -> decision.removedRefs().keySet()).orElse(Set.of());
    state
        .refs()
        .forEach(
            (name, ref) -> {
              if (!ended.contains(name)) {
                int rank =
                    name.equals(SnapshotRef.MAIN_BRANCH)
                        ? CURRENT
                        : Pin.isPinTag(name) ? PINNED : TAGGED;
                ranks.merge(ref.snapshotId(), rank, Math::min);
              }
            });
    return ranks;
  }

  private BytesByRank trace(Map<Long, Integer> ranks) {
    FilesOfSnapshots files =
        Reachability.of(table)
            .trace(state, state.snapshots(), id -> ranks.getOrDefault(id, HISTORY));
    BytesByRank bytes = files.bytesByRank(rights.deletable());
    files.forEachMetadataFile(
        (file, neededBy) -> {
          metadataBytes += file.size();
          if (neededBy == NeededBy.NOBODY && rights.mayDelete(file.path())) {
            reclaimableMetadataBytes += file.size();
          }
        });
    return bytes;
  }

  /** The metadata files and the ledger, whose sizes only storage knows. */
  private long bytesAboveSnapshots() {
    List<String> paths = new ArrayList<>(Ledger.files(state));
    state.previousFiles().forEach(previous -> paths.add(previous.file()));
    Optional.ofNullable(state.metadataFileLocation()).ifPresent(paths::add);
    FileIO io = table.io();
    return table.threads().map(paths, path -> Absence.lengthIfPresent(io, path).orElse(0L)).stream()
        .mapToLong(Long::longValue)
        .sum();
  }
}
