package io.calve.expire;

import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.cleanup.DeletionCounts;
import io.calve.cleanup.DeletionRights;
import io.calve.cleanup.DroppedCopies;
import io.calve.error.Failures;
import io.calve.expire.ExpireByPolicy.Result;
import io.calve.expire.ExpireByPolicy.Status;
import io.calve.expire.TableUnderPolicy.ExpiryArguments;
import io.calve.format.names.NameReview;
import io.calve.ownership.Dependents;
import io.calve.ownership.Ownership;
import io.calve.reachability.RunReport;
import io.calve.records.RecordKind;
import io.calve.records.UpkeepMark;
import io.calve.retention.Retention.Decision;
import io.calve.retention.RetentionPolicy.Scope;
import io.calve.storage.FileIdentity;
import io.calve.transaction.TableTransaction;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/**
 * Lets a call on many tables pass over those with nothing due, for no more than their load. Where
 * only storage could tell that, an {@link UpkeepMark} keeps what it told.
 */
final class QuietTables {
  private final ExpiryArguments request;
  private final Map<NamespaceName, Scope> namespaces = new ConcurrentHashMap<>();

  private final DroppedCopies droppedCopies;

  QuietTables(ExpiryArguments request, DroppedCopies droppedCopies) {
    this.droppedCopies = droppedCopies;
    this.request = request;
  }

  /**
   * The result, if nothing is due. Any change is decided anew, under the namespaces' present
   * properties.
   */
  Optional<Result> passOver(TableHandle table) {
    TableMetadata metadata = table.metadata();
    List<Scope> scopes =
        new ArrayList<>(List.of(Scope.table(table.name().toString(), metadata.properties())));
    for (NamespaceName namespace : table.name().namespace().andParents()) {
      scopes.add(
          namespaces.computeIfAbsent(
              namespace, key -> Scope.namespace(key.toString(), table.catalogs().properties(key))));
    }
    TableUnderPolicy state =
        new TableUnderPolicy(
            new DeletionRights(table, metadata, scopes, Ownership.of(metadata), false), request);
    Optional<UpkeepMark> mark =
        UpkeepMark.inForce(metadata)
            .filter(
                found ->
                    found.policy().equals(digest(state))
                        && (found.until() == null || request.now().isBefore(found.until())));
    if (!dependsOnlyOnMetadata(state)
        || state.holdNote().or(state::skipNote).isPresent()
        || state.dueSince(request.now()).isPresent()
        || (mark.isEmpty() && needsALook(state))) {
      return Optional.empty();
    }
    List<String> notes = new ArrayList<>(Dependents.warnings(metadata));
    Decision decision = state.decide(request.now(), notes);
    if (state.isChangedBy(decision) || !new DroppedPins(state, request, droppedCopies).isEmpty()) {
      return Optional.empty();
    }
    state.rights().requirePinsIntact("expire");
    RunReport.policy(state.policy().applied());
    notes.addAll(
        mark.map(UpkeepMark::notes).orElseGet(() -> NameReview.notes(metadata, table.io())));
    notes.addAll(new RetainingRefs(metadata, decision).summaryNotes());
    DeletionCounts counts = new DeletionCounts();
    notes.forEach(counts::note);
    return Optional.of(
        TableExpiry.result(
            table.name(), Status.UNCHANGED, 0, decision.kept().size(), counts, request.dryRun()));
  }

  /**
   * Whether a mark is worth its commit, after all else is done. One on a table that is written
   * every day would never count.
   */
  boolean wantsMark(TableUnderPolicy state) {
    long quietMillis = Math.min(Duration.ofDays(1).toMillis(), state.policy().maxAge().toMillis());
    return dependsOnlyOnMetadata(state)
        && needsALook(state)
        && state.metadata().snapshots().stream()
            .allMatch(each -> each.timestampMillis() < request.now().toEpochMilli() - quietMillis);
  }

  /** Commits the mark, and takes the finished journals out. False if that is not done. */
  boolean mark(TableUnderPolicy state, Optional<Instant> until) {
    TableMetadata base = state.metadata();
    TableHandle table = state.table();
    List<String> notes = new ArrayList<>(DeleteCompaction.backlogNote(state).stream().toList());
    notes.addAll(NameReview.notes(base, table.io()));
    UpkeepMark mark =
        new UpkeepMark(base.metadataFileLocation(), digest(state), until.orElse(null), notes);
    try (TableTransaction transaction =
        TableTransaction.on(table, base, "expire " + table.name())) {
      transaction.commit(
          TableMetadata.buildFrom(base)
              .removeProperties(Set.copyOf(RecordKind.JOURNAL.keysIn(base)))
              .setProperties(mark.toProperties())
              .build());
      return true;
    } catch (RuntimeException onlyCostsALook) {
      Failures.rethrowIfCancelled(onlyCostsALook);
      return false;
    }
  }

  private boolean dependsOnlyOnMetadata(TableUnderPolicy state) {
    return !request.removeOrphans() && state.policy().rowAge().isEmpty();
  }

  private static boolean needsALook(TableUnderPolicy state) {
    TableMetadata table = state.metadata();
    Snapshot current = table.currentSnapshot();
    return !RecordKind.JOURNAL.keysIn(table).isEmpty()
        || OldMetadata.mayExist(table, 0)
        || SmallFileCompaction.mayBeDue(state)
        || (current != null && !DeleteCompaction.hasNoDeleteFiles(current));
  }

  private static String digest(TableUnderPolicy state) {
    return FileIdentity.hash(state.policy().applied().toString());
  }
}
