package io.calve.publish;

import io.calve.call.TableRunner;
import io.calve.catalog.Attempts;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableFormat;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.columns.MergedNames;
import io.calve.columns.Projection;
import io.calve.columns.SchemasAndSpecs;
import io.calve.editor.SnapshotEditor;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.ledger.Ledger;
import io.calve.ledger.LedgerOfCopy;
import io.calve.ownership.Lenders;
import io.calve.ownership.Ownership;
import io.calve.publish.PublishSnapshotTable.Result;
import io.calve.records.CallIntent;
import io.calve.records.CarriedProperties;
import io.calve.records.CopyMark;
import io.calve.records.Mask;
import io.calve.records.Pin;
import io.calve.records.Publications;
import io.calve.records.RecordKind;
import io.calve.records.StateFacts;
import io.calve.rows.FrozenTable;
import io.calve.rows.SparkRows;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import io.calve.transaction.AuditSession;
import io.calve.transaction.CallLeftovers;
import io.calve.transaction.StagedTable;
import io.calve.transaction.Staging;
import io.calve.transaction.TableTransaction;
import io.calve.transfer.FileTransfer;
import io.calve.transfer.FolderSeparation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/**
 * Publishes a table that was created among copies. Its namesake is created with files of its own,
 * with a pin and with the record of this publication. The table then becomes a copy of that, so a
 * later call publishes its changes, and a refresh or a drop of the others takes it too. If a call
 * dies between the two commits, the pin tells the next one whose the name is.
 */
final class NewTable implements AutoCloseable {
  private final TableHandle table;
  private final TableName name;
  private final @Nullable Instant expiresAt;
  private final Catalogs catalogs;
  private final TableMetadata state;
  private final Staging staging;
  private final List<String> notes = new ArrayList<>();
  private @Nullable TableTransaction transaction;
  private @Nullable Supplier<TableMetadata> first;
  private boolean isThere;
  private long records;

  /**
   * @param name that of the table to create
   * @param expiresAt when the copies beside it expire
   */
  NewTable(TableHandle table, TableName name, @Nullable Instant expiresAt) {
    this.table = table;
    this.name = name;
    this.expiresAt = expiresAt;
    this.catalogs = table.catalogs();
    this.state = table.metadata();
    this.staging = Staging.in(catalogs);
  }

  TableHandle table() {
    return table;
  }

  TableName name() {
    return name;
  }

  long countRows() {
    Schema schema = state.schema();
    Lenders.reach(table);
    FrozenTable rows =
        FrozenTable.of(table, state)
            .under(Projection.of(schema, schema, id -> id, state.lastColumnId()));
    ComparedState none = ComparedState.of(rows.at(null));
    ComparedState all = ComparedState.of(rows);
    try (SparkRows spark = new SparkRows(table.spark())) {
      return new RowChanges(
              spark, schema, none, all, FileDifference.between(none, all, Expressions.alwaysTrue()))
          .count(null)
          .inserted();
    }
  }

