package io.calve.recover;

import io.calve.catalog.TableFormat;
import io.calve.catalog.TableHandle;
import io.calve.columns.MergedNames;
import io.calve.columns.SchemasAndSpecs;
import io.calve.error.ErrorCode;
import io.calve.ownership.Lenders;
import io.calve.records.StreamPositions;
import io.calve.storage.Manifests;
import io.calve.transfer.StateChoice;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * The state of a table that a backup or a restore copies.
 *
 * @param snapshot null if the state is empty
 * @param manifests those that hold a live file
 */
record SourceState(
    TableHandle table,
    TableMetadata metadata,
    @Nullable Snapshot snapshot,
    Schema schema,
    List<ManifestFile> manifests) {
  /**
   * Refuses a table whose files cannot be handed over as they are.
   *
   * @param what completes "Cannot ..."
   */
  static SourceState of(TableHandle table, StateChoice choice, String what) {
    TableMetadata metadata = table.metadata();
    TableFormat.requirePlain(table.name(), metadata, what, ErrorCode.UNSUPPORTED_TABLE);
    StateChoice.Found state = choice.in(table.name(), metadata);
    Lenders.reach(table);
    List<ManifestFile> manifests =
        Manifests.liveIfWhole(table.io(), state.snapshot())
            .orElseThrow(
                () ->
                    new NotFoundException(
                        "the manifest list %s is lost",
                        Objects.requireNonNull(state.snapshot()).manifestListLocation()));
    TableFormat.requirePlain(table.name(), manifests, what, ErrorCode.UNSUPPORTED_TABLE);
    return new SourceState(
        table,
        choice.isChosen() ? MergedNames.asOf(metadata, state.snapshot()) : metadata,
        state.snapshot(),
        state.schema(),
        manifests);
  }

  SchemasAndSpecs layout() {
    return SchemasAndSpecs.of(metadata).under(schema, () -> manifests);
  }

  StreamPositions positions() {
    return StreamPositions.of(metadata, snapshot);
  }
}
