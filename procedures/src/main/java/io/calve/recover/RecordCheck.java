package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.columns.SchemaHistory;
import io.calve.editor.ChangedEntries;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.format.names.NamesInFiles;
import io.calve.ledger.Ledger;
import io.calve.ownership.Family;
import io.calve.records.CallIntent;
import io.calve.records.Journal;
import io.calve.records.Pin;
import io.calve.records.RecordKind;
import io.calve.records.SparedFiles;
import io.calve.records.StreamPositions;
import io.calve.recover.DamagedFile.FileState;
import io.calve.recover.VerifyTable.FileKind;
import io.calve.storage.Absence;
import io.calve.storage.Manifests;
import io.calve.storage.TableStorage;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/** Reads each of Calve's records in a table, as the procedure that needs it would. */
final class RecordCheck {
  private final List<DamagedFile> damaged = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private long filesCount;

  RecordCheck(TableHandle table, TableMetadata state, boolean deep) {
    for (RecordKind kind : RecordKind.values()) {
      // A pin is checked together with its tag, and a journal with its file.
      if (kind != RecordKind.PIN && kind != RecordKind.JOURNAL) {
        kind.keysIn(state).forEach(key -> holds(key, () -> kind.check(state, key)));
      }
    }
    holds(NamesInFiles.PROPERTY, () -> NamesInFiles.of(state));
    Pin.all(state).stream().filter(pin -> !Family.isAnothers(table, pin)).forEach(this::checkPin);
    holds(
        Ledger.PROPERTY,
        () ->
            Ledger.checks(table.io(), state, deep)
                .forEach((path, read) -> checkFile(table, path, read)));
    holds(
        RecordKind.JOURNAL.key() + "*",
        () -> Journal.namedBy(state).forEach(journal -> checkJournal(table.io(), state, journal)));
    state
        .snapshots()
        .forEach(
            each ->
                holds(
                    "the summary of snapshot " + each.snapshotId(),
                    () -> StreamPositions.storedIn(each)));
    state
        .refs()
        .forEach(
            (name, ref) -> {
              if (ref.isTag()) {
                checkTag(table.io(), state, name, state.snapshot(ref.snapshotId()));
              }
            });
    TableStorage storage = table.storage();
    CallIntent.filesIn(storage, state.location())
        .forEach(
            file ->
                checkFile(
                    table,
                    file.path(),
                    () -> CallIntent.read(storage, file.path(), state.location())));
    SparedFiles.recordsOf(storage, state)
        .forEach(path -> checkFile(table, path, () -> SparedFiles.read(storage, path)));
  }

  List<DamagedFile> damaged() {
    return damaged;
  }

  List<String> notes() {
    return notes;
  }

  long filesCount() {
    return filesCount;
  }

  private void checkPin(Pin pin) {
    if (pin.tagLost()) {
      add(
          pin.name(),
          FileState.MISSING,
          "The tag of pin %s is gone or was moved, so nothing protects the files of %s. Create the tag again, or refresh or drop the copy."
              .formatted(pin.name(), pin.copyLabel()));
    } else if (pin.record() == null) {
      add(
          pin.name(),
          FileState.UNREADABLE,
          "The pin " + pin.name() + " has no valid record. " + pin.fault());
    }
  }

  /**
   * A tag is read under its own schema, which fails if a manifest has wider partition values than
   * that.
   */
  private void checkTag(FileIO io, TableMetadata state, String name, Snapshot snapshot) {
    Map<Integer, PartitionSpec> widest = SchemaHistory.specs(state);
    Map<Integer, PartitionSpec> own =
        SchemaHistory.specs(state, SchemaHistory.schemaOf(state, snapshot));
    own.values()
        .removeIf(
            spec ->
                Arrays.equals(
                    spec.javaClasses(),
                    Objects.requireNonNull(widest.get(spec.specId())).javaClasses()));
    for (ManifestFile manifest :
        own.isEmpty()
            ? List.<ManifestFile>of()
            : Manifests.liveIfWhole(io, snapshot).orElse(List.of())) {
      PartitionSpec spec = own.get(manifest.partitionSpecId());
      if (spec != null
          && new MetadataIndex(io, Threads.DEFAULT)
              .entries(manifest, own, any -> true).stream()
                  .anyMatch(file -> ChangedEntries.isWiderThan(spec, file))) {
        add(
            name,
            FileState.UNREADABLE,
            "The tag %s cannot be read: its manifest %s has partition values of a wider type than its schema. A branch on snapshot %d reads the same rows."
                .formatted(name, manifest.path(), snapshot.snapshotId()));
        return;
      }
    }
  }

  private void checkFile(TableHandle table, String path, Runnable read) {
    filesCount++;
    refusalOf(read)
        .ifPresent(
            refusal -> {
              boolean missing = Absence.lengthIfPresent(table.io(), path).isEmpty();
              add(path, missing ? FileState.MISSING : FileState.UNREADABLE, refusal);
            });
  }

  /** A journal that is finished no longer exists. */
  private void checkJournal(FileIO io, TableMetadata state, Journal journal) {
    String path = journal.path(state);
    journal.read(
        io,
        state,
        files -> filesCount++,
        note -> {
          // The note does not say whether storage or the content failed, and this read does.
          try (InputStream in = io.newInputFile(path).newStream()) {
            in.transferTo(OutputStream.nullOutputStream());
          } catch (ChecksumException damage) {
            notes.add(Failures.describe(damage));
          } catch (IOException | RuntimeException e) {
            throw FileProbe.couldNotLook(path, e);
          }
          AtomicBoolean whole = new AtomicBoolean(true);
          journal.read(io, state, files -> {}, again -> whole.set(false));
          filesCount++;
          if (!whole.get()) {
            add(path, FileState.UNREADABLE, note);
          }
        });
  }

  private void holds(String name, Runnable read) {
    refusalOf(read).ifPresent(refusal -> add(name, FileState.UNREADABLE, refusal));
  }

  /** A record of a newer version is not damaged, and fails the call. */
  private static Optional<String> refusalOf(Runnable read) {
    try {
      read.run();
      return Optional.empty();
    } catch (CalveException e) {
      if (ErrorCode.DAMAGED_RECORD.isCodeOf(e) || ErrorCode.LEDGER_LOST.isCodeOf(e)) {
        return Optional.of(String.valueOf(e.getMessage()));
      }
      throw e;
    }
  }

  private void add(String name, FileState state, String note) {
    damaged.add(DamagedFile.metadata(name, FileKind.RECORD, state, null, true));
    notes.add(note);
  }
}
