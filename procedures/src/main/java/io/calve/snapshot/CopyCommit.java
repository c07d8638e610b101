package io.calve.snapshot;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.copy.CopyDrop;
import io.calve.copy.CopyError;
import io.calve.copy.CopyMark;
import io.calve.copy.Intent;
import io.calve.copy.Leftovers;
import io.calve.copy.Pin;
import io.calve.copy.PinRecord;
import io.calve.copy.SourcePin;
import io.calve.copy.StoredFiles;
import io.calve.error.CalveException;
import io.calve.error.Failures;
import io.calve.ledger.Ledger;
import io.calve.snapshot.SnapshotTableAction.Result;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;

/**
 * Makes one copy: stores its intent, pins the source, writes the copy's files, commits, checks the
 * pin, and last removes what an earlier copy or an interrupted call has left.
 */
final class CopyCommit {
  private final Request request;
  private final Catalogs catalogs;
  private final Source source;
  private final Destination destination;
  private final Instant createdAt;
  private final List<String> notes;
  private final Workspace workspace;
  private final Leftovers leftovers;
  private final Optional<TableMetadata> replaced;
  private final @Nullable Instant expiresAt;
  private final Optional<Pinning> pinning;
  private final long snapshotId = RootSnapshot.newId();

  CopyCommit(
      Request request,
      Source source,
      Destination destination,
      Instant createdAt,
      List<String> notes) {
    this.request = request;
    this.catalogs = request.catalogs();
    this.source = source;
    this.destination = destination;
    this.createdAt = createdAt;
    this.notes = notes;
    this.workspace =
        Workspace.in(destination.empty(), StoredFiles.of(catalogs.spark(), destination.io()));
    this.leftovers = new Leftovers(catalogs, workspace.storage(), notes);
    this.replaced = destination.replaced().map(TableHandle::metadata);
    this.expiresAt = request.expiresIn() == null ? null : createdAt.plus(request.expiresIn());
    this.pinning = source.pinnable().filter(table -> request.pin()).map(this::pinning);
  }

  /** The intents in a folder. A FileIO that cannot list must not stop a copy. */
  static List<Intent> intents(StoredFiles storage, String location, List<String> notes) {
    try {
      return Intent.list(storage, location, notes);
    } catch (RuntimeException e) {
      notes.add(
          "What an interrupted call may have left was not looked for: " + Failures.describe(e));
      return List.of();
    }
  }

  Result run() {
    TableMetadata empty = destination.empty();
    Folders folders = new Folders(request, source, empty);
    folders.checkApart();
    if (destination instanceof NewTable || request.location() != null) {
      folders.checkHoldNoSharedFile(workspace.storage());
    }
    // Listed before the commit: one that is stored after it may be that of a call that will win.
    List<Intent> intents = new ArrayList<>();
    Stream.concat(Stream.of(empty), replaced.stream())
        .map(TableMetadata::location)
        .distinct()
        .forEach(location -> intents.addAll(intents(workspace.storage(), location, notes)));
    Intent intent = intent();
    intents.add(intent);

    Source.Content content;
    TableMetadata copy = empty;
    try {
      intent.store(workspace.storage());
      pinning.ifPresent(Pinning::set);
      content = source.write(empty, workspace, snapshotId, notes);
      copy = withProperties(empty, content);
      copy = withSnapshot(copy, content);
      // A refresh cannot be taken back afterwards.
      pinning.filter(pin -> !(destination instanceof NewTable)).ifPresent(Pinning::check);
    } catch (Exception e) { // Spark throws its checked exception undeclared.
      leftovers.abandon(intent, Ledger.files(copy), e);
      throw e;
    }
    commit(intent, copy);
    finish(intents);
    return new Result(
        request.table().toString(),
        source.snapshotId(),
        content.dataFiles(),
        content.deleteFiles(),
        content.sharedBytes(),
        pinning.map(pin -> pin.pin().name()).orElse(null),
        List.copyOf(notes));
  }

