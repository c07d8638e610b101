package io.calve.spark;

import io.calve.columns.SchemaHistory;
import io.calve.rows.RowFiles;
import io.calve.rows.RowPredicate;
import io.calve.rows.RowPredicate.FileFilters;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.annotation.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.ObjLongConsumer;
import org.apache.commons.collections4.SetUtils;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.orc.ORC;
import org.apache.iceberg.orc.OrcRowWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.parquet.ParquetValueWriter;
import org.apache.iceberg.shaded.org.apache.avro.io.DatumWriter;
import org.apache.iceberg.shaded.org.apache.orc.TypeDescription;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.SparkUtil;
import org.apache.iceberg.spark.data.SparkAvroWriter;
import org.apache.iceberg.spark.data.SparkOrcReader;
import org.apache.iceberg.spark.data.SparkOrcWriter;
import org.apache.iceberg.spark.data.SparkParquetReaders;
import org.apache.iceberg.spark.data.SparkParquetWriters;
import org.apache.iceberg.spark.data.SparkPlannedAvroReader;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Uses the readers and writers of Iceberg's Spark module, so a row is what a query would see. */
public final class SparkRowFiles implements RowFiles {
  private static final Set<Integer> LINEAGE =
      Set.of(
          MetadataColumns.ROW_ID.fieldId(), MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId());

  @Override
  public Column bind(RowPredicate predicate, Dataset<Row> rows) {
    return CatalystPredicates.bind(predicate, rows);
  }

  @Override
  public void requireShallow(RowPredicate predicate) {
    CatalystPredicates.requireShallow(predicate);
  }

  @Override
  public Column bindMask(String column, RowPredicate expression, DataType type, Dataset<Row> rows) {
    return CatalystMasks.bind(column, expression, type, rows);
  }

  @Override
  public @Nullable Column askSubqueries(SparkSession spark, RowPredicate predicate) {
    return Subqueries.answered(spark, predicate);
  }

  @Override
  public FileFilters filters(RowPredicate predicate, Dataset<Row> noRows, Schema schema) {
    return CatalystPredicates.filters(predicate, noRows, schema);
  }

  @Override
  public Test compile(
      SparkSession spark, RowPredicate predicate, Schema schema, @Nullable String guard) {
    return CompiledCondition.of(spark, predicate, schema, guard);
  }

  @Override
  public void forEachKey(Source source, Schema key, ObjLongConsumer<List<@Nullable Object>> keys) {
    StructType type = SparkSchemaUtil.convert(key);
    forEach(source, key, (row, position) -> keys.accept(values(row, type), position));
  }

