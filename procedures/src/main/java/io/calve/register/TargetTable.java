package io.calve.register;

import io.calve.catalog.Attempts;
import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.format.TableRules;
import io.calve.ledger.Ledger;
import io.calve.ledger.LedgerRaces;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.StateFacts;
import io.calve.register.RegisterCall.RegisterArguments;
import io.calve.rows.FrozenOperations;
import io.calve.storage.Snapshots;
import io.calve.transaction.AuditSession;
import io.calve.transaction.StagedTable;
import io.calve.transaction.Staging;
import io.calve.transaction.TableTransaction;
import io.calve.transaction.UncommittedFiles;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** One version of the table that a load changes: its metadata, its branch and its ledger. */
final class TargetTable {
  /** What stays the same from one version to the next. */
  private record Call(
      Catalogs catalogs,
      Staging staging,
      TableName name,
      @Nullable String branch,
      boolean dryRun) {}

  private final Call call;
  private final @Nullable TableHandle handle;
  private final @Nullable StagedTable staged;
  private final TableMetadata metadata;
  private final UncommittedFiles uncommitted;
  private final List<TargetTable> successors = new ArrayList<>();
  private final LoadCommit.Drafts drafts;
  private @Nullable Ledger ledger;
  private @Nullable Ledger earlierLedger;
  private @Nullable PartitionSpec stagedFor;

  private TargetTable(
      Call call,
      @Nullable TableHandle handle,
      @Nullable StagedTable staged,
      @Nullable TargetTable earlier) {
    this.call = call;
    this.handle = handle;
    this.staged = staged;
    this.metadata = handle == null ? Objects.requireNonNull(staged).metadata() : handle.metadata();
    this.uncommitted = earlier == null ? new UncommittedFiles(io()) : earlier.uncommitted;
    this.drafts = earlier == null ? new LoadCommit.Drafts() : earlier.drafts;
  }

  private static TargetTable of(TableHandle table, @Nullable String branch, boolean dryRun) {
    return new TargetTable(
        new Call(
            table.catalogs(),
            Staging.changingNothing(table.catalogs()),
            table.name(),
            branch,
            dryRun),
        table,
        null,
        null);
  }

  /**
   * The table or, if it is missing, a stand-in without columns. Files must be read before their
   * table can be staged, and only a staged table has a FileIO to read them with.
   */
  static TargetTable findOrStandIn(
      Catalogs catalogs, Staging staging, RegisterArguments arguments) {
    TableName name = arguments.table();
    Optional<TableHandle> found = catalogs.find(name);
    if (found.isEmpty()
        && Set.of(TableKind.MISSING, TableKind.ICEBERG).contains(catalogs.kindOf(name))) {
      Call call = new Call(catalogs, staging, name, arguments.branch(), arguments.dryRun());
      return stage(call, arguments, PartitionSpec.builderFor(TableRules.NO_COLUMNS).build());
    }
    return of(found.orElseGet(() -> catalogs.load(name)), arguments.branch(), arguments.dryRun());
  }

  /** For a table that exists. */
  StateFacts facts() {
    return new StateFacts(Objects.requireNonNull(handle), metadata);
  }

  /** Runs an attempt on a table, and again after a rival has won the commit or the ledger. */
  static <T> T retrying(
      TableHandle table,
      @Nullable String branch,
      boolean dryRun,
      String what,
      Function<TargetTable, T> attempt) {
    return table.retrying(
        what,
        unused -> {
          TargetTable target = of(table, branch, dryRun);
          try {
            return attempt.apply(target);
          } catch (CalveException e) {
            boolean raced = LedgerRaces.explain(e, table, target.metadata);
            throw raced ? new CommitFailedException(e, "A rival replaced the ledger") : e;
          } finally {
            target.uncommitted.discard();
          }
        });
  }

  /** The new table that takes this stand-in's place. Staging it changes nothing yet. */
  TargetTable stage(RegisterArguments arguments, PartitionSpec spec) {
    // Staging one ends the one before, and a catalog may give each its own folder and keys.
    if (stagedFor == null
        || !spec.equals(stagedFor)
        || !spec.schema().sameSchema(stagedFor.schema())) {
      successors.add(stage(call, arguments, spec));
      stagedFor = spec;
    }
    return successors.get(successors.size() - 1);
  }

  private static TargetTable stage(Call call, RegisterArguments arguments, PartitionSpec spec) {
    TableName name = call.name();
    if (arguments.location() == null) {
      name.requireOwnFolder();
    }
    try {
      StagedTable staged =
          call.staging().of(name, arguments.location(), spec, arguments.properties());
      return new TargetTable(call, null, staged, null);
    } catch (IllegalArgumentException
        | IllegalStateException
        | ValidationException
        | BadRequestException e) {
      throw ErrorCode.CANNOT_CREATE_TABLE.exception(
          e,
          "Cannot create %s: %s. Check its name, location, properties and schema.",
          name,
          Failures.describe(e));
    }
  }

