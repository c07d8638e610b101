package io.calve.recover;

import io.calve.call.TableRunner;
import io.calve.catalog.Attempts;
import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.TableFormat;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.columns.SchemasAndSpecs;
import io.calve.error.CalveException;
import io.calve.error.CloudErrors;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.records.CallIntent;
import io.calve.storage.Absence;
import io.calve.storage.Access;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.storage.MetadataFiles;
import io.calve.storage.TableStorage;
import io.calve.transaction.SharedFolder;
import io.calve.transaction.StagedTable;
import io.calve.transaction.Staging;
import io.calve.transaction.TableTransaction;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.RESTException;
import org.jspecify.annotations.Nullable;

/**
 * What the name that a backup or a restore writes to stands for as an attempt begins: a table,
 * nothing, or a table that cannot be loaded.
 *
 * @param what completes "Cannot ..."
 * @param loadFailure why it cannot. If its folder is lost, its catalog still lists it, and Spark
 *     cannot even drop it.
 */
record Destination(
    Catalogs catalogs,
    Staging staging,
    TableName name,
    String what,
    Optional<TableHandle> table,
    @Nullable RuntimeException loadFailure) {
  private static final String STAND_IN = "__calve_new";

  /** Runs attempts as the table's {@code commit.retry.*} say, and gives a missing file its code. */
  static <T> T retrying(
      Catalogs catalogs, TableRunner.Pair pair, String what, Function<Destination, T> attempt) {
    TableName name = pair.table();
    if (name.equals(pair.source())) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "Cannot %s: they are one table. Name another.", what);
    }
    try (Staging staging = Staging.in(catalogs)) {
      Destination first = lookUp(catalogs, staging, name, what);
      return first
          .table
          .map(TableHandle::attempts)
          .orElseGet(() -> Attempts.of(Map.of()))
          .commit(
              what,
              number -> {
                try {
                  return attempt.apply(number == 0 ? first : lookUp(catalogs, staging, name, what));
                } catch (AlreadyExistsException e) {
                  throw new CommitFailedException(e, "%s", e.getMessage());
                }
              });
    } catch (Exception e) { // Spark throws its checked exception undeclared.
      if (Absence.caused(e) && !(e instanceof CalveException)) {
        throw ErrorCode.SOURCE_FILE_MISSING.exception(
            e,
            "Cannot %s: a file is missing (%s). Nothing was committed. verify_table lists the"
                + " damage, and repair_table mends it.",
            what,
            Failures.describe(e));
      }
      throw Failures.coded(what, e);
    }
  }

  /**
   * Begins a change of the table that exists. The location, if one is given, must be the one that
   * it has.
   */
  TableTransaction change(@Nullable String location) {
    TableHandle existing = table.orElseThrow();
    TableMetadata base = existing.metadata();
    TableFormat.requirePlain(name, base, what, ErrorCode.UNSUPPORTED_TABLE);
    if (location != null && !Location.of(location).mayEqual(Location.of(base.location()))) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "location cannot be '%s': %s exists, at %s. Leave location out, or choose another name.",
          location, name, base.location());
    }
    return TableTransaction.on(existing, base, what);
  }

  /**
   * Begins a new table. A lost one is first taken out of its catalog, if nothing is left that could
   * bring it back with its history, pins and hold.
   *
   * @param formerLocations where the source knows a table of this name to have been; empty if it
   *     knows none. A blank one is the catalog's choice.
   */
  TableTransaction create(
      TableRunner.Pair call,
      SchemasAndSpecs layout,
      Map<String, String> properties,
      List<String> formerLocations,
      boolean dryRun,
      List<String> notes) {
    if (call.location() == null) {
      name.requireOwnFolder();
    }
    Function<TableName, StagedTable> stage =
        staged -> staging.withIds(staged, call.location(), layout, properties);
    if (loadFailure != null) {
      // A catalog stages nothing under a name that it lists, and only a staged table has a FileIO.
      StagedTable standIn = stage.apply(name.namespace().table(name.name() + STAND_IN));
      requireLost(loadFailure, standIn, formerLocations);
      notes.add("The table's folder is lost, so it is created anew, without its history.");
      if (dryRun) {
        return TableTransaction.creating(catalogs, name, standIn);
      }
      try {
        catalogs.iceberg(name.catalog()).dropTable(name.identifier(), false);
      } finally {
        catalogs.invalidate(name);
      }
    }
    StagedTable staged = stage.apply(name);
    for (String former : call.location() == null ? formerLocations : List.<String>of()) {
      if (!former.isEmpty()
          && !Location.of(former).mayEqual(Location.of(staged.metadata().location()))) {
        staged = interruptedAt(former, layout, properties, notes).orElse(staged);
      }
    }
    return TableTransaction.creating(catalogs, name, staged);
  }

  /**
   * The table in the folder where an earlier call began it, if one did. A catalog may give each new
   * table another.
   */
  private Optional<StagedTable> interruptedAt(
      String folder, SchemasAndSpecs layout, Map<String, String> properties, List<String> notes) {
    try {
      StagedTable there =
          Staging.changingNothing(catalogs).withIds(name, folder, layout, properties);
      TableStorage storage = TableStorage.of(catalogs.spark(), there.io());
      return Optional.of(there)
          .filter(
              any ->
                  CallIntent.list(storage, folder, notes).stream()
                      .anyMatch(
                          intent ->
                              intent.table().equals(name)
                                  && SharedFolder.neverCommitted(storage, intent)));
    } catch (RuntimeException e) {
      if (!Staging.isRefusal(e) && !CloudErrors.isDenial(e)) {
        throw e;
      }
      notes.add(
          "An earlier table of this name may have left files in %s, which the catalog does not give to a new one. Delete them if no table uses them."
              .formatted(folder));
      return Optional.empty();
    }
  }

  /**
   * The proof is a listing of the folder that the source knows. A failure that does not name that
   * folder may be another table's.
   */
  private void requireLost(
      RuntimeException failure, StagedTable standIn, List<String> formerLocations) {
    String usual = standIn.metadata().location().replace(STAND_IN, "");
    String folder =
        formerLocations.stream()
            .map(each -> Location.join(each.isEmpty() ? usual : each, "metadata"))
            .filter(each -> String.valueOf(failure.getMessage()).contains(Location.key(each)))
            .findFirst()
            .orElseThrow(
                () ->
                    !Absence.caused(failure)
                        ? failure
                        : ErrorCode.UNRELATED_TABLE.exception(
                            failure,
                            "Cannot %s: the metadata of %s is lost, and nothing shows that the two belong together."
                                + " Choose another name.",
                            what,
                            name));
    if (Access.failureToFind(standIn.io(), folder).filter(CloudErrors::isDenial).isPresent()) {
      throw ErrorCode.METADATA_LOST.exception(
          failure,
          "Cannot %s: the metadata of %s cannot be read, and its catalog gives no keys with which to look"
              + " for what is left in %s. Restore to another name, or first drop this one through the catalog's own API.",
          what,
          name,
          folder);
    }
    Optional<String> newest =
        TableStorage.of(catalogs.spark(), standIn.io()).list(folder, subfolder -> false).stream()
            .filter(file -> MetadataFiles.isNamedLikeOne(file.path()))
            .max(Comparator.comparingLong(Entry::modifiedMillis))
            .map(Entry::path);
    if (newest.isPresent()) {
      throw ErrorCode.METADATA_LOST.exception(
          failure,
          "Cannot %s: the current metadata file of %s cannot be read, but %s remains, with a history that"
              + " a new table would lose. If the current one is gone, pass that file to register_table under another name. To"
              + " give it up, remove the folder %s and call again.",
          what,
          name,
          newest.get(),
          folder);
    }
  }

  private static Destination lookUp(
      Catalogs catalogs, Staging staging, TableName name, String what) {
    catalogs.iceberg(name.catalog());
    Optional<TableHandle> table;
    try {
      table = catalogs.find(name);
    } catch (RuntimeException failure) {
      // A REST catalog reports its server's failure as it would any other.
      if (Absence.caused(failure) || failure instanceof RESTException) {
        return new Destination(catalogs, staging, name, what, Optional.empty(), failure);
      }
      throw failure;
    }
    TableKind kind = table.isPresent() ? TableKind.ICEBERG : catalogs.kindOf(name);
    // Spark's cache may still show an Iceberg table that another application has dropped.
    if (kind != TableKind.MISSING && kind != TableKind.ICEBERG) {
      throw ErrorCode.TABLE_EXISTS.exception(
          "Cannot %s: %s exists, and is not an Iceberg table. Choose another name.", what, name);
    }
    return new Destination(catalogs, staging, name, what, table, null);
  }
}
