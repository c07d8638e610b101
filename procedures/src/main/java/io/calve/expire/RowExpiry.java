package io.calve.expire;

import io.calve.catalog.NamespaceName;
import io.calve.catalog.SparkInternals;
import io.calve.catalog.TableHandle;
import io.calve.editor.StagedSnapshot;
import io.calve.retention.RowAge;
import io.calve.retention.RowAge.Cutoff;
import io.calve.rows.FrozenTable;
import io.calve.text.Sizes;
import io.calve.transaction.TableTransaction;
import io.calve.transaction.UncommittedFiles;
import io.calve.work.Jobs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Projections;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;

/**
 * Deletes the rows of the main branch that are past {@code row-max-age}. Files that hold no other
 * rows go by their metadata. Only those that straddle the cutoff are read, by Spark's own DELETE,
 * which works as the table's {@code write.delete.mode} says.
 */
final class RowExpiry {
  /** Iceberg holds every file that a commit removes in memory. */
  private static final int FILES_PER_COMMIT = 100_000;

  private final TableHandle table;
  private final SparkSession spark;
  private final boolean dryRun;
  private long rows;
  private long wholeFiles;
  private boolean exact = true;
  private int commits;
  private String which = "";

  /** Some of the files that are too old as a whole. A dry run only counts them. */
  private static final class Batch {
    private final List<DataFile> held = new ArrayList<>();
    private long files;
    private long rows;
    private boolean exact = true;
    private boolean othersStraddle;
  }

  RowExpiry(TableHandle table, boolean dryRun) {
    this.table = table;
    this.spark = table.spark();
    this.dryRun = dryRun;
  }

  /**
   * Deletes the rows, in one commit or several. After a CommitFailedException it may run again.
   *
   * @param stillWanted is asked just before each commit
   */
  void run(Cutoff cutoff, BooleanSupplier stillWanted) {
    which = cutoff.describe();
    Batch batch;
    do {
      batch = nextBatch(cutoff);
      List<DataFile> files = batch.held;
      if (!files.isEmpty()) {
        commit(stillWanted, () -> removeFiles(files));
      }
      commits += (int) ((batch.files + FILES_PER_COMMIT - 1) / FILES_PER_COMMIT);
      wholeFiles += batch.files;
      rows += batch.rows;
      exact &= batch.exact;
    } while (batch.held.size() == FILES_PER_COMMIT);
    if (batch.othersStraddle) {
      deleteFromOtherFiles(cutoff, stillWanted);
    }
  }

  /** The snapshots that it has added, or in a dry run would. */
  int commits() {
    return commits;
  }

  Optional<String> note() {
    return Optional.of(
            ("row-max-age %s %s%s %s%s. History still holds them until its snapshots expire, and so do"
                    + " tags, other branches and copies from before.")
                .formatted(
                    dryRun ? "would remove" : "removed",
                    exact ? "" : "at most ",
                    Sizes.count(rows, "row"),
                    which,
                    wholeFiles == 0
                        ? ""
                        : ", with "
                            + Sizes.count(wholeFiles, "whole file")
                            + " that held no others"))
        .filter(unused -> commits > 0);
  }

