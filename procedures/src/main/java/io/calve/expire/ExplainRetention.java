package io.calve.expire;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.error.Secrets;
import io.calve.expire.TableUnderPolicy.ExpiryArguments;
import io.calve.reachability.FilesOfSnapshots;
import io.calve.reachability.NeededBy;
import io.calve.reachability.Reachability;
import io.calve.reachability.TableFile;
import io.calve.records.Pin;
import io.calve.retention.Retention.Decision;
import io.calve.storage.Snapshots;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ObjIntConsumer;
import org.apache.iceberg.Snapshot;

/** Tells what {@link ExpireByPolicy} would do with each snapshot, and why. It changes nothing. */
public final class ExplainRetention extends TableAction<ExplainRetention> {
  /**
   * The decision on one snapshot.
   *
   * @param reasons all that apply
   * @param exclusiveBytes the table's own files, metadata too, that no other snapshot reaches
   * @param notes about the whole table, and so the same for every snapshot
   */
  public record Result(
      long snapshotId,
      Instant committedAt,
      boolean kept,
      List<String> reasons,
      long exclusiveBytes,
      List<String> notes) {}

  private final Map<String, String> policy = new HashMap<>();
  private boolean force;
  private Clock clock = Clock.systemUTC();

  /** Use {@code CalveActions.explainRetention}. */
  public ExplainRetention(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** Sets keys of the policy for this call. A later value replaces an earlier one. */
  public ExplainRetention policy(Map<String, String> keys) {
    keys.forEach(this::policy);
    return this;
  }

  /** Sets one key of the policy for this call. */
  public ExplainRetention policy(String key, String value) {
    policy.put(Objects.requireNonNull(key, "key"), Objects.requireNonNull(value, key));
    return with("policy", policy);
  }

  /** Explains a forced expiry, which may keep less than the stored policy. */
  public ExplainRetention force(boolean enabled) {
    force = enabled;
    return with("force", enabled);
  }

  /** The time from which every age is counted. */
  public ExplainRetention clock(Clock source) {
    clock = Objects.requireNonNull(source, "clock");
    return this;
  }

  /** A result for each snapshot, oldest first. */
  public List<Result> execute() {
    requireOneTable("Name one table, or call expire_by_policy with dry_run.");
    ExpiryArguments request =
        new ExpiryArguments(Map.copyOf(policy), true, force, false, clock.instant());
    return run(
        ExpireProcedures.EXPLAIN_RETENTION,
        "explain the retention of",
        runner ->
            runner.onTables(found -> explain(TableUnderPolicy.of(found, request), request.now())));
  }

  private static List<Result> explain(TableUnderPolicy state, Instant now) {
    List<String> notes = new ArrayList<>();
    Decision decision = state.decide(now, notes);
    state.unmarkedNote(decision).ifPresent(notes::add);
    addNotes(state, now, notes);
    List<String> shared = notes.stream().map(Secrets::redact).toList();
    Optional<String> skipped = state.skipNote();
    List<Snapshot> snapshots = state.metadata().snapshots();
    long[] bytes = exclusiveBytes(state, snapshots);
    List<Result> results = new ArrayList<>();
    for (Snapshot snapshot : snapshots) {
      long id = snapshot.snapshotId();
      boolean kept = skipped.isPresent() || decision.kept().containsKey(id);
      List<String> reasons = new ArrayList<>();
      skipped.ifPresent(note -> reasons.add("gc.enabled: off, so the table is skipped"));
      (kept ? decision.kept() : decision.expired())
          .getOrDefault(id, List.of())
          .forEach(reason -> reasons.add(reason.text()));
      Instant at = Instant.ofEpochMilli(Snapshots.timeOf(snapshot));
      results.add(new Result(id, at, kept, List.copyOf(reasons), bytes[results.size()], shared));
    }
    return results;
  }

  private static void addNotes(TableUnderPolicy state, Instant now, List<String> notes) {
    state.holdNote().ifPresent(notes::add);
    state.skipNote().ifPresent(notes::add);

    Pin.all(state.metadata()).stream()
        .filter(Pin::tagLost)
        .forEach(pin -> notes.add("Expiry is refused while pin " + pin.name() + " lacks its tag."));
    if (state.policy().needsForce()) {
      notes.add("expire_by_policy needs force => true for a max-age under one day.");
    }
    notes.addAll(state.outlook(now));
  }

  private static long[] exclusiveBytes(TableUnderPolicy state, List<Snapshot> snapshots) {
    Map<Long, Integer> positions = new HashMap<>();
    snapshots.forEach(snapshot -> positions.put(snapshot.snapshotId(), positions.size()));
    long[] bytes = new long[snapshots.size()];
    ObjIntConsumer<TableFile> count =
        (file, position) -> {
          if (position >= 0 && state.rights().mayDelete(file.path())) {
            bytes[position] += file.size();
          }
        };
    FilesOfSnapshots files =
        Reachability.of(state.table())
            .trace(state.metadata(), snapshots, id -> positions.getOrDefault(id, NeededBy.LIVE));
    files.forEachMetadataFile(count);
    files.forEachExclusiveFile(count);
    return bytes;
  }
}
