package io.calve.snapshot;

import io.calve.catalog.Attempts;
import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.FolderTable;
import io.calve.catalog.SparkInternals;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopyDrop;
import io.calve.columns.SchemasAndSpecs;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ownership.Dependents;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.CopyMark;
import io.calve.records.CopyMark.SourcePin;
import io.calve.records.Pin;
import io.calve.rows.RowPredicate;
import io.calve.snapshot.SnapshotTableAction.IfExists;
import io.calve.snapshot.SnapshotTableAction.Result;
import io.calve.storage.TableStorage;
import io.calve.transaction.CallLeftovers;
import io.calve.transaction.Staging;
import io.calve.transfer.StateChoice;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Decides what one {@code snapshot_table} call is to do: create, refresh, skip or refuse. */
final class CopyCall {
  private final SnapshotArguments request;
  private final Catalogs catalogs;
  private final TableName name;
  private final List<String> notes = new ArrayList<>();

  private CopyCall(SnapshotArguments request) {
    this.request = request;
    this.catalogs = request.catalogs();
    this.name = request.table();
  }

  /** A call that loses a race for the name has taken back all it did, and starts again. */
  static Result run(SnapshotArguments request) {
    String what = "copy " + request.source() + " to " + request.table();
    return Failures.coded(
        what,
        () ->
            Attempts.of(request.properties()).commit(what, attempt -> new CopyCall(request).run()));
  }

  private Result run() {
    Optional<TableHandle> iceberg = catalogs.find(request.source());
    Function<Boolean, CopySource> opener =
        iceberg
            .<Function<Boolean, CopySource>>map(
                table -> own -> new IcebergSource(request, table, own))
            .orElseGet(this::otherSource);
    catalogs.iceberg(name.catalog());
    Optional<TableHandle> existing = findExisting();
    if (existing.isPresent() || isTakenByAnotherKind()) {
      if (request.ifExists() == IfExists.SKIP) {
        existing.ifPresent(request.masks()::requireMasked);
        return skip(existing);
      }
      checkReplaceable(existing);
    } else if (iceberg.filter(this::hasPinForName).isPresent()) {
      CopyDrop.resume(catalogs, name).ifPresent(drop -> notes.addAll(drop.notes()));
    }
    CopySource source = opener.apply(ownsFiles(existing));
    if (existing.isEmpty() && request.location() == null) {
      name.requireOwnFolder();
    }
    SchemasAndSpecs layout = source.layout();
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    request
        .rows()
        .settle(catalogs.spark(), layout.schema(), existing, now, notes)
        .ifPresent(source::keepOnly);
    Optional<ColumnMask> mask = request.masks().settle(request, layout, existing, notes);
    mask.filter(ColumnMask::needsNewFiles).ifPresent(source::mask);
    Map<String, String> properties = CopyProperties.of(request, source, layout.schema(), now);
    mask.ifPresent(found -> properties.putAll(found.toRecord().toProperties()));
    try (Staging staging = Staging.in(catalogs)) {
      CopyDestination destination =
          existing.isPresent()
              ? CopyDestination.replacing(staging, request, existing.get(), layout, properties)
              : CopyDestination.creating(staging, request, layout, properties);
      return new CopyCommit(request, source, destination, now, notes).run();
    } catch (AlreadyExistsException e) {
      throw new CommitFailedException(e, "%s", e.getMessage());
    }
  }

  private boolean ownsFiles(Optional<TableHandle> replaced) {
    return request.copyFiles() == null
        ? replaced
            .flatMap(copy -> CopyMark.of(copy.metadata()))
            .filter(CopyMark::ownFiles)
            .isPresent()
        : request.copyFiles();
  }

  private Function<Boolean, CopySource> otherSource() {
    TableName source = request.source();
    TableKind kind = catalogs.kindOf(source);
    if (kind == TableKind.MISSING || kind == TableKind.ICEBERG) {
      throw ErrorCode.TABLE_NOT_FOUND.exception(
          "Cannot copy %s: it does not exist. Check the name, or give it in full:"
              + " catalog.namespace.table.",
          source);
    }
    Optional<FolderTable> table =
        kind == TableKind.OTHER
            ? SparkInternals.get().describe(catalogs.spark(), source)
            : Optional.empty();
    if (table.isEmpty()) {
      String what =
          switch (kind) {
            case VIEW -> "a view";
            case METADATA_TABLE -> "a metadata table";
            default -> "neither an Iceberg table nor one of spark_catalog";
          };
      throw ErrorCode.UNSUPPORTED_SOURCE.exception(
          "Cannot copy %s: it is %s, so it has no files to share. Copy its rows with CREATE TABLE"
              + " ... AS SELECT.",
          source, what);
    }
    return own -> new FolderSource(request, table.get(), own);
  }

