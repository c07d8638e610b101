package io.calve.publish;

import io.calve.columns.SchemaChange;
import io.calve.columns.SchemaMerge;
import io.calve.error.CalveException;
import io.calve.error.Failures;
import io.calve.format.FileCheck;
import io.calve.publish.Publishing.PublishTarget;
import io.calve.records.CopyMark;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;

/**
 * The source's schema once a copy is published, checked against all that Iceberg requires of it.
 */
final class MergedSchema {
  private static final List<String> COLUMN_PROPERTIES =
      List.of(
          TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX,
          TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX);

  private final SchemaMerge merge;
  private final Schema before;
  private final Schema schema;
  private final List<SchemaChange> changes;

  /** Refuses a clash. */
  MergedSchema(PublishTarget target, CopyBase base) {
    TableMetadata source = target.source().metadata();
    this.before = source.schema();
    this.merge =
        new SchemaMerge(
            base.table().schema(),
            target.copy().metadata().schema(),
            before,
            base.fieldIds(),
            source.lastColumnId());
    if (!merge.clashes().isEmpty()) {
      throw clash(target, String.join("; ", merge.clashes()));
    }
    try {
      this.schema = new Schema(merge.columns(), before.identifierFieldIds());
      this.changes = SchemaChange.between(before, schema);
      applyTo(TableMetadata.buildFrom(source), source);
    } catch (IllegalArgumentException | IllegalStateException | ValidationException e) {
      List<SchemaChange> tried =
          SchemaChange.between(base.table().schema(), target.copy().metadata().schema());
      throw clash(
          target,
          "the copy " + texts(tried) + ", and Iceberg says of the source: " + Failures.describe(e));
    }
    if (!target.branch().equals(SnapshotRef.MAIN_BRANCH)
        && changes.stream().anyMatch(each -> each.kind() != SchemaChange.Kind.ADDS)) {
      throw clash(
          target,
          "the copy "
              + texts(changes)
              + ", but main shares the schema, so a branch takes only new columns");
    }
    if (dropsColumns() && CopyMark.conditionOf(target.copy().metadata()).isPresent()) {
      throw clash(
          target, "the copy " + texts(changes) + ", but it has only some of the source's rows");
    }
  }

  Schema schema() {
    return schema;
  }

  SchemaMerge merge() {
    return merge;
  }

  /** Of the source. */
  List<SchemaChange> changes() {
    return changes;
  }

  boolean dropsColumns() {
    return changes.stream().anyMatch(change -> change.kind() == SchemaChange.Kind.DROPS);
  }

  TableMetadata applyTo(TableMetadata.Builder builder, TableMetadata source) {
    if (changes.isEmpty()) {
      return builder.build();
    }
    // Iceberg refuses to write to a table whose properties set the metrics of an unknown column.
    Map<String, String> renamed = new HashMap<>();
    for (String prefix : COLUMN_PROPERTIES) {
      before
          .idToName()
          .forEach(
              (id, name) -> {
                String value = source.properties().get(prefix + name);
                String now = schema.findColumnName(id);
                if (value != null && !name.equals(now)) {
                  builder.removeProperties(Set.of(prefix + name));
                  Optional.ofNullable(now).ifPresent(column -> renamed.put(prefix + column, value));
                }
              });
    }
    return builder.setProperties(renamed).setCurrentSchema(schema, merge.lastId()).build();
  }

  /** Gives the new names to the source's name mapping, except where its files have them already. */
  Map<String, String> nameProperties(TableMetadata reshaped, FileIO io) {
    return changes.isEmpty()
            || !reshaped.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING)
        ? Map.of()
        : FileCheck.against(reshaped, io).nameProperties(List.of());
  }

  static String texts(List<SchemaChange> changes) {
    return changes.stream().map(SchemaChange::text).collect(Collectors.joining(", "));
  }

  static CalveException clash(PublishTarget target, String why) {
    return target.conflict(
        "their schemas clash: "
            + why
            + ". Change either table so that they agree, and call again.");
  }
}
