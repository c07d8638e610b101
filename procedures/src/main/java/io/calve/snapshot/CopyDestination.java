package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.SnapshotRemoval;
import io.calve.columns.SchemasAndSpecs;
import io.calve.columns.SchemasAndSpecsReplay;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ownership.Ownership;
import io.calve.records.CopyMark;
import io.calve.records.RecordKind;
import io.calve.snapshot.CopyCall.SnapshotArguments;
import io.calve.storage.Access;
import io.calve.storage.Location;
import io.calve.storage.Manifests;
import io.calve.transaction.StagedTable;
import io.calve.transaction.Staging;
import io.calve.transaction.TableTransaction;
import io.calve.transfer.FileTransfer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.commons.collections4.ListUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.jspecify.annotations.Nullable;

/**
 * The way in which a copy gets into its catalog: under a free name, in place of an earlier copy's
 * state, or by {@link ReplaceByRename}.
 *
 * @param empty the copy's metadata before it has a snapshot: its UUID, location, layout and
 *     properties
 * @param renamesOld whether an earlier copy must make way once the commit has landed
 */
record CopyDestination(TableTransaction transaction, TableMetadata empty, boolean renamesOld) {
  private static final String SIBLING = "-calve-";

  static CopyDestination creating(
      Staging staging,
      SnapshotArguments request,
      SchemasAndSpecs layout,
      Map<String, String> properties) {
    return staged(
        staging, request, request.table(), request.location(), layout, properties, Map.of());
  }

  /** A refresh: under the copy's UUID, unless its catalog cannot take the layout that way. */
  static CopyDestination replacing(
      Staging staging,
      SnapshotArguments request,
      TableHandle table,
      SchemasAndSpecs layout,
      Map<String, String> given) {
    TableMetadata base = table.metadata();
    String home = base.location().replaceFirst(SIBLING + "[0-9a-f]{8}$", "");
    boolean stays =
        request.location() == null || Location.of(request.location()).equals(Location.of(home));
    String location = stays ? base.location() : Objects.requireNonNull(request.location());
    if (table.operations() instanceof HadoopTableOperations) {
      Staging.requireHadoopLocation(table.name(), base.location(), request.location());
      location = base.location();
    }
    Map<String, String> properties = asForANewCopy(request, layout, given);
    Map<String, String> kept = RecordKind.keptBy(RecordKind.Event.REFRESH, base);
    properties.putAll(kept);
    TableTransaction inPlace = TableTransaction.on(table, base, "replace " + table.name());
    if (table.swapsWholeMetadata()) {
      return new CopyDestination(
          inPlace, layout.emptyTable(base.uuid(), location, properties), false);
    }
    Optional<TableMetadata> replayed =
        SchemasAndSpecsReplay.onto(
            SnapshotRemoval.withoutDeleting(TableMetadata.buildFrom(base), base.snapshots())
                .build(),
            layout);
    // The table's keys may not reach another folder.
    if (replayed.isEmpty() || (!stays && Access.failureToFind(table.io(), location).isPresent())) {
      TableName incoming = ReplaceByRename.incoming(table.name());
      try {
        return staged(staging, request, incoming, location, layout, given, kept);
      } catch (RuntimeException e) {
        if (!stays || !Staging.isRefusal(e)) {
          throw e;
        }
        // Some catalogs refuse two tables in one folder.
        String sibling =
            StringUtils.removeEnd(home, "/")
                + SIBLING
                + UUID.randomUUID().toString().substring(0, 8);
        return staged(staging, request, incoming, sibling, layout, given, kept);
      }
    }
    Set<String> dropped = new HashSet<>(base.properties().keySet());
    dropped.removeAll(properties.keySet());
    TableMetadata.Builder builder = TableMetadata.buildFrom(replayed.get()).setLocation(location);
    return new CopyDestination(
        inPlace, builder.removeProperties(dropped).setProperties(properties).build(), false);
  }

