package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.format.names.NameReview;
import io.calve.ownership.Dependents;
import io.calve.ownership.Family;
import io.calve.ownership.Ownership;
import io.calve.records.BackupRecord;
import io.calve.records.Pin;
import io.calve.recover.DamageSurvey.Damage;
import io.calve.recover.VerifyTable.FileKind;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.TableMetadata;

/** What a verification tells besides its findings: whom else they touch, and what to do next. */
final class VerifyNotes {
  private VerifyNotes() {}

  static List<String> of(TableHandle table, Inspection inspection, Damage damage) {
    TableMetadata state = damage.state();
    List<String> notes = new ArrayList<>(damage.notes());
    if (damage.filesCount() > damage.files().size()) {
      notes.add(
          "Only the first %s are named.".formatted(Sizes.count(damage.files().size(), "problem")));
    }
    if (!damage.filesOf(FileKind.MANIFEST, FileKind.MANIFEST_LIST).isEmpty()) {
      notes.add("Files that only a lost manifest or manifest list names could not be checked.");
    }
    if (inspection.undecodedCount() > 0) {
      notes.add(
          "%s had the recorded size but could not be decoded here, being encrypted, too large, or of a codec or a type that this Spark lacks."
              .formatted(Sizes.files(inspection.undecodedCount())));
    }
    if (inspection.needsLender()) {
      notes.add(
          "The copy's own credentials cannot read the files that it shares, so queries on it fail."
              + " Call detach_snapshot_table, or refresh it with copy_files => true.");
    }
    List<Pin> unharmed = Family.withOwnFiles(table.catalogs(), damage.sharedWith());
    List<Pin> sharing = ListUtils.removeAll(damage.sharedWith(), unharmed);
    if (!unharmed.isEmpty()) {
      notes.add(
          "These copies have files of their own, and repair_table takes one as its backup: "
              + Pin.copyLabels(unharmed)
              + ".");
    }
    if (!sharing.isEmpty()) {
      notes.add(
          "These copies, and any copies of them, share the damage: "
              + Pin.copyLabels(sharing)
              + ".");
    }
    if (damage.filesOf(FileKind.RECORD).isEmpty()) {
      notes.addAll(Dependents.warnings(state));
      inherited(damage).ifPresent(notes::add);
      if (damage.isNone()) {
        notes.addAll(NameReview.notes(state, table.io()));
      } else {
        notes.add("Call repair_table to mend it." + backups(state));
      }
    }
    return notes;
  }

  /** A sentence on the backups that the table has a record of, after a space; or nothing. */
  static String backups(TableMetadata state) {
    try {
      String names =
          BackupRecord.all(state).stream()
              .map(record -> "backup => '" + record.backup() + "'")
              .collect(Collectors.joining(" or "));
      return names.isEmpty() ? "" : " The table was backed up: pass " + names + ".";
    } catch (CalveException reportedAsDamage) {
      return "";
    }
  }

  private static Optional<String> inherited(Damage damage) {
    Ownership ownership = Ownership.of(damage.state());
    long count =
        damage.filesOf(FileKind.DATA, FileKind.DELETES).stream()
            .filter(file -> ownership.isInherited(file.path()))
            .count();
    return Optional.of(
            "The table is a copy, and shares %s of these with its source. Putting them back mends both."
                .formatted(count))
        .filter(note -> count > 0);
  }
}
