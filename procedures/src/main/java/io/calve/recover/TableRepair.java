package io.calve.recover;

import io.calve.call.TableRunner;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.Cleanup;
import io.calve.cleanup.SnapshotRemoval;
import io.calve.error.ErrorCode;
import io.calve.ownership.Ownership;
import io.calve.ownership.PinsAndHolds;
import io.calve.reachability.Reachability;
import io.calve.reachability.TableFile;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.records.RecordKind;
import io.calve.recover.FileProbe.ExpectedFile;
import io.calve.recover.RepairTable.Result;
import io.calve.recover.RepairTable.Status;
import io.calve.recover.VerifyTable.FileKind;
import io.calve.retention.Hold;
import io.calve.storage.Absence;
import io.calve.text.Sizes;
import io.calve.transaction.TableTransaction;
import io.calve.transfer.CopyJob;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.jspecify.annotations.Nullable;

/** One repair: inspect, plan, refuse what was not allowed, put files back, and commit the rest. */
final class TableRepair {
  /** Each damaged file is held with its manifest entry. */
  static final int MOST_FILES = 50_000;

  private final TableHandle table;
  private final RepairArguments arguments;
  private final BackupContents backup;
  private final Map<String, CopyJob.Copy> putBack = new HashMap<>();
  private final List<ContentFile<?>> mended = new ArrayList<>();
  private final Set<Long> expectedSnapshots = new HashSet<>();
  private Inspection inspection;

  TableRepair(TableHandle table, RepairArguments arguments) {
    this.table = table;
    this.arguments = arguments;
    this.backup = BackupContents.open(table, arguments.backup());
    this.inspection = new Inspection(table, arguments.deep());
  }

  Result run() {
    Result done = table.retrying("repair " + table.name(), this::attempt);
    if (!arguments.dryRun() && !putBack.isEmpty()) {
      removeNeedless();
    }
    return done;
  }

  static void checkSize(TableHandle table, long files) {
    if (files > MOST_FILES) {
      throw ErrorCode.CANNOT_REPAIR.exception(
          "Cannot repair %s: %s are affected, and repair_table mends at most %,d. Nothing was"
              + " changed. Check that its storage is mounted and whole, and then call restore_table.",
          table.name(), Sizes.files(files), MOST_FILES);
    }
  }

  private Result attempt(TableMetadata from) {
    inspection.acceptOnly(mended);
    DamageSurvey.Damage found = inspection.run(from, MOST_FILES);
    checkSize(table, found.filesCount());
    TableMetadata state = found.state();
    if (found.filesOf(FileKind.RECORD).size() == found.filesCount()) {
      List<String> notes = found.notes().stream().map(note -> "Not mended: " + note).toList();
      return result(false, new Losses(), 0, 0, notes);
    }
    RepairPlan plan = RepairPlan.of(table, inspection, found, backup);
    Optional<Hold> hold = PinsAndHolds.hold(table, state);
    requireLossesAllowed(plan, hold);
    DamageSurvey.Damage after = inspection.survey(state, state.snapshots(), 0);
    boolean removes = hold.isEmpty();
    Set<String> dropped = new HashSet<>(plan.losses().files().keySet());
    dropped.addAll(removes ? plan.lostStatistics() : Set.of());
    boolean commits =
        !plan.heads().isEmpty() || !dropped.isEmpty() || (removes && !plan.removed().isEmpty());
    List<CopyJob.Copy> files = plan.replacements().putBacks();
    files.forEach(file -> putBack.put(file.to(), file));
    if (!arguments.dryRun()) {
      CopyJob.run(
          "put back " + Sizes.files(files.size()) + " of " + table.name(),
          backup.table(),
          table,
          files);
      mended.addAll(plan.replacements().restorable());
      state.snapshots().forEach(each -> expectedSnapshots.add(each.snapshotId()));
      if (commits) {
        requireStillLost(plan);
        plan = commit(plan, removes);
        expectedSnapshots.removeAll(plan.removed());
      }
    }
    List<String> notes = new ArrayList<>(RepairNotes.of(table.catalogs(), plan, after, hold));
    if (arguments.dryRun()) {
      notes.add(TableRunner.DRY_RUN);
    }
    return result(
        commits, plan.losses(), dropped.size(), removes ? plan.removed().size() : 0, notes);
  }

  private Result result(
      boolean commits, Losses losses, long dropped, long removed, List<String> notes) {
    Status status = commits || !putBack.isEmpty() ? Status.REPAIRED : Status.UNCHANGED;
    long restored = putBack.size() + losses.recovered().size();
    String name = table.name().toString();
    return new Result(
        name, status, restored, dropped, losses.rows(), removed, arguments.dryRun(), notes);
  }

  /**
   * New snapshots for the refs, and the unreadable ones removed.
   *
   * @param removes false under a hold, which keeps even what cannot be read
   */
  private RepairPlan commit(RepairPlan plan, boolean removes) {
    try (HeadWriter writer = new HeadWriter(table, plan, backup.table().io())) {
      return table
          .attempts()
          .commitPlan(
              "repair " + table.name(),
              table.name() + " changed during the call",
              attempt -> {
                TableMetadata base = attempt == 0 ? plan.state() : table.refresh();
                Optional<RepairPlan> fitted =
                    attempt == 0 ? Optional.of(plan) : plan.following(base, table.io());
                fitted.ifPresent(each -> commit(each, base, writer, removes));
                return fitted;
              });
    }
  }

