package io.calve.publish;

import io.calve.catalog.TableHandle;
import io.calve.columns.Projection;
import io.calve.columns.SchemaChange;
import io.calve.error.ErrorCode;
import io.calve.ownership.Family;
import io.calve.ownership.Lenders;
import io.calve.records.CopyMark;
import io.calve.records.Mask;
import io.calve.records.Pin;
import io.calve.records.Publications;
import io.calve.records.Publications.Publication;
import io.calve.rows.FrozenTable;
import io.calve.rows.RowPredicate;
import io.calve.storage.Snapshots;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a copy's changes are measured from. Until it is published, that is its own first
 * snapshot or, once that has expired, the snapshot that it pins. Afterwards it is the state of the
 * copy that was last published.
 *
 * @param table the copy or its source, at the base's snapshot and schema
 * @param where what a source's snapshot must be narrowed to
 * @param fieldIds the source's ids for those of the base's fields that have another there
 * @param sourceSnapshotId the source's state at the time, or null if it had none
 */
record CopyBase(
    FrozenTable table,
    @Nullable RowPredicate where,
    Map<Integer, Integer> fieldIds,
    @Nullable Long sourceSnapshotId,
    @Nullable Publication publication) {
  /**
   * Loads the source, and then the copy again, so that the copy has every state that the source
   * says was published.
   */
  static Optional<TableHandle> loadSource(TableHandle copy, CopyMark mark) {
    Optional<TableHandle> source = Family.sourceOf(copy.catalogs(), copy.metadata());
    if (CopyMark.of(copy.refresh()).filter(now -> now.id().equals(mark.id())).isEmpty()) {
      throw ErrorCode.COMMIT_CONFLICT.exception(
          "Cannot compare %s with its base: it was refreshed or detached during the call. Call again.",
          copy.name());
    }
    Lenders.reach(copy);
    source.ifPresent(Lenders::reach);
    return source;
  }

  /** As of the states that the handles have. The source is null if it was not found. */
  static CopyBase of(TableHandle copy, CopyMark mark, @Nullable TableHandle source, String branch) {
    TableMetadata state = copy.metadata();
    Optional<Pin> pin =
        Optional.ofNullable(source)
            .flatMap(found -> Pin.find(found.metadata(), Pin.nameFor(mark.id())));
    Optional<Publication> last = Optional.empty();
    if (source != null) {
      last =
          Publications.of(source.metadata(), mark.id()).lastIn(source, source.metadata(), branch);
    }
    if (last.isPresent()) {
      return published(copy, last.get());
    }
    // The source's record goes with the pin.
    if (BaseTags.all(state).findAny().isPresent()
        && (source == null || (pin.isEmpty() && !mark.pins().isEmpty()))) {
      throw Publications.baseLost(
          "the copy was published, and its source or the pin on it, which knows what was"
              + " published, is gone");
    }
    Long copied =
        pin.map(Pin::taggedSnapshotId)
            .orElseGet(
                () ->
                    PropertyUtil.propertyAsNullableLong(
                        state.properties(), CopyMark.SOURCE_SNAPSHOT_ID));
    return firstSnapshot(state, mark)
        .map(
            first -> FrozenTable.of(copy, state).at(first).under(schemaOf(state, first.schemaId())))
        .map(first -> new CopyBase(first, null, Map.of(), copied, null))
        .orElseGet(() -> inSource(state, source, copied));
  }

  /**
   * The base with the columns of another schema.
   *
   * @param copyIdOf a wanted field's id in the copy
   * @param lastId the highest id that the copy or its source has used
   */
  ComparedState as(SparkSession spark, Schema wanted, IntUnaryOperator copyIdOf, int lastId) {
    ComparedState whole =
        ComparedState.of(table.under(Projection.of(wanted, table.schema(), copyIdOf, lastId)));
    return where == null ? whole : whole.where(spark, where, table.schema());
  }

  /** Whether a snapshot of the source has the base's rows, as far as metadata alone can tell. */
  boolean mirrors(TableMetadata copy, @Nullable Snapshot head) {
    Snapshot own = table.snapshot();
    return publication == null
        && where == null
        && head != null
        && own != null
        && Objects.equals(sourceSnapshotId, head.snapshotId())
        && copy.property(CopyMark.SOURCE_SNAPSHOT_ID, "").equals(sourceSnapshotId + "")
        // A condition, or an erasure in the copy alone, leaves fewer.
        && Stream.of(
                SnapshotSummary.TOTAL_RECORDS_PROP,
                SnapshotSummary.TOTAL_DATA_FILES_PROP,
                SnapshotSummary.TOTAL_DELETE_FILES_PROP)
            .allMatch(
                key ->
                    !Snapshots.text(own, key).isEmpty()
                        && Snapshots.text(own, key).equals(Snapshots.text(head, key)));
  }

  /**
   * Whether a branch of the source has had a commit other than a compaction since, or new columns.
   */
  boolean sourceHasChanged(TableMetadata source, String branch) {
    Snapshot head = SnapshotUtil.latestSnapshot(source, branch);
    Long id = head == null ? null : head.snapshotId();
    Snapshot base = sourceSnapshotId == null ? null : Snapshots.find(source, sourceSnapshotId);
    Long baseId = base == null ? sourceSnapshotId : Long.valueOf(base.snapshotId());
    while (id != null && !id.equals(baseId)) {
      Snapshot snapshot = source.snapshot(id);
      if (snapshot == null || !DataOperations.REPLACE.equals(snapshot.operation())) {
        return true;
      }
      id = snapshot.parentId();
    }
    Snapshot published =
        publication == null ? null : Snapshots.find(source, publication.commit().snapshotId());
    Schema then = published == null ? table.schema() : schemaOf(source, published.schemaId());
    return !Objects.equals(id, baseId) || !then.asStruct().equals(source.schema().asStruct());
  }

  private static CopyBase published(TableHandle copy, Publication last) {
    TableMetadata state = copy.metadata();
    Long id = last.copySnapshotId();
    Snapshot snapshot = id == null ? null : BaseTags.find(state, id);
    if (id != null && snapshot == null) {
      throw Publications.baseLost(
          "its snapshot " + id + ", which was last published, has lost its tag and expired");
    }
    FrozenTable table =
        FrozenTable.of(copy, state).at(snapshot).under(schemaOf(state, last.copySchemaId()));
    return new CopyBase(table, null, last.fieldIds(), last.commit().snapshotId(), last);
  }

  private static Optional<Snapshot> firstSnapshot(TableMetadata copy, CopyMark mark) {
    return copy.snapshots().stream().filter(mark::beganWith).findFirst();
  }

  private static CopyBase inSource(
      TableMetadata copy, @Nullable TableHandle source, @Nullable Long copied) {
    if (source == null) {
      throw Publications.baseLost(
          "its first snapshot has expired, and it has no Iceberg source that can be found");
    }
    if (!Mask.columnsOf(copy).isEmpty()) {
      throw Publications.baseLost(
          "its first snapshot has expired, and its source has no masked values");
    }
    TableMetadata state = source.metadata();
    Snapshot snapshot = copied == null ? null : Snapshots.find(state, copied);
    if (copied != null && snapshot == null) {
      throw Publications.baseLost(
          "its first snapshot has expired, and so has the snapshot "
              + copied
              + " of "
              + source.name());
    }
    FrozenTable table =
        FrozenTable.of(source, state).at(snapshot).under(startingSchema(copy, state, snapshot));
    return new CopyBase(table, CopyMark.conditionOf(copy).orElse(null), Map.of(), copied, null);
  }

  /**
   * The copy began with the snapshot's schema or a later one of the source's. Of those that both
   * tables know, the one nearest to the copy's own attributes the fewest changes to the copy.
   */
  private static Schema startingSchema(
      TableMetadata copy, TableMetadata source, @Nullable Snapshot copied) {
    int first = copied == null || copied.schemaId() == null ? 0 : copied.schemaId();
    return copy.schemas().stream()
        .filter(each -> each.schemaId() >= first || each.schemaId() == source.currentSchemaId())
        .filter(
            each ->
                source.schemas().stream()
                    .anyMatch(
                        known -> known.schemaId() == each.schemaId() && known.sameSchema(each)))
        .min(
            Comparator.comparingInt(
                    (Schema each) -> SchemaChange.between(each, copy.schema()).size())
                .thenComparing(Schema::schemaId))
        .orElseThrow(() -> Publications.baseLost("the schema that it began with has expired"));
  }

  private static Schema schemaOf(TableMetadata table, @Nullable Integer schemaId) {
    Schema schema = schemaId == null ? null : table.schemasById().get(schemaId);
    if (schema == null) {
      throw Publications.baseLost(
          "the schema " + schemaId + " of the table at " + table.location() + " has expired");
    }
    return schema;
  }
}
