package io.calve.register;

import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.format.FileCheck;
import io.calve.ingest.ColumnsOfFiles;
import io.calve.ingest.ColumnsOfFiles.FolderColumn;
import io.calve.register.Partitioning.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * What the arguments say of a table's columns and partitioning, and what the files add to that.
 *
 * @param declared the {@code schema} argument
 * @param grows whether columns that only the files have are added
 * @param widens whether columns are widened for the files
 */
record TableShape(
    @Nullable Schema declared, @Nullable Partitioning partitioning, boolean grows, boolean widens) {
  /** Whether the table's columns or partitioning depend on the files. */
  boolean dependsOnFiles(boolean tableExists) {
    if (tableExists || grows) {
      return grows;
    }
    Schema schema = declared;
    return schema == null
        || partitioning == null
        || partitioning.terms().stream().anyMatch(term -> !has(schema, term.column()));
  }

  /** The spec of a new table, bound to its schema; null if no file has shown a column. */
  @Nullable PartitionSpec forNewTable(ColumnsOfFiles files) {
    Schema schema = declared == null ? files.schema().toIceberg() : declared;
    if (schema.columns().isEmpty()) {
      return null;
    }
    Partitioning chosen = partitioning;
    if (chosen == null) {
      chosen =
          new Partitioning(
              files.folderColumns().stream()
                  .filter(key -> key.belowSource() || declared == null || has(declared, key.name()))
                  .map(key -> Term.identity(key.name()))
                  .toList());
    }
    List<String> sources = chosen.terms().stream().map(Term::column).toList();
    List<FolderColumn> partitionKeys =
        files.folderColumns().stream()
            .filter(key -> sources.stream().anyMatch(key.name()::equalsIgnoreCase))
            .toList();
    if (declared != null && grows) {
      schema = files.schema().addTo(schema, null, schema.highestFieldId());
    }
    return chosen.bind(withFolderColumns(schema, partitionKeys, schema.highestFieldId()));
  }

  /** The table with the columns that only its new files, or their folders, have. */
  static TableMetadata withExtraColumns(
      TableMetadata table, FileCheck check, ColumnsOfFiles files) {
    Schema schema =
        files.schema().addTo(table.schema(), check.nameMapping(List.of()), table.lastColumnId());
    // Where the table derives its partitions, a folder's key is the writer's name for one of them.
    if (table.spec().fields().stream().allMatch(field -> field.transform().isIdentity())) {
      List<FolderColumn> keys =
          files.folderColumns().stream()
              .filter(FolderColumn::belowSource)
              .filter(key -> !isPartitionField(table.spec(), key.name()))
              .toList();
      schema =
          withFolderColumns(schema, keys, Math.max(schema.highestFieldId(), table.lastColumnId()));
    }
    return withSchema(table, schema);
  }

  static TableMetadata withSchema(TableMetadata table, Schema schema) {
    return schema.sameSchema(table.schema())
        ? table
        : TableMetadata.buildFrom(table)
            .setCurrentSchema(schema, Math.max(schema.highestFieldId(), table.lastColumnId()))
            .build();
  }

  /** Refuses a {@code schema} or {@code partitioned_by} that is not the existing table's. */
  void requireAgreement(TableName name, TableMetadata table) {
    if (declared != null) {
      // The very call that created the table, or added to it, must still work when it is repeated.
      Set<Integer> fromFolders = table.spec().identitySourceIds();

      List<String> differences =
          DeclaredSchema.differences(
              declared,
              table.schema(),
              widens,
              field -> grows || fromFolders.contains(field.fieldId()));
      if (!differences.isEmpty()) {
        throw ErrorCode.TABLE_MISMATCH.exception(
            "Cannot register files into %s: the schema argument disagrees with the table: %s."
                + " Correct it or leave it out, or alter the table first.",
            name, String.join("; ", differences));
      }
    }

    if (partitioning != null && !partitioning.agreesWith(table.spec())) {
      throw ErrorCode.TABLE_MISMATCH.exception(
          "Cannot register files into %s: partitioned_by is %s, but the table's partitioning is"
              + " %s. Correct it or leave it out, or alter the table first.",
          name, partitioning, Partitioning.of(table.spec()));
    }
  }

  private static Schema withFolderColumns(Schema schema, List<FolderColumn> keys, int lastId) {
    List<NestedField> columns = new ArrayList<>(schema.columns());
    int id = lastId;
    for (FolderColumn key : keys) {
      if (!has(schema, key.name())) {
        columns.add(NestedField.optional(++id, key.name(), key.type()));
      }
    }
    return new Schema(columns, schema.identifierFieldIds());
  }

  private static boolean has(Schema schema, String column) {
    return Partitioning.find(schema, column) != null;
  }

  private static boolean isPartitionField(PartitionSpec spec, String name) {
    return spec.fields().stream().anyMatch(field -> field.name().equalsIgnoreCase(name));
  }
}
