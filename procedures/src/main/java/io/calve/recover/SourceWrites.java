package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.Failures;
import io.calve.ownership.Family;
import io.calve.records.BackupRecord;
import io.calve.records.CarriedProperties;
import io.calve.records.CopyMark.SourcePin;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import io.calve.transaction.Pins;
import io.calve.transaction.TableTransaction;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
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
    this.notes = Collections.synchronizedList(notes);
  }

  /** Lets the source know the backup, so that erase_rows finds it. */
  void record() {
    String json = record.toJson();
    if (json.equals(source.metadata().properties().get(record.property()))) {
      return;
    }
    attempt(
        source.name(),
        () -> change(source, builder -> builder.setProperties(Map.of(record.property(), json))),
        "does not know this backup, so erase_rows on it will not reach the backup");
    List<BackupRecord> others =
        BackupRecord.all(source.metadata()).stream()
            .filter(other -> !other.backup().equals(record.backup()))
            .toList();
    source
        .threads()
        .forEach(
            others,
            other ->
                attempt(
                    other.backup(),
                    () -> tell(other),
                    "learns of this backup only when it is next backed up to"));
  }

  /** A table that is restored from another of its backups must know this one too. */
  private void tell(BackupRecord other) {
    Family.backupIn(source, other)
        .filter(backup -> Family.isBackupOf(backup, source))
        .ifPresent(
            backup ->
                change(
                    backup,
                    builder -> builder.setProperties(CarriedProperties.storedInBackup(record))));
  }

  /** Takes back the record of a backup that was never created, and of which nothing remains. */
  void forget() {
    if (source.metadata().properties().containsKey(record.property())) {
      change(source, builder -> builder.removeProperties(Set.of(record.property())));
    }
  }

  /**
   * Removes the records of earlier tables in the backup's place that have left no file there, and
   * the pins of calls that began one of its name elsewhere.
   */
  void forgetPredecessors(Predicate<String> hasFiles) {
    Predicate<Pin> isStale =
        pin ->
            BackupRecord.all(source.metadata()).stream()
                .anyMatch(
                    other ->
                        other.backup().equals(record.backup())
                            && !other.location().equals(record.location())
                            && pin.isFor(other.backupUuid()));
    if (Pin.all(source.metadata()).stream().anyMatch(isStale)) {
      Pins.release(source, isStale);
    }
    Set<String> gone =
        BackupRecord.all(source.metadata()).stream()
            .filter(other -> other.backup().equals(record.backup()) && !other.equals(record))
            .filter(other -> other.location().equals(record.location()))
            .filter(other -> !hasFiles.test(other.backupUuid()))
            .map(BackupRecord::property)
            .collect(Collectors.toSet());
    if (!gone.isEmpty()) {
      change(source, builder -> builder.removeProperties(gone));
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
            null,
            null);
    attempt(
        source.name(),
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

  private static void change(TableHandle table, Consumer<TableMetadata.Builder> change) {
    TableTransaction.update(
        table, "record a backup in " + table.name(), (base, builder) -> change.accept(builder));
  }

  private void attempt(TableName table, Runnable write, String consequence) {
    try {
      write.run();
    } catch (CommitFailedException e) {
      throw e;
    } catch (RuntimeException e) {
      Failures.rethrowIfCancelled(e);
      notes.add(
          "%s could not be written to (%s). It %s."
              .formatted(
                  table, Failures.describe(e.getCause() == null ? e : e.getCause()), consequence));
    }
  }
}
