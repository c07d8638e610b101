package io.calve.rows;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.function.ObjLongConsumer;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * Resolves conditions with Spark's analyzer, and reads and copies single files by row position,
 * with the readers and writers that Spark uses, on any thread and with no Spark job. No delete file
 * is applied. Found with {@link ServiceLoader}.
 */
public interface RowFiles extends Serializable {
  /**
   * A data file, or a file of equality deletes.
   *
   * @param constants by field id, in Iceberg's internal form; they stand in for the file's columns
   */
  record Source(
      InputFile file,
      FileFormat format,
      Map<Integer, @Nullable Object> constants,
      @Nullable NameMapping mapping) {}

  /** How to write a copy. */
  record Target(OutputFile file, Map<String, String> properties, MetricsConfig metrics) {}

  /** A condition, ready to be put to the rows of a file. */
  interface Test extends Serializable {
    /** The top-level columns that it reads. */
    Schema columns();

    void forEachMatch(Source source, LongConsumer positions);
  }

  static RowFiles get() {
    return ServiceLoader.load(RowFiles.class, RowFiles.class.getClassLoader())
        .findFirst()
        .orElseThrow();
  }

  /** See {@link RowPredicate#on}. */
  Column bind(RowPredicate predicate, Dataset<Row> rows);

  /**
   * The value of a mask for these rows, in its column's type. Refuses an expression that does not
   * fit them, or whose result INSERT would not take for that type.
   *
   * @param expression with the time and the zone that it is asked in
   */
  Column bindMask(String column, RowPredicate expression, DataType type, Dataset<Row> rows);

  /** Refuses a condition that nests too deep for Spark's parser. */
  void requireShallow(RowPredicate predicate);

  /** See {@link RowPredicate#withSubqueriesAsked}. Null if it has none. */
  @Nullable Column askSubqueries(SparkSession spark, RowPredicate predicate);

  /** See {@link RowPredicate#filters}. */
  RowPredicate.FileFilters filters(RowPredicate predicate, Dataset<Row> noRows, Schema schema);

  /**
   * Refuses what {@link RowPredicate#on} refuses.
   *
   * @param guard SQL of Calve's own that must hold too, if any
   */
  Test compile(SparkSession spark, RowPredicate predicate, Schema schema, @Nullable String guard);

  /**
   * Gives each row's values of these primitives, or structs of them, with its position. Equal
   * values give equal lists; an int, a long or a string comes as Java's.
   */
  void forEachKey(Source source, Schema key, ObjLongConsumer<List<@Nullable Object>> keys);

  /** Writes the rows at the wanted positions in their order and format. Gives the closed writer. */
  FileAppender<?> copy(Source source, Schema schema, LongPredicate wanted, Target target);
}
