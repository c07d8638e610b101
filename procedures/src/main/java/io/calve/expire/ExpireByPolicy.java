package io.calve.expire;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopyDrop;
import io.calve.cleanup.DeletionCounts;
import io.calve.expire.TableUnderPolicy.ExpiryArguments;
import io.calve.retention.RetentionPolicy;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/**
 * Expires the snapshots that a retention policy does not keep, and deletes the table's own files
 * that nothing then reaches. It is safe to repeat, also after a crash and beside other writers.
 */
public final class ExpireByPolicy {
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
   * @param deletedMetadataFilesCount manifests, manifest lists and statistics files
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

  private final Catalogs catalogs;
  private final String table;
  private final Map<String, String> policy = new HashMap<>();
  private boolean dryRun;
  private boolean force;
  private boolean removeOrphans;
  private Clock clock = Clock.systemUTC();

  /** Use {@code CalveActions.expireByPolicy}. */
  public ExpireByPolicy(Catalogs catalogs, String table) {
    this.catalogs = catalogs;
    this.table = Objects.requireNonNull(table, "table");
  }

  /** Sets keys of the policy for this call. A later value replaces an earlier one. */
  public ExpireByPolicy policy(Map<String, String> keys) {
    keys.forEach(this::policy);
    return this;
  }

  /** Sets one key of the policy for this call, such as {@code max-age} to {@code 30d}. */
  public ExpireByPolicy policy(String key, String value) {
    policy.put(Objects.requireNonNull(key, "key"), Objects.requireNonNull(value, key));
    return this;
  }

  /** Gives the same counts and bytes, and changes nothing. */
  public ExpireByPolicy dryRun(boolean enabled) {
    dryRun = enabled;
    return this;
  }

  /** Allows a {@code max-age} under one day, and keeping less than the stored policy. */
  public ExpireByPolicy force(boolean enabled) {
    force = enabled;
    return this;
  }

  /** Also lists the table's folder, and deletes old files that nothing refers to. */
  public ExpireByPolicy removeOrphans(boolean enabled) {
    removeOrphans = enabled;
    return this;
  }

  /** The time from which every age is counted. It is read once; its zone is not used. */
  public ExpireByPolicy clock(Clock source) {
    clock = Objects.requireNonNull(source, "clock");
    return this;
  }

  /** Runs on one table. */
  public Result execute() {
    TableRunner.requireOneTable(table, "Call executeAll().");
    return executeAll().get(0);
  }

  /**
   * Runs on one table, or on every Iceberg table of {@code ns.*}. There one table's failure does
   * not stop the others, and the call then fails, naming each.
   */
  public List<Result> executeAll() {
    ExpiryArguments request =
        new ExpiryArguments(Map.copyOf(policy), dryRun, force, removeOrphans, clock.instant());
    RetentionPolicy.checkCall(request.policy(), force);
    NamespaceFolders neighbours = new NamespaceFolders();
    TableRunner runner = new TableRunner(catalogs, "expire");
    Function<TableHandle, Result> expiry =
        found -> new TableExpiry(found, request, neighbours).run();
    return runner.onNames(
        table,
        name -> expire(name, expiry),
        namespace -> runner.inNamespace(namespace, name -> catalogs.find(name).map(expiry)));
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
