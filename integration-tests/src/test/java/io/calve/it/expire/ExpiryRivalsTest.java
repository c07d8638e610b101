package io.calve.it.expire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.expire.ExpireByPolicy.Result;
import io.calve.expire.ExpireByPolicy.Status;
import io.calve.it.support.Lake;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ExpiryRivalsTest {
  private Orders orders;
  private List<Long> ids;
  private Set<Path> reachable;

  @AfterEach
  void dismissRivals() {
    Faults.reset();
  }

  @Test
  void aPathThatIsAddedAgainDuringThePlanStays() {
    start(Faults.jdbc());
    DataFile first = orders.fileOf(0);
    Faults.afterThePlan(() -> orders.table().newAppend().appendFile(first).commit());

    Result result = orders.expiry().execute();

    assertThat(result.deletedDataFilesCount()).isEqualTo(1);
    assertThat(result.retainedSnapshotsCount()).isEqualTo(2);
    assertThat(orders.ids()).containsExactly("1", "3");
    assertThat(orders.leftovers()).isEmpty();
  }

  @Test
  void aTagThatIsCreatedDuringThePlanIsHonoured() {
    start(Faults.jdbc());
    Faults.afterThePlan(
        () -> orders.table().manageSnapshots().createTag("late", ids.get(0)).commit());

    assertThat(orders.expiry().execute().expiredSnapshotsCount()).isEqualTo(1);
    assertThat(Orders.read(orders.table(), ids.get(0))).containsExactly("1|0");
    assertThat(orders.leftovers()).isEmpty();
  }

  @Test
  void aHoldThatIsSetOnTheNamespaceDuringThePlanStopsTheCommit() {
    start(Faults.jdbc());
    Faults.afterThePlan(
        () -> orders.lake.sql("ALTER NAMESPACE ${ns} SET PROPERTIES ('retention.hold' = 'x')"));

    assertThat(orders.expiry().execute().status()).isEqualTo(Status.HELD);
    assertThat(orders.snapshotIds()).isEqualTo(ids);
    assertThat(orders.leftovers()).isEmpty();
  }

  @Test
  void twoExpiriesCountEachSnapshotOnceAndLeaveNothing() {
    start(Faults.jdbc());
    Faults.afterThePlan(
        () -> assertThat(orders.expiry().execute().expiredSnapshotsCount()).isEqualTo(2));

    assertThat(orders.expiry().execute().status()).isEqualTo(Status.UNCHANGED);
    assertThat(orders.ids()).containsExactly("3");
    assertThat(orders.leftovers()).isEmpty();
  }

  @Test
  void onRestARollbackFailsTheCommitAndIsPlannedFor() {
    start(Faults.rest());
    Faults.justBeforeTheCommit(
        () -> orders.table().manageSnapshots().rollbackTo(ids.get(0)).commit());

    assertThat(orders.expiry().execute().expiredSnapshotsCount()).isEqualTo(1);
    assertThat(orders.ids()).containsExactly("1");
    assertThat(orders.leftovers()).isEmpty();
  }

  @Test
  void onRestALostTagStopsEveryDeleteUntilItIsRepaired() {
    start(Faults.rest());
    Faults.justBeforeTheCommit(
        () -> orders.table().manageSnapshots().createTag("late", ids.get(0)).commit());

    assertThatThrownBy(() -> orders.expiry().execute())
        .hasMessageContainingAll("CALVE_REF_LOST", "late");
    orders.table().updateProperties().set("write.metadata.previous-versions-max", "1").commit();
    assertThatThrownBy(() -> orders.expiry().force(true).removeOrphans(true).execute())
        .hasMessageContaining("CALVE_REF_LOST");
    assertThat(orders.files().keySet()).containsAll(reachable);

    orders.table().manageSnapshots().createTag("late", ids.get(2)).commit();
    assertThat(orders.expiry().execute().deletedDataFilesCount()).isEqualTo(2);
    assertThat(orders.leftovers()).isEmpty();
  }

  @Test
  void onRestALateTagOnARetainedSnapshotIsNoLoss() {
    start(Faults.rest());
    Faults.justBeforeTheCommit(
        () -> orders.table().manageSnapshots().createTag("late", ids.get(2)).commit());

    assertThat(orders.expiry().execute().deletedDataFilesCount()).isEqualTo(2);
    assertThat(orders.table().refs()).containsKey("late");
  }

  @Test
  void onRestALateHoldKeepsTheFiles() {
    start(Faults.rest());
    Faults.justBeforeTheCommit(
        () -> orders.table().updateProperties().set("retention.hold", "x").commit());

    assertThatThrownBy(() -> orders.expiry().execute())
        .hasMessageContaining("CALVE_HELD_DURING_EXPIRY");
    assertThat(orders.expiry().execute().status()).isEqualTo(Status.HELD);
    assertThat(orders.files().keySet()).containsAll(reachable);
  }

  private void start(Lake lake) {
    orders = Orders.create(lake, "t").versions(30, 20, 10);
    ids = orders.snapshotIds();
    reachable = Orders.reachable(orders.table());
  }
}
