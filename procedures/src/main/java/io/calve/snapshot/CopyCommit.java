package io.calve.snapshot;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.cleanup.CopyDrop;
import io.calve.editor.SnapshotEditor;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ledger.Ledger;
import io.calve.ownership.Borrowing;
import io.calve.ownership.ManagedCatalogs;
import io.calve.records.BorrowedFolders;
import io.calve.records.CopyMark;
import io.calve.records.CopyMark.SourcePin;
import io.calve.records.Mask;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import io.calve.records.RecordKind;
import io.calve.snapshot.CopyCall.SnapshotArguments;
import io.calve.snapshot.SnapshotTableAction.Result;
import io.calve.transaction.NewFilePaths;
import io.calve.transaction.Pins;
import io.calve.transaction.TableTransaction;
import io.calve.transfer.FolderSeparation;
import io.calve.work.Threads;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Makes one copy: stores its intent, pins the source while it writes the copy's files, commits,
 * checks the pin, and last removes what an earlier copy or an interrupted call has left. The time
 * goes in round trips, so steps that do not depend on each other run side by side.
 */
final class CopyCommit {
  private final SnapshotArguments request;
  private final Catalogs catalogs;
  private final CopySource source;
  private final CopyDestination destination;
  private final Instant createdAt;
  private final List<String> notes;
  private final TableTransaction transaction;
  private final NewFilePaths paths;
  private final SnapshotEditor editor;
  private final Threads threads;
  private final @Nullable Instant expiresAt;
  private final Optional<PinOfCall> pinning;

  CopyCommit(
      SnapshotArguments request,
      CopySource source,
      CopyDestination destination,
      Instant createdAt,
      List<String> notes) {
    this.request = request;
    this.catalogs = request.catalogs();
    this.source = source;
    this.destination = destination;
    this.createdAt = createdAt;
    this.notes = Collections.synchronizedList(notes);
    this.transaction = destination.transaction();
    this.paths = transaction.writingAs(destination.empty());
    this.editor = new SnapshotEditor(destination.empty(), paths);
    this.threads = paths.storage().threads();
    this.expiresAt = request.expiresIn() == null ? null : createdAt.plus(request.expiresIn());
    this.pinning = source.pinnable().filter(table -> request.pin()).map(this::pinning);
  }

  Result run() {
    FolderSeparation folders =
        new FolderSeparation(request.table(), request.source(), destination.empty());
    folders.checkApart(source.folders());
    // Listed before the commit: one that is stored after it may be that of a call that will win.
    threads.alongside(
        () -> transaction.findEarlierCalls(notes),
        () -> threads.both(() -> source.prepare(destination, notes), () -> checkContents(folders)));
    CopySource.Content content;
    try (transaction) {
      List<SourcePin> pins = new ArrayList<>(pins());
      destination.replaced().flatMap(CopyMark::of).ifPresent(mark -> pins.addAll(mark.pins()));
      transaction.announce(pins, source.mayRewrite());
      if (source.mayRewrite()) {
        // A rewrite can take hours, and reads data files.
        pinning.ifPresent(PinOfCall::set);
      }
      editor.numberedFrom(transaction.base().lastSequenceNumber() + 1, 0);
      content = source.write(destination, editor, notes);
      TableMetadata copy = withProperties(destination.empty(), content);
      transaction.files().addAll(Ledger.files(copy));
      pinAndFill();
      TableMetadata.Builder commit = TableMetadata.buildFrom(copy);
      editor.addAsMain(commit);
      transaction.commit(commit.build());
    }
    if (destination.renamesOld()) {
      ReplaceByRename.swap(catalogs, request.table(), destination.empty(), notes);
    }
    finish();
    source
        .pinnable()
        .filter(table -> request.pin())
        .flatMap(ManagedCatalogs::pinNote)
        .ifPresent(notes::add);
    return new Result(
        request.table().toString(),
        source.snapshotId(),
        content.dataFiles(),
        content.deleteFiles(),
        content.sharedBytes(),
        pinning.map(pin -> pin.pin().name()).orElse(null),
        List.copyOf(notes));
  }

  /** A refresh in place stays in folders that were checked when the copy was made. */
  private void checkContents(FolderSeparation folders) {
    if (destination.isNew() || request.location() != null) {
      boolean hasFiles = folders.checkHoldNoSharedFile(paths.storage(), source::findFile);
      if (hasFiles && destination.isNew() && isMasked()) {
        notes.add(
            "The folder "
                + paths.location()
                + " already held files, as after a plain DROP TABLE. They are no part of the copy, and may have real values. Delete them before you share the folder.");
      }
    }
  }

  private boolean isMasked() {
    return !Mask.columnsOf(destination.empty()).isEmpty();
  }

  /**
   * Manifests never change, so they may be read before the pin stands: if their snapshot expires
   * meanwhile, the pin fails.
   */
  private void pinAndFill() {
    threads.alongside(
        editor::write,
        () ->
            threads.both(
                () -> pinning.ifPresent(PinOfCall::set), () -> source.copyManifests(paths)));
    // A refresh cannot be taken back afterwards.
    if (!destination.isNew()) {
      pinning.ifPresent(PinOfCall::look);
      pinning.ifPresent(PinOfCall::check);
    }
  }

