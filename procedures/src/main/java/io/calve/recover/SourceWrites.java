package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.Failures;
import io.calve.ownership.BackupRecord;
import io.calve.ownership.PinRecord;
import io.calve.ownership.Pins;
import io.calve.ownership.SourcePin;
import io.calve.work.Threads;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;

/**
 * The two things that a backup writes to its source: a record of the backup, and a pin for as long
 * as it copies. A source that cannot be written to is backed up all the same, with a note.
 */
final class SourceWrites {
  private final TableHandle source;
  private final BackupRecord record;
  private final List<String> notes;

  SourceWrites(TableHandle source, BackupRecord record, List<String> notes) {
    this.source = source;
    this.record = record;
    this.notes = notes;
  }

  /** Lets the source know the backup, so that erase_rows finds it. */
  void record() {
    String json = record.toJson();
    if (json.equals(source.metadata().properties().get(record.property()))) {
      return;
    }
    attempt(
        () -> change(builder -> builder.setProperties(Map.of(record.property(), json))),
        "does not know this backup, so erase_rows on it will not reach the backup");
  }

  /** Takes back the record of a backup that was never created, and of which nothing remains. */
  void forget() {
    if (source.metadata().properties().containsKey(record.property())) {
      change(builder -> builder.removeProperties(Set.of(record.property())));
    }
  }

  /** Removes the records of earlier tables in the backup's place that have left no file there. */
  void forgetPredecessors(Predicate<String> hasFiles) {
    Set<String> gone =
        BackupRecord.all(source.metadata()).stream()
            .filter(other -> other.backup().equals(record.backup()) && !other.equals(record))
            .filter(other -> other.location().equals(record.location()))
            .filter(other -> !hasFiles.test(other.backupUuid()))
            .map(BackupRecord::property)
            .collect(Collectors.toSet());
    if (!gone.isEmpty()) {
      change(builder -> builder.removeProperties(gone));
    }
  }

  /** Keeps the snapshot from expiry. Throws CommitFailedException if it is too late for that. */
  void pin(SourcePin pin, long snapshotId, String metadataFolder) {
    PinRecord purpose =
        new PinRecord(
            record.backup(),
            record.backupUuid(),
            metadataFolder,
            snapshotId,
            Instant.now().truncatedTo(ChronoUnit.MILLIS),
            null);
    attempt(
        () -> {
          try {
            Pins.set(source, pin.name(), purpose);
          } catch (CalveException e) {
            if (source.refresh().snapshot(snapshotId) == null) {
              throw new CommitFailedException(e, "A rival expired snapshots of %s", source.name());
            }
            throw e;
          }
        },
        "was not pinned meanwhile, so its expiry could have failed this call");
  }

  private void change(UnaryOperator<TableMetadata.Builder> change) {
    source.retrying(
        "record the backups of " + source.name(),
        base -> {
          source.commit(base, change.apply(TableMetadata.buildFrom(base)).build());
          return base;
        });
  }

  private void attempt(Runnable write, String consequence) {
    try {
      write.run();
    } catch (CommitFailedException e) {
      throw e;
    } catch (RuntimeException e) {
      Threads.checkCancelled();
      notes.add(
          "%s could not be written to (%s). It %s."
              .formatted(
                  source.name(),
                  Failures.describe(e.getCause() == null ? e : e.getCause()),
                  consequence));
    }
  }
}
