package io.calve.cleanup;

import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.records.Journal;
import io.calve.storage.Absence;
import io.calve.transaction.TableTransaction;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;

/**
 * Notices a tag or branch that an expiry's commit destroyed. A REST catalog applies the commit to
 * whatever the table has become, and silently drops a new ref on a snapshot that is removed. The
 * only trace is in the metadata file from just before.
 */
final class LostRefs {
  private LostRefs() {}

  /**
   * Refuses while a ref that the journal's commit destroyed is still absent.
   *
   * @param record whether to store a new finding, so that it outlives the metadata log
   */
  static void check(
      TableHandle table, String verb, TableMetadata state, Journal journal, boolean record) {
    if (table.swapsWholeMetadata() && journal.lostRefs().isEmpty()) {
      return;
    }
    Journal found = journal.lostRefs().isEmpty() ? search(table, state, journal) : journal;
    List<String> absent = found.lostRefs().stream().filter(ref -> state.ref(ref) == null).toList();
    if (absent.isEmpty()) {
      return;
    }
    CalveException refusal =
        ErrorCode.REF_LOST.exception(
            "Cannot %s %s: the ref %s was created while an expiry was committing, on a snapshot"
                + " that expired, and the catalog dropped it. No file was deleted. To get it back,"
                + " register the metadata file %s as a table. To accept the loss, create a ref of"
                + " that name on another snapshot, or unset the table property %s, which leaves the"
                + " files as orphans.",
            verb, table.name(), String.join(", ", absent), found.base(), journal.property());
    if (record && journal.lostRefs().isEmpty()) {
      try {
        Map<String, String> finding = Map.of(found.property(), found.propertyValue());
        TableTransaction.update(
            table, verb + " " + table.name(), (base, builder) -> builder.setProperties(finding));
      } catch (RuntimeException e) {
        refusal.addSuppressed(e);
      }
    }
    throw refusal;
  }

  private static Journal search(TableHandle table, TableMetadata state, Journal journal) {
    List<String> log = state.previousFiles().stream().map(entry -> entry.file()).toList();
    TableMetadata before = null;
    TableMetadata after = state;
    for (String file : log.subList(log.indexOf(journal.base()) + 1, log.size())) {
      Optional<TableMetadata> version =
          Absence.ifPresent(() -> TableMetadataParser.read(table.io(), file));
      if (version.isPresent() && journal.isNamedBy(version.get())) {
        after = version.get();
        break;
      }
      before = version.orElse(before);
    }
    if (before == null) {
      return journal;
    }
    TableMetadata expired = after;
    List<String> lost =
        before.refs().keySet().stream()
            .filter(ref -> expired.ref(ref) == null && !journal.removedRefs().contains(ref))
            .sorted()
            .toList();
    return journal.withLost(lost, before.metadataFileLocation());
  }
}