  @Override
  public FileAppender<?> copy(Source source, Schema schema, LongPredicate wanted, Target target) {
    if (!SchemaHistory.isKnownToSpark(schema.asStruct())) {
      return GenericFileCopy.copy(source, schema, wanted, target);
    }
    try (FileAppender<InternalRow> writer = create(source.format(), schema, target)) {
      forEach(
          source,
          schema,
          (row, position) -> {
            if (wanted.test(position)) {
              writer.add(row);
            }
          });
      return writer;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + target.file().location(), e);
    }
  }

  /** A row is valid only until the next. */
  static void forEach(Source source, Schema schema, ObjLongConsumer<InternalRow> consumer) {
    try (CloseableIterable<InternalRow> rows = open(source, schema)) {
      long position = 0;
      for (InternalRow row : rows) {
        Threads.checkCancelled();
        consumer.accept(row, position++);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + source.file().location(), e);
    }
  }

  private static CloseableIterable<InternalRow> open(Source source, Schema schema) {
    Map<Integer, @Nullable Object> constants = constants(source, schema, SparkRowFiles::toSpark);
    return switch (source.format()) {
      case PARQUET ->
          Parquet.read(source.file())
              .project(schema)
              .withNameMapping(source.mapping())
              .reuseContainers()
              .createReaderFunc(
                  stored ->
                      SparkParquetReaders.buildReader(
                          schema, UnreadColumns.leftOut(stored, schema), constants))
              .build();
      case ORC ->
          ORC.read(source.file())
              .project(storedPart(schema, constants))
              .withNameMapping(source.mapping())
              .createReaderFunc(stored -> new SparkOrcReader(schema, stored, constants))
              .build();
      default ->
          Avro.read(source.file())
              .project(schema)
              .withNameMapping(source.mapping())
              .reuseContainers()
              .createResolvingReader(
                  expected ->
                      UnreadColumns.skippedBy(
                          SparkPlannedAvroReader.create(expected, constants), expected))
              .build();
    };
  }

  private static FileAppender<InternalRow> create(FileFormat format, Schema schema, Target target)
      throws IOException {
    StructType type = SparkSchemaUtil.convert(schema);
    return create(
        format,
        schema,
        target,
        stored -> SparkParquetWriters.buildWriter(type, stored),
        SparkOrcWriter::new,
        stored -> new SparkAvroWriter(type));
  }

  /** A writer for any kind of row, given how each format writes that. */
  static <T> FileAppender<T> create(
      FileFormat format,
      Schema schema,
      Target target,
      Function<MessageType, ParquetValueWriter<?>> parquet,
      BiFunction<Schema, TypeDescription, OrcRowWriter<?>> orc,
      Function<org.apache.iceberg.shaded.org.apache.avro.Schema, DatumWriter<?>> avro)
      throws IOException {
    return switch (format) {
      case PARQUET ->
          Parquet.write(target.file())
              .schema(schema)
              .setAll(target.properties())
              .metricsConfig(target.metrics())
              .createWriterFunc(parquet)
              .build();
      case ORC ->
          ORC.write(target.file())
              .schema(schema)
              .setAll(target.properties())
              .metricsConfig(target.metrics())
              .createWriterFunc(orc)
              .build();
      default ->
          Avro.write(target.file())
              .schema(schema)
              .setAll(target.properties())
              .metricsConfig(target.metrics())
              .createWriterFunc(avro)
              .build();
    };
  }

  /** The values that a reader fills in, in the form that it wants. */
  static Map<Integer, @Nullable Object> constants(
      Source source, Schema schema, BiFunction<Type, @Nullable Object, @Nullable Object> form) {
    Map<Integer, @Nullable Object> constants = new HashMap<>(source.constants());
    constants.keySet().removeIf(id -> schema.findField(id) == null);
    constants.replaceAll(
        (id, value) -> form.apply(schema.findType(id), narrowed(schema.findType(id), value)));
    return constants;
  }

  /** What ORC's reader is to take from the file. */
  static Schema storedPart(Schema schema, Map<Integer, @Nullable Object> constants) {
    return TypeUtil.selectNot(schema, SetUtils.difference(constants.keySet(), LINEAGE));
  }

  /** A partition has its column's present type, which may be wider than the one that is read. */
  private static @Nullable Object narrowed(Type type, @Nullable Object value) {
    if (value instanceof Number number && type.typeId() == Type.TypeID.INTEGER) {
      return number.intValue();
    } else if (value instanceof Number number && type.typeId() == Type.TypeID.FLOAT) {
      return number.floatValue();
    }
    return value;
  }

  private static @Nullable Object toSpark(Type type, @Nullable Object value) {
    return value instanceof byte[] ? value : SparkUtil.internalToSpark(type, value);
  }

  private static List<@Nullable Object> values(InternalRow row, StructType type) {
    List<@Nullable Object> values = new ArrayList<>();
    for (StructField field : type.fields()) {
      int position = values.size();
      Object value = row.isNullAt(position) ? null : row.get(position, field.dataType());
      if (value instanceof InternalRow struct) {
        value = values(struct, (StructType) field.dataType());
      } else if (value instanceof byte[] bytes) {
        value = HexFormat.of().formatHex(bytes);
      } else if (value instanceof Decimal || value instanceof UTF8String) {
        value = value.toString();
      }
      values.add(value);
    }
    return values;
  }
}