  private Optional<TableHandle> findExisting() {
    Optional<TableHandle> existing = catalogs.find(name);
    if (request.ifExists() != IfExists.REPLACE
        || existing.filter(TableHandle::swapsWholeMetadata).isPresent()) {
      return existing;
    }
    ReplaceByRename.recover(catalogs, name, notes);
    if (existing.isPresent()) {
      ReplaceByRename.resumeDrops(catalogs, name);
    }
    return existing.or(() -> catalogs.find(name));
  }

  // Spark's cache may still show an Iceberg table that another application has dropped.
  private boolean isTakenByAnotherKind() {
    TableKind kind = catalogs.kindOf(name);
    return kind != TableKind.MISSING && kind != TableKind.ICEBERG;
  }

  private boolean hasPinForName(TableHandle source) {
    return Pin.all(source.metadata()).stream()
        .anyMatch(pin -> pin.record() != null && pin.record().copy().equals(name));
  }

  private void checkReplaceable(Optional<TableHandle> existing) {
    if (request.ifExists() == IfExists.FAIL) {
      throw ErrorCode.TABLE_EXISTS.exception(
          "Cannot create %s: it already exists. Pass if_exists => 'replace' or 'skip', which CLONE spells OR REPLACE and IF NOT EXISTS.",
          name);
    }
    TableHandle table =
        existing.orElseThrow(
            () ->
                ErrorCode.TABLE_EXISTS.exception(
                    "Cannot replace %s: it is not a copy, nor an Iceberg table at all. Choose"
                        + " another name.",
                    name));
    CopyMark.require(table, "replace");
    if (name.equals(request.source())) {
      throw ErrorCode.LOCATION_OVERLAP.exception(
          "Cannot replace %s with a copy of itself. Name the table that it was copied from.", name);
    }
    PinsAndHolds.check(table, "replace");
    Dependents.requireNoneUnpinned(table, "replace");
  }

  private Result skip(Optional<TableHandle> existing) {
    Optional<CopyMark> mark = existing.flatMap(table -> CopyMark.of(table.metadata()));
    notes.add(
        name
            + " already exists"
            + (mark.isPresent() ? "" : " and is not a copy")
            + ", so it was skipped.");
    mark.ifPresent(found -> finishItsCall(existing.orElseThrow(), found));
    String pin =
        mark.flatMap(found -> found.pins().stream().findFirst()).map(SourcePin::name).orElse(null);
    return new Result(name.toString(), null, 0, 0, 0L, pin, List.copyOf(notes));
  }

  /** The call that made the copy may have died before it had cleaned up. */
  private void finishItsCall(TableHandle table, CopyMark mark) {
    TableStorage storage = table.storage();
    CallLeftovers leftovers =
        new CallLeftovers(catalogs, storage, notes).lookIn(table.metadata().location());
    leftovers.intents().removeIf(intent -> !intent.id().equals(mark.id()));
    leftovers.settle(table, Optional.empty());
  }

  /** The checked arguments for one copy. */
  record SnapshotArguments(
      Catalogs catalogs,
      TableName source,
      TableName table,
      @Nullable String location,
      Map<String, String> properties,
      StateChoice state,
      boolean pin,
      @Nullable Duration expiresIn,
      SnapshotTableAction.IfExists ifExists,
      @Nullable ExecutorService executor,
      RowChoice rows,
      MaskChoice masks,
      @Nullable Boolean copyFiles) {}

  /**
   * Settles which condition, if any, chooses the rows of one copy.
   *
   * @param given the argument {@code where}
   * @param isForNamespace whether it is meant only for the tables that have its columns
   */
  record RowChoice(@Nullable RowPredicate given, boolean isForNamespace) {
    /** A misspelt column must not give whole copies of all tables. */
    static void requireATableThatFits(
        Catalogs catalogs, String pattern, List<TableName> tables, RowPredicate where) {
      if (tables.stream()
          .flatMap(name -> catalogs.find(name).stream())
          .noneMatch(table -> where.fits(catalogs.spark(), table.metadata().schema()))) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "Cannot use '%s' as the argument where: no Iceberg table of %s has all of its columns."
                + " Check their names.",
            where.text(), pattern);
      }
    }

    /** The given condition, or else that of the copy being replaced, asked again as of now. */
    Optional<RowPredicate> settle(
        SparkSession spark,
        Schema schema,
        Optional<TableHandle> replaced,
        Instant now,
        List<String> notes) {
      if (given != null) {
        if (!isForNamespace || given.fits(spark, schema)) {
          return Optional.of(given);
        }
        notes.add("The argument where was not applied, because the table lacks a column of it.");
      }
      Optional<RowPredicate> kept =
          replaced
              .flatMap(copy -> CopyMark.conditionOf(copy.metadata()))
              .map(earlier -> new RowPredicate(earlier.text(), now, earlier.zone()));
      kept.ifPresent(
          where ->
              notes.add(
                  "The copy keeps its condition, "
                      + where.text()
                      + ". For all rows, pass where => 'true'."));
      return kept;
    }
  }
}
