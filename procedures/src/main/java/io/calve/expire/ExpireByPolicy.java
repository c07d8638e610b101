package io.calve.expire;

import io.calve.call.TableAction;
import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopiedViews;
import io.calve.cleanup.CopyDrop;
import io.calve.cleanup.DeletionCounts;
import io.calve.cleanup.DroppedCopies;
import io.calve.error.Failures;
import io.calve.expire.TableUnderPolicy.ExpiryArguments;
import io.calve.retention.RetentionPolicy;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Expires the snapshots that a retention policy does not keep, and deletes the table's own files
 * that nothing then reaches. It is safe to repeat, also after a crash and beside other writers.
 */
public final class ExpireByPolicy extends TableAction.OnLists<ExpireByPolicy> {
  /** What became of a table, or in a dry run would have. */
  public enum Status {
    /** Snapshots, tags or files have changed. */
    EXPIRED,
    /** Nothing was due. */
    UNCHANGED,
    /** A hold is set. */
    HELD,
    /** Someone turned the table's garbage collection off. */
    SKIPPED,
    /** The table was a copy whose {@code expires_in} had run out. */
    DROPPED
  }

  /**
   * The outcome for one table.
   *
   * @param deletedMetadataFilesCount manifests, manifest lists, statistics and earlier metadata
   *     files
   * @param sparedFilesCount files that nothing reaches, but that are not the table's to delete
   * @param failedDeletesCount files that are left for the next run; a note says why
   */
  public record Result(
      String table,
      Status status,
      long expiredSnapshotsCount,
      long retainedSnapshotsCount,
      long deletedDataFilesCount,
      long deletedDeleteFilesCount,
      long deletedMetadataFilesCount,
      long deletedOrphanFilesCount,
      long sparedFilesCount,
      long failedDeletesCount,
      long freedBytes,
      boolean dryRun,
      List<String> notes) {}

  private final Map<String, String> policy = new HashMap<>();
  private boolean dryRun;
  private boolean force;
  private boolean removeOrphans;
  private @Nullable String view;
  private Clock clock = Clock.systemUTC();

  /** Use {@code CalveActions.expireByPolicy}. */
  public ExpireByPolicy(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** Sets keys of the policy for this call. A later value replaces an earlier one. */
  public ExpireByPolicy policy(Map<String, String> keys) {
    keys.forEach(this::policy);
    return this;
  }

  /** Sets one key of the policy for this call, such as {@code max-age} to {@code 30d}. */
  public ExpireByPolicy policy(String key, String value) {
    policy.put(Objects.requireNonNull(key, "key"), Objects.requireNonNull(value, key));
    return with("policy", policy);
  }

  /** Gives the same counts and bytes, and changes nothing. */
  public ExpireByPolicy dryRun(boolean enabled) {
    dryRun = enabled;
    return with("dry_run", enabled);
  }

  /** Allows a {@code max-age} under one day, and keeping less than the stored policy. */
  public ExpireByPolicy force(boolean enabled) {
    force = enabled;
    return with("force", enabled);
  }

  /** Also lists the table's folder, and deletes old files that nothing refers to. */
  public ExpireByPolicy removeOrphans(boolean enabled) {
    removeOrphans = enabled;
    return with("remove_orphans", enabled);
  }

  /** Creates or replaces a temporary view of the files that go, also in a dry run. */
  public ExpireByPolicy view(String name) {
    view = name;
    return with("view", name);
  }

  /** The time from which every age is counted. It is read once; its zone is not used. */
  public ExpireByPolicy clock(Clock source) {
    clock = Objects.requireNonNull(source, "clock");
    return this;
  }

  /** Runs on one table. */
  public Result execute() {
    requireOneTable("Call executeAll().");
    return executeAll().get(0);
  }

  /**
   * Runs on each Iceberg table. One table's failure does not stop the others, and the call then
   * fails, naming each.
   */
  public List<Result> executeAll() {
    return run(ExpireProcedures.EXPIRE_BY_POLICY, "expire", this::expireAll);
  }

  private List<Result> expireAll(TableRunner<Result> runner) {
    ExpiryArguments request =
        new ExpiryArguments(Map.copyOf(policy), dryRun, force, removeOrphans, clock.instant());
    RetentionPolicy.checkCall(request.policy(), force);
    ExpiredFilesView files = view == null ? null : new ExpiredFilesView(view);
    Map<NamespaceName, NamespaceFolders> neighbours = new ConcurrentHashMap<>();
    DroppedCopies droppedCopies = new DroppedCopies(catalogs);
    QuietTables quiet = isOnMany() ? new QuietTables(request, droppedCopies) : null;
    Function<TableHandle, Result> expiry =
        found ->
            Optional.ofNullable(quiet)
                .flatMap(tables -> tables.passOver(found))
                .orElseGet(
                    () ->
                        new TableExpiry(
                                found,
                                request,
                                neighbours.computeIfAbsent(
                                    found.name().namespace(), any -> new NamespaceFolders()),
                                droppedCopies,
                                quiet)
                            .run());
    Set<TableName> dropped = ConcurrentHashMap.newKeySet();
    BiFunction<TableName, Supplier<List<Result>>, List<Result>> viewed =
        (name, work) -> {
          List<Result> results = files == null ? work.get() : files.during(name, work);
          results.stream()
              .filter(each -> each.status() == Status.DROPPED)
              .forEach(each -> dropped.add(name));
          return results;
        };
    try {
      return runner.onNames(
          name -> viewed.apply(name, () -> List.of(expire(name, expiry))),
          name -> viewed.apply(name, () -> catalogs.find(name).map(expiry).stream().toList()));
    } finally {
      dropViews(runner, dropped);
      if (files != null) {
        files.create(catalogs.spark());
      }
    }
  }

  /** The copies are gone by now, so a failure is only noted. */
  private void dropViews(TableRunner<Result> runner, Set<TableName> dropped) {
    if (dropped.isEmpty()) {
      return;
    }
    try {
      List<TableName> views =
          Stream.concat(
                  runner.choice().namespaces().stream(), dropped.stream().map(TableName::namespace))
              .distinct()
              .flatMap(namespace -> runner.choice().viewsIn(namespace).stream())
              .toList();
      runner.note(CopiedViews.dropBroken(catalogs, views, dropped, dryRun));
    } catch (RuntimeException e) {
      Failures.rethrowIfCancelled(e);
      runner.note(
          List.of("Copied views that read the dropped copies may remain: " + Failures.describe(e)));
    }
  }

  private Result expire(TableName name, Function<TableHandle, Result> expiry) {
    Optional<TableHandle> found = catalogs.find(name);
    if (found.isEmpty() && !dryRun && catalogs.isIceberg(name.catalog())) {
      // An earlier call may have died while it was dropping this copy.
      Optional<DeletionCounts> finished = CopyDrop.resume(catalogs, name);
      if (finished.isPresent()) {
        return TableExpiry.result(name, Status.DROPPED, 0, 0, finished.get(), false);
      }
    }
    return expiry.apply(found.orElseGet(() -> catalogs.load(name)));
  }
}
