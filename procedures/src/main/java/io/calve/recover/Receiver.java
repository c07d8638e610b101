package io.calve.recover;

import io.calve.catalog.Catalogs;
import io.calve.catalog.ConfirmedCommit;
import io.calve.catalog.NewTable;
import io.calve.catalog.SchemasAndSpecs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.storage.ManifestIndex;
import io.calve.storage.ManifestLists;
import io.calve.transfer.NewFilePaths;
import io.calve.transfer.TransferSide;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** The table that a state is put into: one that exists, or one that the commit creates. */
public final class Receiver {
  private final Catalogs catalogs;
  private final TableName name;
  private final TransferSide side;
  private final @Nullable TableHandle existing;
  private final @Nullable NewTable staged;
  private final InterruptedCalls earlier;

  private Receiver(
      Catalogs catalogs,
      TableName name,
      TransferSide side,
      @Nullable TableHandle existing,
      @Nullable NewTable staged,
      InterruptedCalls earlier) {
    this.catalogs = catalogs;
    this.name = name;
    this.side = side;
    this.existing = existing;
    this.staged = staged;
    this.earlier = earlier;
  }

  /** The location, if one is given, must be the one that the table has. */
  public static Receiver existing(
      TableHandle table, @Nullable String location, List<String> notes) {
    TransferSide side = TransferSide.of(table);
    String present = side.metadata().location();
    if (location != null && !Location.of(location).mayEqual(Location.of(present))) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "location cannot be '%s': %s exists, at %s. Leave location out, or choose another name.",
          location, table.name(), present);
    }
    return new Receiver(
        table.catalogs(),
        table.name(),
        side,
        table,
        null,
        new InterruptedCalls(table.catalogs(), table.name(), side, notes));
  }

  /**
   * Stages a table, which changes nothing. It takes over the UUID of one that an interrupted call
   * was creating, and so the files that are already copied.
   */
  public static Receiver staged(
      Catalogs catalogs,
      TableName name,
      @Nullable String location,
      SchemasAndSpecs layout,
      Map<String, String> properties,
      List<String> notes) {
    if (location == null) {
      name.requireOwnFolder();
    }
    NewTable table =
        new NewTable(catalogs.iceberg(name.catalog()), name, location, layout, properties);
    TransferSide side =
        new TransferSide(table.empty(), table.staged().io(), table.staged()::serializableIo);
    InterruptedCalls earlier = new InterruptedCalls(catalogs, name, side, notes);
    TableMetadata.Builder empty = TableMetadata.buildFrom(side.metadata()).discardChanges();
    earlier.uuidNeverCommitted().ifPresent(empty::assignUUID);
    return new Receiver(catalogs, name, side.at(empty.build()), null, table, earlier);
  }

  public TableName name() {
    return name;
  }

  /** Its state before the commit. */
  public TableMetadata metadata() {
    return side.metadata();
  }

  public TransferSide side() {
    return side;
  }

  public boolean isNew() {
    return existing == null;
  }

  /** The live manifests of one of its snapshots; empty if its list is lost. */
  public Optional<List<ManifestFile>> manifestsOf(@Nullable Snapshot state) {
    if (state == null) {
      return Optional.of(List.of());
    }
    FileIO io = side.io();
    try {
      return Optional.of(ManifestLists.live(io, state));
    } catch (RuntimeException failure) {
      if (Absence.caused(failure) || isDamaged(io, state)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  private static boolean isDamaged(FileIO io, Snapshot state) {
    try {
      ManifestIndex.manifests(io, state, manifest -> {});
      return false;
    } catch (UncheckedIOException e) {
      return ManifestIndex.isDamaged(e);
    }
  }

  InterruptedCalls earlier() {
    return earlier;
  }

  /** Whether a commit fails after any other commit at all. */
  boolean noticesEveryRival() {
    return existing == null || existing.swapsWholeMetadata();
  }

  /** One attempt, settled as {@link ConfirmedCommit#run} says. */
  void commit(TableMetadata updated, NewFilePaths paths, Predicate<TableMetadata> showsCommit) {
    if (existing == null) {
      NewTable table = Objects.requireNonNull(staged);
      new ConfirmedCommit(catalogs, name, null, showsCommit)
          .run(() -> table.commit(updated, paths.firstMetadataFile()));
      return;
    }
    // The copying may have taken hours, and a REST catalog would not notice an expiry or a hold.
    if (!noticesEveryRival()
        && !existing.refresh().metadataFileLocation().equals(metadata().metadataFileLocation())) {
      throw new CommitFailedException("%s changed during the call", name);
    }
    existing.commitConfirmed(metadata(), updated, showsCommit);
  }

  /** The table after the commit; empty if a rival has dropped or renamed it already. */
  Optional<TableHandle> reload() {
    return catalogs
        .find(name)
        .filter(now -> Objects.equals(now.metadata().uuid(), metadata().uuid()));
  }
}