  /** The copy exists by now, so only a lost pin still fails the call. */
  private void finish() {
    try {
      Optional<TableHandle> table =
          threads.alongside(this::loadIfOurs, () -> pinning.ifPresent(PinOfCall::look));
      if (table.isEmpty()) {
        notes.add("Another call has replaced, renamed or dropped the copy already.");
        return;
      }
      pinning.ifPresent(pin -> checkPin(pin, table.get()));
      if (destination.renamesOld()) {
        ReplaceByRename.recover(catalogs, request.table(), notes);
      }
      if (editor.isAllOfTheHistory(table.get().metadata())) {
        transaction.settle(table.get());
        if (isMasked() && destination.replaced().filter(this::wasMaskedAlike).isEmpty()) {
          // Their names have values.
          paths.storage().deleteEmptyFolders(NewFilePaths.dataFolderOf(destination.empty()));
        }
      } else {
        notes.add(
            "A rival's snapshot outlived the refresh, so the earlier files and pin stay. Call again.");
      }
    } catch (RuntimeException e) {
      if (ErrorCode.CANNOT_PIN.isCodeOf(e)) {
        throw e;
      }
      notes.add(
          "The copy is made, but its pin was not checked or the clean-up did not finish: "
              + Failures.describe(e)
              + ". Call again with if_exists => 'replace'.");
    }
  }

  private void checkPin(PinOfCall pin, TableHandle copy) {
    try {
      pin.check();
    } catch (CalveException e) {
      if (!ErrorCode.CANNOT_PIN.isCodeOf(e)) {
        throw e;
      }
      if (destination.isNew() && takeBack(copy, e)) {
        throw e;
      }
      throw ErrorCode.CANNOT_PIN.exception(
          e,
          "%s was committed, but it has lost its pin, and files that it reads may be gone. Call"
              + " again with if_exists => 'replace'. The cause: %s",
          request.table(),
          e.getMessage());
    }
  }

  private static boolean takeBack(TableHandle copy, RuntimeException failure) {
    try {
      CopyDrop.run(copy, false);
      return true;
    } catch (RuntimeException e) {
      failure.addSuppressed(e);
      return false;
    }
  }

  private boolean wasMaskedAlike(TableMetadata earlier) {
    return Mask.columnsOf(earlier).equals(Mask.columnsOf(destination.empty()));
  }

  private Optional<TableHandle> loadIfOurs() {
    return catalogs.find(request.table()).filter(table -> isOurs(table.metadata()));
  }

  private boolean isOurs(TableMetadata table) {
    return CopyMark.of(table).filter(mark -> mark.id().equals(paths.id())).isPresent();
  }

  private TableMetadata withProperties(TableMetadata empty, CopySource.Content content) {
    CopyMark mark =
        new CopyMark(
            empty.uuid(),
            paths.id(),
            FolderSeparation.ancestors(source.folders()),
            pins(),
            expiresAt,
            false,
            null,
            source.copiesFiles());
    Map<String, String> properties = new HashMap<>(content.properties());
    properties.put(RecordKind.COPY.key(), mark.toJson());
    source
        .pinnable()
        .filter(
            table -> !isMasked()) // It borrows nothing, and a folder's name may have a value in it.
        .ifPresent(
            table ->
                properties.putAll(
                    Borrowing.record(empty, BorrowedFolders.of(table.metadata()).folders())));
    return TableMetadata.buildFrom(empty).setProperties(properties).build();
  }

  private List<SourcePin> pins() {
    return pinning.stream().map(PinOfCall::pin).toList();
  }

  private PinOfCall pinning(TableHandle table) {
    return new PinOfCall(
        table,
        paths.id(),
        new PinRecord(
            request.table(),
            destination.empty().uuid(),
            paths.metadataFolder(),
            Objects.requireNonNull(source.snapshotId()),
            createdAt,
            expiresAt,
            null));
  }

  /** The pin of one call. */
  static final class PinOfCall {
    private final TableHandle source;
    private final SourcePin pin;
    private final PinRecord record;
    private @Nullable RuntimeException unreadable;

    PinOfCall(TableHandle source, String id, PinRecord record) {
      this.source = source;
      this.pin = new SourcePin(source.name(), source.uuid(), Pin.nameFor(id));
      this.record = record;
    }

    SourcePin pin() {
      return pin;
    }

    void set() {
      Pins.set(source, pin.name(), record);
    }

    /**
     * Asks for the source's present state, for {@link #check}. It changes nothing and never fails.
     */
    void look() {
      try {
        source.refresh();
        unreadable = null;
      } catch (RuntimeException e) {
        unreadable = e;
      }
    }

    /**
     * Checks that the pin stood at the last look, and sets it again if it can. A REST catalog lets
     * an expiry that was planned before the pin remove its snapshot all the same.
     */
    void check() {
      Pins.set(unreadable == null ? source : reload(unreadable), pin.name(), record);
    }

    private TableHandle reload(RuntimeException cause) {
      return source
          .catalogs()
          .find(source.name())
          .filter(table -> pin.sourceUuid().equals(table.metadata().uuid()))
          .orElseThrow(
              () ->
                  ErrorCode.CANNOT_PIN.exception(
                      cause,
                      "Cannot pin %s: it was dropped or renamed during the call. Name a table that"
                          + " exists.",
                      source.name()));
    }
  }
}