  private Batch nextBatch(Cutoff cutoff) {
    Batch batch = new Batch();
    Map<Integer, Evaluator> partitions = new HashMap<>();
    try (CloseableIterable<FileScanTask> tasks =
        table
            .table()
            .newScan()
            .filter(cutoff.filter())
            .includeColumnStats(List.of(cutoff.column()))
            .ignoreResiduals()
            .planFiles()) {
      for (Iterator<FileScanTask> each = tasks.iterator();
          batch.held.size() < FILES_PER_COMMIT && each.hasNext(); ) {
        FileScanTask task = each.next();
        Evaluator whole =
            partitions.computeIfAbsent(
                task.spec().specId(), id -> wholePartitions(task.spec(), cutoff));
        Optional<Boolean> isOld =
            cutoff.parsed() != null
                ? byOnlyValue(task, cutoff.field(), cutoff.parsed())
                : Optional.of(true)
                    .filter(
                        yes -> whole.eval(task.partition()) || boundsCover(task.file(), cutoff));
        if (isOld.orElse(false)) {
          add(task, batch);
        }
        batch.othersStraddle |= isOld.isEmpty();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return batch;
  }

  private static Evaluator wholePartitions(PartitionSpec spec, Cutoff cutoff) {
    return new Evaluator(spec.partitionType(), Projections.strict(spec).project(cutoff.filter()));
  }

  /** The answer for a whole file, if its partition is the value to parse. */
  private static Optional<Boolean> byOnlyValue(
      FileScanTask task, Types.NestedField field, RowAge.IsOld isOld) {
    List<PartitionField> fields = task.spec().fields();
    for (int i = 0; i < fields.size(); i++) {
      if (fields.get(i).sourceId() == field.fieldId() && fields.get(i).transform().isIdentity()) {
        return Optional.of(isOld.test(task.partition().get(i, Object.class)));
      }
    }
    return Optional.empty();
  }

  /** Iceberg's StrictMetricsEvaluator would take a count of NULLs that is missing for zero. */
  private boolean boundsCover(DataFile file, Cutoff cutoff) {
    Types.NestedField field = cutoff.field();
    ByteBuffer upper = file.upperBounds() == null ? null : file.upperBounds().get(field.fieldId());
    Long nulls =
        file.nullValueCounts() == null ? null : file.nullValueCounts().get(field.fieldId());
    // Writers differ on whether a NULL struct counts as a NULL in each of its fields.
    boolean topLevel = table.metadata().schema().asStruct().field(field.fieldId()) != null;
    return topLevel
        && upper != null
        && (nulls == null ? field.isRequired() : nulls == 0)
        && cutoff.bound() instanceof Long bound
        && Conversions.<Number>fromByteBuffer(field.type(), upper).longValue() < bound;
  }

  private void add(FileScanTask task, Batch batch) {
    if (!dryRun) {
      batch.held.add(task.file().copyWithoutStats());
    }
    batch.files++;
    batch.rows += task.file().recordCount();
    List<DeleteFile> deletes = task.deletes();
    if (deletes.size() == 1 && ContentFileUtil.isFileScoped(deletes.get(0))) {
      batch.rows -= deletes.get(0).recordCount();
    } else if (!deletes.isEmpty()) {
      batch.exact = false;
    }
  }

  private void removeFiles(List<DataFile> files) {
    String what = "expire the rows of " + table.name();
    TableMetadata first = table.metadata();
    UncommittedFiles written = new UncommittedFiles(table.io());
    StagedSnapshot staged =
        new StagedSnapshot(
                FrozenTable.of(table, first).operations(), first, SnapshotRef.MAIN_BRANCH, written)
            .withSummary(StagedSnapshot.summaryOf(spark));
    try {
      table.retrying(
          what,
          base -> {
            try (TableTransaction transaction =
                TableTransaction.on(table, base, what).committing(written)) {
              transaction.commit(
                  TableMetadata.buildFrom(base)
                      .setBranchSnapshot(staged.on(base).delete(files), SnapshotRef.MAIN_BRANCH)
                      .build());
              return base;
            }
          });
      staged.tidy();
    } finally {
      written.discard();
    }
  }

  private void deleteFromOtherFiles(Cutoff cutoff, BooleanSupplier stillWanted) {
    String tooOld =
        " WHERE IDENTIFIER(:column) IS NOT NULL"
            + (cutoff.bound() == null ? "" : " AND IDENTIFIER(:column) < :limit");
    RowAge.IsOld isOld = cutoff.parsed();
    if (isOld == null) {
      delete(cutoff, tooOld, stillWanted);
      return;
    }
    // Spark's own parsers are lenient, and know only the session's zone.
    String function = "calve_is_old_" + UUID.randomUUID().toString().replace("-", "");
    spark.udf().register(function, (UDF1<Object, Boolean>) isOld::test, DataTypes.BooleanType);
    try {
      delete(cutoff, tooOld + " AND " + function + "(IDENTIFIER(:column))", stillWanted);
    } finally {
      spark.sql("DROP TEMPORARY FUNCTION " + function);
    }
  }

  /** The rows are counted first, since a DELETE that finds none would still commit. */
  private void delete(Cutoff cutoff, String tooOld, BooleanSupplier stillWanted) {
    String column =
        TypeUtil.indexQuotedNameById(
                table.metadata().schema().asStruct(), NamespaceName::backticked)
            .get(cutoff.field().fieldId());
    String name =
        table.name().parts().stream()
            .map(NamespaceName::backticked)
            .collect(Collectors.joining("."));
    Map<String, Object> markers =
        Map.of(
            "table",
            name,
            "column",
            Objects.requireNonNull(column),
            "limit",
            Objects.requireNonNullElse(cutoff.boundInSql(), ""));
    // Spark substitutes ${...} even in backticks. But a marker makes Iceberg first look for a view
    // of that name, which a JDBC catalog of schema version 0 refuses.
    String oldRows = " FROM " + (name.contains("${") ? "IDENTIFIER(:table)" : name) + tooOld;
    Jobs jobs = Jobs.of(spark);
    String what = "expire the rows of " + table.name();
    table.catalogs().invalidate(table.name());
    long found =
        jobs.described(
            what, () -> spark.sql("SELECT count(*)" + oldRows, markers).first().getLong(0));
    // In a dry run the whole files are still there.
    long more = dryRun ? found - rows : found;
    if (more > 0) {
      if (!dryRun) {
        Supplier<Dataset<Row>> delete =
            () -> {
              Dataset<Row> query = spark.sql("SELECT *" + oldRows, markers);
              SparkInternals.get().delete(query);
              return query;
            };
        commit(stillWanted, () -> jobs.described(what, delete));
      }
      rows += more;
      commits++;
    }
  }

  private void commit(BooleanSupplier stillWanted, Runnable delete) {
    Snapshot planned = table.metadata().currentSnapshot();
    if (!stillWanted.getAsBoolean()) {
      throw new CommitFailedException("The policy of %s has changed", table.name());
    }
    try {
      delete.run();
    } catch (Exception e) { // SparkException is checked, and thrown undeclared.
      if (ExceptionUtils.indexOfType(e, ValidationException.class) >= 0
          && !planned.equals(table.refresh().currentSnapshot())) {
        throw new CommitFailedException(e, "A rival has changed the old rows of %s", table.name());
      }
      throw e;
    } finally {
      table.catalogs().invalidate(table.name());
    }
  }
}