  /** Refuses what cannot be published, and changes nothing. */
  void check(@Nullable String branch) {
    String what = "publish " + table.name();
    TableFormat.requirePlain(table.name(), state, what, ErrorCode.UNSUPPORTED_TABLE);
    Mask.requireNone(table, what);
    catalogs.iceberg(name.catalog());
    name.requireOwnFolder();
    if (!AuditSession.branch(table.spark(), state, branch, what).equals(SnapshotRef.MAIN_BRANCH)) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "Cannot publish %s to a branch: it is a new table, which would be live at once. Exclude it, or publish to main.",
          table.name());
    }
    isThere = catalogs.find(name).flatMap(this::pinIn).isPresent();
    requireFreeName();
    records = isThere ? 0 : countRows();
  }

  void requireFreeName() {
    if (!isThere && catalogs.kindOf(name) != Catalogs.TableKind.MISSING) {
      throw conflict();
    }
  }

  Result planned() {
    notes.add("It is new, and would be created as " + name + ".");
    notes.add(TableRunner.DRY_RUN);
    return result(null);
  }

  /** Copies the files. */
  void write() {
    if (isThere) {
      return;
    }
    catalogs.create(name.namespace());
    StagedTable staged =
        staging.withIds(
            name,
            null,
            SchemasAndSpecs.of(state),
            CarriedProperties.forRestored(state, name, state.schema()));
    TableTransaction creation = TableTransaction.creating(catalogs, name, staged);
    transaction = creation;
    TableMetadata empty =
        TableMetadata.buildFrom(creation.base())
            .setProperties(MergedNames.of(state, creation.base()))
            .build();
    new FolderSeparation(name, table.name(), empty).checkApart(Ownership.folders(state));
    creation.findEarlierCalls(notes);
    creation.announce(List.of(), true);
    String id = creation.paths().id();
    Snapshot head = state.currentSnapshot();
    if (head != null) {
      BaseTags.keepIn(table, head.snapshotId());
    }
    SnapshotEditor editor =
        new SnapshotEditor(empty, creation.paths())
            .numberedFrom(state.lastSequenceNumber() + 1, state.nextRowId())
            .set(Publications.SUMMARY_KEY, id);
    FileTransfer.Transferred files =
        new FileTransfer(table, creation, empty, editor.id())
            .adding()
            .run(
                "copy the files of " + table.name(),
                head == null ? List.of() : Manifests.liveIn(table.io(), head));
    editor.list(files.manifests()).write();
    TableMetadata filled =
        TableMetadata.buildFrom(empty)
            .setProperties(
                LedgerOfCopy.duplicate(
                    table.io(), state, head, creation.io(), empty.uuid(), empty.location()))
            .build();
    creation.files().addAll(Ledger.files(filled));
    first = () -> withRecords(filled, editor, id);
  }

  Result commit() {
    try {
      if (transaction != null) {
        transaction.commit(Objects.requireNonNull(first).get());
      }
    } catch (CommitFailedException e) {
      throw conflict();
    } catch (CommitStateUnknownException e) {
      throw Attempts.unknown("publish " + table.name(), e);
    }
    TableHandle created = catalogs.load(name);
    Pin pin = pinIn(created).orElseThrow(this::conflict);
    settle(created);
    becomeCopyOf(created, pin);
    notes.add(
        isThere
            ? "An interrupted call had created "
                + name
                + ". If the table has changed since, call again."
            : "Created " + name + ". This table is now a copy of that.");
    return result(pin.taggedSnapshotId());
  }

  @Override
  public void close() {
    if (transaction != null) {
      transaction.close();
    }
    staging.close();
  }

  /** No later call looks at the new table's folder, so the table stays new until this is done. */
  private void settle(TableHandle created) {
    CallLeftovers leftovers = new CallLeftovers(catalogs, created.storage(), notes);
    leftovers.lookIn(created.metadata().location()).settle(created, Optional.empty());
    if (CallIntent.list(created.storage(), created.metadata().location(), notes).stream()
        .anyMatch(intent -> intent.uuid().equals(created.uuid()))) {
      throw ErrorCode.STORAGE_FAILURE.exception(
          "%s is created, but the clean-up failed. Call again. %s", name, String.join(" ", notes));
    }
  }

  private TableMetadata withRecords(TableMetadata empty, SnapshotEditor editor, String id) {
    TableMetadata.Builder builder = TableMetadata.buildFrom(empty);
    Snapshot snapshot = editor.addAsMain(builder);
    Snapshot head = state.currentSnapshot();
    Publications.Publication publication =
        new Publications.Publication(
            StateFacts.Commit.of(SnapshotRef.MAIN_BRANCH, snapshot),
            head == null ? null : head.snapshotId(),
            state.currentSchemaId(),
            Map.of());
    Pin.PinRecord pin =
        new Pin.PinRecord(
            table.name(),
            table.uuid(),
            StringUtils.substringBeforeLast(state.metadataFileLocation(), "/"),
            snapshot.snapshotId(),
            Instant.now(),
            expiresAt,
            null);
    return builder
        .setRef(Pin.nameFor(id), Snapshots.lastingTag(snapshot.snapshotId()))
        .setProperties(pin.toProperties(Pin.nameFor(id), empty))
        .setProperties(new Publications(id, List.of(publication), true).toProperties())
        .build();
  }

  private void becomeCopyOf(TableHandle created, Pin pin) {
    CopyMark mark =
        new CopyMark(
            table.uuid(),
            StringUtils.substringAfterLast(pin.name(), "-"),
            FolderSeparation.ancestors(Ownership.folders(created.metadata())),
            List.of(new CopyMark.SourcePin(name, created.uuid(), pin.name())),
            expiresAt,
            false,
            null,
            true);
    table.refresh();
    TableTransaction.update(
        table,
        "publish " + table.name(),
        (base, builder) ->
            builder.setProperties(
                Map.of(
                    RecordKind.COPY.key(),
                    mark.toJson(),
                    CopyMark.SOURCE_TABLE,
                    name.toString(),
                    TableProperties.GC_ENABLED,
                    "false")));
  }

  private Optional<Pin> pinIn(TableHandle created) {
    return Pin.all(created.metadata()).stream().filter(pin -> pin.isFor(table.uuid())).findFirst();
  }

  private CalveException conflict() {
    return ErrorCode.PUBLISH_CONFLICT.exception(
        "Cannot publish %s because of a conflict: it is no copy, and %s exists. Rename or drop one of the two, or exclude it, and call again.",
        table.name(), name);
  }

  private Result result(@Nullable Long snapshotId) {
    return new Result(
        table.name().toString(),
        PublishSnapshotTable.Status.CREATED,
        snapshotId,
        records,
        0,
        List.copyOf(notes));
  }
}
