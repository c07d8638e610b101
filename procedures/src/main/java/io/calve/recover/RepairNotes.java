package io.calve.recover;

import io.calve.catalog.Catalogs;
import io.calve.ledger.Ledger;
import io.calve.ownership.Family;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.recover.DamageSurvey.Damage;
import io.calve.recover.VerifyTable.FileKind;
import io.calve.retention.Hold;
import io.calve.text.Sizes;
import io.calve.transfer.CopyJob;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.Snapshot;

/** Says what a repair gives up, what it leaves, and whom else that touches. */
final class RepairNotes {
  private RepairNotes() {}

  /**
   * @param after the damage that putting files back leaves, in all snapshots
   */
  static List<String> of(Catalogs catalogs, RepairPlan plan, Damage after, Optional<Hold> hold) {
    List<String> notes = new ArrayList<>();
    // The commits of a branch all lose what its head does.
    List<HeadWriter.HeadPlan> named =
        plan.heads().stream().filter(head -> !head.refs().isEmpty()).toList();
    plan.heads().stream()
        .filter(
            head ->
                !head.refs().isEmpty()
                    || named.stream()
                        .noneMatch(other -> other.losses().files().equals(head.losses().files())))
        .forEach(head -> notes.addAll(ofHead(head)));
    boolean removes = hold.isEmpty() && !plan.removed().isEmpty();
    if (removes) {
      notes.add(
          "These snapshots cannot be read or get a replacement, and are removed: %s. No file is deleted, so %s still describes the table as it was. Later, expire_by_policy with remove_orphans frees what only they needed."
              .formatted(
                  Sizes.some(new TreeSet<>(plan.removed())), plan.state().metadataFileLocation()));
    } else if (hold.isPresent() && !plan.removed().isEmpty()) {
      notes.add(
          "The table is under %s, so %s that cannot be read stay."
              .formatted(hold.get().describe(), Sizes.count(plan.removed().size(), "snapshot")));
    }
    if (hold.isEmpty() && !plan.left().filesOf(FileKind.STATISTICS).isEmpty()) {
      notes.add(
          "Lost statistics are dropped. compute_table_stats and compute_partition_stats make new"
              + " ones.");
    }
    if (!plan.doubtful().isEmpty()) {
      notes.add(
          "Left alone, because they can be read though they differ from what the table records: %s. Check their rows; rewrite_data_files, rewrite_position_delete_files and rewrite_manifests record them anew."
              .formatted(Sizes.some(plan.doubtful())));
    }
    if (!plan.replacements().unusable().isEmpty()) {
      notes.add(
          "Not used, because they are damaged too or hold other rows: the backup's files "
              + Sizes.some(plan.replacements().unusable())
              + ".");
    }
    notes.addAll(ofPins(catalogs, plan, after));
    notes.addAll(ofOthers(plan));
    plan.found().notes().forEach(note -> notes.add("Not mended: " + note));
    return notes;
  }

  private static List<String> ofHead(HeadWriter.HeadPlan head) {
    List<String> notes = new ArrayList<>();
    String refs =
        head.refs().isEmpty()
            ? "The unpublished snapshot " + head.head().snapshotId()
            : String.join(", ", head.refs());
    Losses losses = head.losses();
    Snapshot base = head.base();
    if (!head.head().equals(base)) {
      notes.add(
          "The manifest list of %s is lost, so it goes back to %s."
              .formatted(refs, base == null ? "an empty table" : "snapshot " + base.snapshotId()));
    }
    if (!losses.files().isEmpty()) {
      List<String> files =
          losses.files().entrySet().stream()
              .map(
                  file ->
                      file.getKey()
                          + (file.getValue() == 0
                              ? ""
                              : " (" + Sizes.count(file.getValue(), "row") + ")"))
              .toList();
      notes.add(
          "%s %s up %s, with %s."
              .formatted(
                  refs,
                  head.refs().size() > 1 ? "give" : "gives",
                  losses.describeRows(),
                  Sizes.some(files)));
    }
    if (!losses.returning().isEmpty()) {
      notes.add(
          "Deleted rows come back in %s, which loses %s."
              .formatted(refs, Sizes.some(losses.returning())));
    }
    return notes;
  }

  private static List<String> ofPins(Catalogs catalogs, RepairPlan plan, Damage after) {
    List<String> notes = new ArrayList<>();
    List<Pin> mended = new ArrayList<>(plan.found().sharedWith());
    mended.removeAll(Family.withOwnFiles(catalogs, mended));
    List<Pin> left = ListUtils.retainAll(after.sharedWith(), mended);
    mended.removeAll(left);
    if (!mended.isEmpty()) {
      notes.add(
          "These copies shared the damage, and are mended too: " + Pin.copyLabels(mended) + ".");
    }
    if (!left.isEmpty()) {
      notes.add(
          "These copies, and any copies of them, share the damage and are not mended: %s. Repair, refresh or drop each."
              .formatted(Pin.copyLabels(left)));
    }
    List<Pin> keeping =
        Pin.all(plan.state()).stream()
            .filter(pin -> after.snapshots().contains(pin.taggedSnapshotId()))
            .toList();
    if (!keeping.isEmpty()) {
      notes.add(
          "A damaged snapshot stays, and verify_table reports it, while it protects the other files of %s. Call again once each is refreshed, detached or dropped."
              .formatted(Pin.copyLabels(keeping)));
    }
    return notes;
  }

  private static List<String> ofOthers(RepairPlan plan) {
    List<String> notes = new ArrayList<>();
    List<String> outside =
        plan.replacements().putBacks().stream()
            .map(CopyJob.Copy::to)
            .filter(path -> !plan.ownership().owns(path))
            .toList();
    if (!outside.isEmpty()) {
      notes.add("Put back outside the table's own folders: " + Sizes.some(outside) + ".");
    }
    if (plan.losses().rows() > 0 && plan.state().properties().containsKey(Ledger.PROPERTY)) {
      notes.add(
          "register_files still counts what is given up as loaded. To load such a file again, pass it"
              + " alone with force => true.");
    }
    if (plan.losses().rows() > 0 && CopyMark.of(plan.state()).isPresent()) {
      notes.add("The table is a copy: it cannot be published afterwards, until it is refreshed.");
    }
    return notes;
  }
}