  private void commit(RepairPlan plan, TableMetadata base, HeadWriter writer, boolean removes) {
    try (TableTransaction transaction =
        TableTransaction.on(table, base, "repair " + table.name())) {
      TableMetadata.Builder builder = TableMetadata.buildFrom(base);
      writer.write(plan.heads(), transaction, builder);
      if (plan.heads().stream().anyMatch(head -> !head.losses().files().isEmpty())) {
        CopyMark.of(base)
            .map(mark -> mark.givingUp(Instant.now()).toJson())
            .ifPresent(json -> builder.setProperties(Map.of(RecordKind.COPY.key(), json)));
      }
      Set<String> lost = removes ? plan.lostStatistics() : Set.of();
      base.statisticsFiles().stream()
          .filter(file -> lost.contains(file.path()))
          .forEach(file -> builder.removeStatistics(file.snapshotId()));
      base.partitionStatisticsFiles().stream()
          .filter(file -> lost.contains(file.path()))
          .forEach(file -> builder.removePartitionStatistics(file.snapshotId()));
      if (removes && !plan.removed().isEmpty()) {
        // The ledger's tag may go with its snapshot: the next load sets it again.
        SnapshotRemoval.withoutDeleting(
                builder, plan.removed().stream().map(base::snapshot).toList())
            .setProperties(plan.ownership().findings());
      }
      transaction.commit(builder.build());
    }
  }

  /** Refuses unless the caller has allowed all that the plan gives up. */
  private void requireLossesAllowed(RepairPlan plan, Optional<Hold> hold) {
    Set<String> lost = plan.lostFiles();
    if (lost.isEmpty()) {
      return;
    }
    Losses losses = plan.losses();
    String what =
        "%s cannot come back%s: %s"
            .formatted(
                Sizes.files(lost.size()),
                arguments.backup() == null ? " without a backup" : " from " + arguments.backup(),
                Sizes.some(lost));
    String cost =
        "gives up %s and %s"
            .formatted(losses.describeRows(), Sizes.count(plan.removed().size(), "snapshot"));
    String backups = arguments.backup() == null ? VerifyNotes.backups(plan.state()) : "";
    if (hold.isPresent()) {
      boolean mends = !plan.replacements().putBacks().isEmpty() || !plan.heads().isEmpty();
      if (mends && losses.files().isEmpty() && !arguments.dropLost()) {
        return;
      }
      throw ErrorCode.TABLE_HELD.exception(
          "Cannot repair %s: %s. It is under %s, which stops drop_lost. Nothing was changed.%s",
          table.name(), what, hold.get().describe(), backups);
    }
    String force =
        losses.returning().isEmpty()
            ? ""
            : " Deleted rows would come back, as it loses "
                + Sizes.some(losses.returning())
                + ". Pass force => true too, to accept that.";
    if (!arguments.dropLost()) {
      List<Pin> sharing = plan.found().sharedWith();
      throw ErrorCode.FILES_LOST.exception(
          "Cannot repair %s: %s. Nothing was changed.%s Passing drop_lost => true %s.%s%s",
          table.name(),
          what,
          backups,
          cost,
          force,
          sharing.isEmpty()
              ? ""
              : " These copies share the damage: " + Pin.copyLabels(sharing) + ".");
    } else if (!force.isEmpty() && !arguments.force()) {
      throw ErrorCode.ROWS_WOULD_RETURN.exception(
          "Cannot repair %s: %s. Nothing was changed.%s%s", table.name(), what, backups, force);
    }
  }

  /** The first look may be hours old, and someone may have brought a file back since. */
  private void requireStillLost(RepairPlan plan) {
    List<DamagedFile> missing =
        plan.left().files().stream()
            .filter(
                file ->
                    file.kind() != FileKind.RECORD
                        && file.entries().isEmpty()
                        && file.state() == DamagedFile.FileState.MISSING)
            .toList();
    List<ExpectedFile> content = new ArrayList<>();
    plan.left()
        .files()
        .forEach(
            file ->
                file.entries()
                    .forEach(
                        entry ->
                            content.add(ExpectedFile.at(file.path(), entry, arguments.deep()))));
    boolean cameBack =
        table
                .threads()
                .map(missing, file -> Absence.lengthIfPresent(table.io(), file.path()).isPresent())
                .contains(true)
            || new FileProbe(table, plan.state())
                .check(content).stream().anyMatch(state -> !state.isDamage());
    if (cameBack) {
      inspection = new Inspection(table, arguments.deep());
      throw new CommitFailedException("A lost file of %s has come back", table.name());
    }
  }

  /** A rival's expiry or erasure may have meant to be rid of a file that was just put back. */
  private void removeNeedless() {
    TableMetadata now = table.refresh();
    if (expectedSnapshots.stream().anyMatch(id -> now.snapshot(id) == null)) {
      Ownership ownership = Ownership.of(now);
      List<TableFile> files =
          putBack.values().stream()
              .filter(
                  file -> file.ifTaken() != CopyJob.IfTaken.OVERWRITE && ownership.owns(file.to()))
              .map(file -> new TableFile(TableFile.Kind.DATA, file.to(), file.size()))
              .toList();
      new Cleanup(table, "repair", false).delete(Reachability.of(table).from(now).unreached(files));
    }
  }

  /** What the caller of one repair asked for. */
  record RepairArguments(
      @Nullable TableName backup, boolean dropLost, boolean force, boolean dryRun, boolean deep) {}
}