  /** Whether the name was free, so that dropping the table takes the commit back. */
  boolean isNew() {
    return transaction.existing().isEmpty() && !renamesOld;
  }

  /** The state that the commit replaces under the same UUID, if it does. */
  Optional<TableMetadata> replaced() {
    return transaction.existing().map(table -> transaction.base());
  }

  private static CopyDestination staged(
      Staging staging,
      SnapshotArguments request,
      TableName name,
      @Nullable String location,
      SchemasAndSpecs layout,
      Map<String, String> properties,
      Map<String, String> records) {
    StagedTable table = staging.withIds(name, location, layout, properties);
    TableMetadata first = table.metadata();
    // A catalog's overriding properties must not turn GC on.
    TableMetadata empty =
        TableMetadata.buildFrom(first)
            .setProperties(RecordKind.madeOutTo(first.uuid(), records))
            .setProperties(Map.of(TableProperties.GC_ENABLED, "false"))
            .discardChanges()
            .build();
    return new CopyDestination(
        TableTransaction.creating(request.catalogs(), request.table(), table),
        empty,
        !name.equals(request.table()));
  }

  /** Applies the catalog's default and overriding properties, if it lets this user see them. */
  private static Map<String, String> asForANewCopy(
      SnapshotArguments request, SchemasAndSpecs layout, Map<String, String> given) {
    try {
      return new HashMap<>(
          staged(
                  Staging.changingNothing(request.catalogs()),
                  request,
                  ReplaceByRename.incoming(request.table()),
                  null,
                  layout,
                  given,
                  Map.of())
              .empty
              .properties());
    } catch (RuntimeException e) {
      if (!Staging.isRefusal(e)) {
        throw e;
      }
      Map<String, String> properties = new HashMap<>(given);
      properties.put(TableProperties.GC_ENABLED, "false");
      return properties;
    }
  }

  /** The manifests of the replaced copy's current state, whose files may serve again. */
  List<ManifestFile> heldManifests() {
    return replaced().map(TableMetadata::currentSnapshot).map(this::manifestsOf).orElse(List.of());
  }

  /**
   * Those of the state that it began with. A REST catalog would not notice that this has expired
   * meanwhile, so there it has none.
   */
  List<ManifestFile> firstManifests() {
    return transaction
        .existing()
        .filter(TableHandle::swapsWholeMetadata)
        .flatMap(table -> CopyMark.of(transaction.base()))
        .flatMap(
            mark -> transaction.base().snapshots().stream().filter(mark::beganWith).findFirst())
        .filter(first -> !first.equals(transaction.base().currentSnapshot()))
        .map(this::manifestsOf)
        .orElse(List.of());
  }

  /** Which of those files the copy owns, before the refresh and after it. */
  FileTransfer.PathTest stillOwned() {
    Ownership before =
        Ownership.surveyed(
            transaction.base(), transaction.io(), transaction.paths().storage().threads());
    Ownership after = Ownership.of(empty);
    return path -> before.owns(path) && after.owns(path);
  }

  /** The paths of those that it owns. */
  Set<String> ownFiles() {
    Set<String> paths = ConcurrentHashMap.newKeySet();
    Predicate<String> owned = stillOwned();
    transaction
        .paths()
        .storage()
        .findFile(
            ListUtils.union(heldManifests(), firstManifests()),
            path -> owned.test(path) && paths.add(path));
    return paths;
  }

  /** The refusal of a copy that would share a file which it cannot read. */
  CalveException cannotRead(TableName source, String path, Throwable failure) {
    return ErrorCode.FILES_UNREADABLE.exception(
        failure,
        "Cannot copy %s without its files: the credentials of %s cannot read %s (%s). Nothing was"
            + " changed. Pass copy_files => true, which gives the copy files of its own.",
        source,
        transaction.name(),
        path,
        Failures.describe(failure));
  }

  private List<ManifestFile> manifestsOf(Snapshot snapshot) {
    return Manifests.liveIfWhole(transaction.io(), snapshot).orElse(List.of());
  }
}