  private void commit(Intent intent, TableMetadata copy) {
    try {
      destination.commit(copy, workspace, notes);
    } catch (RuntimeException e) {
      boolean landed;
      try {
        landed = loadIfOurs().isPresent();
      } catch (RuntimeException unknown) {
        throw new CommitStateUnknownException(e);
      }
      if (landed) {
        return;
      }
      if (!(e instanceof CommitStateUnknownException)) {
        leftovers.abandon(intent, Ledger.files(copy), e);
      }
      throw e;
    } finally {
      catalogs.invalidate(request.table());
    }
  }

  /** The copy exists by now, so only a lost pin still fails the call. */
  private void finish(List<Intent> intents) {
    try {
      Optional<TableHandle> table = loadIfOurs();
      if (table.isEmpty()) {
        notes.add("Another call has replaced, renamed or dropped the copy already.");
        return;
      }
      pinning.ifPresent(pin -> checkPin(pin, table.get()));
      if (destination instanceof Swap) {
        Swap.recover(catalogs, request.table(), notes);
      }
      if (RootSnapshot.isRootOfAll(table.get().metadata(), snapshotId)) {
        leftovers.settle(table.get(), intents);
      } else {
        notes.add(
            "A rival's snapshot outlived the refresh, so the earlier files and pin stay. Call again.");
      }
    } catch (RuntimeException e) {
      if (isLostPin(e)) {
        throw e;
      }
      notes.add(
          "The copy is made, but its pin was not checked or the clean-up did not finish: "
              + Failures.describe(e)
              + ". Call again with if_exists => 'replace'.");
    }
  }

  private void checkPin(Pinning pin, TableHandle copy) {
    try {
      pin.check();
    } catch (CalveException e) {
      if (!isLostPin(e)) {
        throw e;
      }
      if (destination instanceof NewTable && takeBack(copy, e)) {
        throw e;
      }
      throw CopyError.CANNOT_PIN.exception(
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

  private static boolean isLostPin(RuntimeException failure) {
    return failure instanceof CalveException coded
        && coded.code().equals(CopyError.CANNOT_PIN.code());
  }

  private Optional<TableHandle> loadIfOurs() {
    return catalogs
        .find(request.table())
        .filter(
            table ->
                CopyMark.of(table.metadata())
                    .filter(mark -> mark.id().equals(workspace.id()))
                    .isPresent());
  }

  private TableMetadata withProperties(TableMetadata empty, Source.Content content) {
    CopyMark mark =
        new CopyMark(
            empty.uuid(), workspace.id(), Folders.ancestors(source), pins(), expiresAt, false);
    Map<String, String> properties = new HashMap<>(content.properties());
    properties.put(CopyMark.PROPERTY, mark.toJson());
    return TableMetadata.buildFrom(empty).setProperties(properties).build();
  }

  private TableMetadata withSnapshot(TableMetadata copy, Source.Content content) {
    long after =
        Math.max(
            content.lastSequenceNumber(),
            replaced.map(TableMetadata::lastSequenceNumber).orElse(0L));
    return new RootSnapshot(
            snapshotId,
            createdAt,
            DataOperations.APPEND,
            content.summary(),
            content.manifests(),
            after,
            content.nextRowId())
        .addTo(copy, workspace);
  }

  private Intent intent() {
    List<SourcePin> pins = new ArrayList<>(pins());
    replaced.flatMap(CopyMark::of).ifPresent(mark -> pins.addAll(mark.pins()));
    return new Intent(
        workspace.id(),
        request.table(),
        destination.empty().uuid(),
        destination.empty().location(),
        workspace.metadataFolder(),
        source instanceof IcebergSource ? null : workspace.dataFolder(),
        replaced.map(TableMetadata::metadataFileLocation).orElse(null),
        pins);
  }

  private List<SourcePin> pins() {
    return pinning.stream().map(Pinning::pin).toList();
  }

  private Pinning pinning(TableHandle table) {
    return new Pinning(
        table,
        // The oldest tables of format 1 have no UUID.
        new SourcePin(
            table.name(),
            Objects.requireNonNullElse(table.metadata().uuid(), ""),
            Pin.nameFor(workspace.id())),
        new PinRecord(
            request.table(),
            destination.empty().uuid(),
            workspace.metadataFolder(),
            Objects.requireNonNull(source.snapshotId()),
            createdAt,
            expiresAt));
  }
}
