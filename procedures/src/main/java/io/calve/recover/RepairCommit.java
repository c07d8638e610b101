package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.ingest.UncommittedFiles;
import io.calve.recover.DamagedFile.Kind;
import io.calve.transfer.NewSnapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.io.FileIO;

/** The one commit of a repair: new snapshots for the refs, and the unreadable ones removed. */
final class RepairCommit {
  private RepairCommit() {}

  /**
   * Throws CommitFailedException if the table has changed.
   *
   * @param removes false under a hold, which keeps even what cannot be read
   */
  static void run(TableHandle table, RepairPlan plan, FileIO backupIo, boolean removes) {
    TableMetadata base = plan.state();
    HeadWriter writer = new HeadWriter(table, base, backupIo);
    try {
      TableMetadata.Builder builder = table.assertingRefs(base);
      List<Long> added = new ArrayList<>();
      for (HeadPlan head : plan.heads()) {
        Snapshot snapshot = writer.write(head);
        added.add(snapshot.snapshotId());
        builder.addSnapshot(snapshot);
        for (String ref : head.refs()) {
          builder.setRef(ref, NewSnapshot.moved(base.ref(ref), base, snapshot));
        }
      }
      if (removes) {
        remove(builder, plan);
      }
      // A REST catalog would apply the changes to a table that has got a hold or a pin since.
      if (!Objects.equals(table.refresh().metadataFileLocation(), base.metadataFileLocation())) {
        throw new CommitFailedException("%s changed while it was being repaired", table.name());
      }
      table.commitConfirmed(
          base,
          builder.build(),
          now -> added.isEmpty() ? showsRemoval(now, plan) : now.snapshot(added.get(0)) != null);
    } catch (CommitStateUnknownException e) {
      throw e;
    } catch (RuntimeException e) {
      UncommittedFiles.delete(table.io(), writer.files());
      throw e;
    }
  }

  private static void remove(TableMetadata.Builder builder, RepairPlan plan) {
    TableMetadata base = plan.state();
    Set<String> lost = lostStatistics(plan);
    base.statisticsFiles().stream()
        .filter(file -> lost.contains(file.path()))
        .forEach(file -> builder.removeStatistics(file.snapshotId()));
    base.partitionStatisticsFiles().stream()
        .filter(file -> lost.contains(file.path()))
        .forEach(file -> builder.removePartitionStatistics(file.snapshotId()));
    if (!plan.removed().isEmpty()) {
      // The ledger's tag may go with its snapshot: the next load sets it again.
      builder.removeSnapshots(plan.removed()).setProperties(plan.ownership().findings());
    }
  }

  static Set<String> lostStatistics(RepairPlan plan) {
    return plan.left().filesOf(Kind.STATISTICS).stream()
        .map(DamagedFile::path)
        .collect(Collectors.toSet());
  }

  private static boolean showsRemoval(TableMetadata now, RepairPlan plan) {
    Set<String> lost = lostStatistics(plan);
    return plan.removed().stream().allMatch(id -> now.snapshot(id) == null)
        && now.statisticsFiles().stream().noneMatch(file -> lost.contains(file.path()))
        && now.partitionStatisticsFiles().stream().noneMatch(file -> lost.contains(file.path()));
  }
}
