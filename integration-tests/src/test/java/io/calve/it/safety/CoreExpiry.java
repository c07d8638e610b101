package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * {@code Table.expireSnapshots()}, as Flink and Amoro call it. Where all snapshots are main's
 * ancestors, it deletes the path of each expired DELETED entry without asking who else reads it.
 */
final class CoreExpiry {
  private CoreExpiry() {}

  static boolean isAllowed(TableMetadata table) {
    return table.propertyAsBoolean(TableProperties.GC_ENABLED, true);
  }

  /** Expires the table as it is, and as it will be once its history is linear and has gone on. */
  static void check(TableChange change) {
    TableMetadata table = change.after();
    if (!isAllowed(table) || table.currentSnapshot() == null) {
      return;
    }
    ScratchTable now = new ScratchTable(table);
    expire(now, 1);
    for (Snapshot retained : now.current().snapshots()) {
      assertKept(now, change.read(retained.snapshotId()).files().keySet());
    }

    TableMetadata.Builder onlyMain = TableMetadata.buildFrom(table);
    table.refs().keySet().stream()
        .filter(ref -> !ref.equals(SnapshotRef.MAIN_BRANCH))
        .forEach(onlyMain::removeRef);
    ScratchTable later = new ScratchTable(onlyMain.discardChanges().build());
    // An expiry that removes a snapshot off main goes by reachability, so those go first.
    expire(later, Integer.MAX_VALUE);
    // An append with no files lists the same files as any other, and costs less.
    Writer.commit(later.table().newAppend());
    Set<Path> needed = change.world().reader().read(later).files().keySet();
    expire(later, 1);
    assertKept(later, needed);
  }

  private static void expire(ScratchTable scratch, int retainLast) {
    Writer.expiry(scratch.table(), retainLast).commit();
  }

  private static void assertKept(ScratchTable scratch, Set<Path> needed) {
    assertThat(needed.stream().filter(scratch.deleted()::contains))
        .as("the files that it deletes and a retained snapshot reads")
        .isEmpty();
  }
}
