package io.calve.snapshot;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.records.CopyMark;
import io.calve.rows.RowPredicate;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Settles which condition, if any, chooses the rows of one copy.
 *
 * @param given the argument {@code where}
 * @param isForNamespace whether it is meant only for the tables that have its columns
 */
public record RowChoice(@Nullable RowPredicate given, boolean isForNamespace) {
  /** A misspelt column must not give whole copies of all tables. */
  public static void requireATableThatFits(
      Catalogs catalogs, NamespaceName namespace, RowPredicate where) {
    if (catalogs.list(namespace).stream()
        .flatMap(name -> catalogs.find(name).stream())
        .noneMatch(table -> where.fits(catalogs.spark(), table.metadata().schema()))) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "Cannot use '%s' as the argument where: no Iceberg table of %s has all of its columns."
              + " Check their names.",
          where.text(), namespace);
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