  /** The table's present version; null if it was missing before, or has been dropped since. */
  @Nullable TargetTable refreshed() {
    if (handle == null) {
      return null;
    }
    try {
      handle.refresh();
      TargetTable next = new TargetTable(call, handle, null, this);
      next.ledger = isSameVersion(next) ? ledger : null;
      next.earlierLedger = ledger == null ? earlierLedger : ledger;
      return next;
    } catch (NoSuchTableException | IllegalStateException e) {
      return null; // Iceberg throws the latter if another table has taken the name.
    }
  }

  /** A change of this version, which takes over what the call has written. */
  TableTransaction transaction() {
    return (handle == null
            ? TableTransaction.creating(catalogs(), name(), Objects.requireNonNull(staged))
            : TableTransaction.on(handle, metadata, "change " + name()))
        .committing(uncommitted);
  }

  boolean isSameVersion(TargetTable other) {
    return Objects.equals(metadata.metadataFileLocation(), other.metadata.metadataFileLocation());
  }

  /** Whether a rival has committed a ledger since, and so may have deleted this one's files. */
  boolean ledgerWasReplaced() {
    TargetTable now = refreshed();
    return now == null || !hasLedgerOf(now);
  }

  boolean hasLedgerOf(TargetTable other) {
    return metadata
        .property(Ledger.PROPERTY, "")
        .equals(other.metadata.property(Ledger.PROPERTY, ""));
  }

  Ledger ledger() {
    if (ledger == null) {
      Threads threads = Threads.of(spark());
      Supplier<@Nullable OutputFile> spill =
          () -> call.dryRun() ? null : uncommitted.newScratchFile(metadataFolder());
      ledger =
          earlierLedger == null
              ? Ledger.open(io(), metadata, threads, spill)
              : earlierLedger.on(metadata, threads, spill);
    }
    return ledger;
  }

  LoadedTable loaded() {
    return new LoadedTable(io(), metadata, ledger(), Threads.of(spark()));
  }

  /** Whether the branch has only had appends since an earlier version, so no row has moved. */
  boolean onlyGrewSince(TargetTable earlier) {
    return Snapshots.onlyAppendedSince(earlier.metadata, metadata, branch());
  }

  /**
   * The refusal to remove rows, if the table or a namespace of it has a hold.
   *
   * @param what completes "Cannot ..."
   */
  Optional<CalveException> heldAgainst(String what) {
    return PinsAndHolds.hold(Objects.requireNonNull(handle), metadata)
        .map(hold -> PinsAndHolds.held(what, hold, ""));
  }

  String branch() {
    return AuditSession.branch(spark(), metadata, call.branch(), "change the files of " + name());
  }

  boolean branchIsTag() {
    SnapshotRef ref = metadata.ref(branch());
    return (ref != null && ref.isTag()) || branch().equals(Ledger.FENCE);
  }

  /** False for a table that is only staged, and that the commit creates. */
  boolean exists() {
    return handle != null;
  }

  boolean isStandIn() {
    return !exists() && metadata.schema().sameSchema(TableRules.NO_COLUMNS);
  }

  /** Deletes what was written for it, and for the tables that were staged in its place. */
  void discard() {
    uncommitted.discard();
    successors.forEach(TargetTable::discard);
  }

  /** What the call has written so far, whichever version it was on. */
  UncommittedFiles uncommitted() {
    return uncommitted;
  }

  Catalogs catalogs() {
    return call.catalogs();
  }

  SparkSession spark() {
    return call.catalogs().spark();
  }

  TableName name() {
    return call.name();
  }

  TableOperations operations() {
    return handle == null ? Objects.requireNonNull(staged).operations() : handle.operations();
  }

  /** For staging a snapshot. */
  TableOperations frozen() {
    return new FrozenOperations(operations(), metadata).through(io());
  }

  /** What attempts on earlier versions have written. */
  LoadCommit.Drafts drafts() {
    return drafts;
  }

  /** The retries that the table's properties ask for. */
  Attempts attempts() {
    return Attempts.of(metadata.properties());
  }

  TableMetadata metadata() {
    return metadata;
  }

  FileIO io() {
    return handle == null ? Objects.requireNonNull(staged).io() : handle.io();
  }

  LocationProvider locations() {
    return operations().temp(metadata).locationProvider();
  }

  String metadataFolder() {
    return StringUtils.substringBeforeLast(
        operations().temp(metadata).metadataFileLocation("any"), "/");
  }

  /** One version of a table, with its ledger. */
  record LoadedTable(FileIO io, TableMetadata metadata, Ledger ledger, Threads threads) {
    /** Null if the branch is empty. One that does not exist starts from main. */
    @Nullable Snapshot head(String branch) {
      return SnapshotUtil.latestSnapshot(metadata, branch);
    }

    /** The names of the branches, main first. */
    List<String> branches() {
      return metadata.refs().entrySet().stream()
          .filter(ref -> ref.getValue().isBranch())
          .map(Map.Entry::getKey)
          .sorted(
              Comparator.comparing((String name) -> !name.equals(SnapshotRef.MAIN_BRANCH))
                  .thenComparing(name -> name))
          .toList();
    }
  }
}
