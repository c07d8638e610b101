package io.calve.format.orc;

import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Footer.StoredRows;
import io.calve.format.content.StoredValues;
import io.calve.format.content.ValueType;
import io.calve.work.Threads;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.hadoop.HadoopStreams;
import org.apache.iceberg.shaded.org.apache.orc.OrcFile;
import org.apache.iceberg.shaded.org.apache.orc.Reader;
import org.apache.iceberg.shaded.org.apache.orc.RecordReader;
import org.apache.iceberg.shaded.org.apache.orc.TypeDescription;
import org.apache.iceberg.shaded.org.apache.orc.storage.ql.exec.vector.BytesColumnVector;
import org.apache.iceberg.shaded.org.apache.orc.storage.ql.exec.vector.ColumnVector;
import org.apache.iceberg.shaded.org.apache.orc.storage.ql.exec.vector.DecimalColumnVector;
import org.apache.iceberg.shaded.org.apache.orc.storage.ql.exec.vector.DoubleColumnVector;
import org.apache.iceberg.shaded.org.apache.orc.storage.ql.exec.vector.ListColumnVector;
import org.apache.iceberg.shaded.org.apache.orc.storage.ql.exec.vector.LongColumnVector;
import org.apache.iceberg.shaded.org.apache.orc.storage.ql.exec.vector.MapColumnVector;
import org.apache.iceberg.shaded.org.apache.orc.storage.ql.exec.vector.StructColumnVector;
import org.apache.iceberg.shaded.org.apache.orc.storage.ql.exec.vector.TimestampColumnVector;
import org.apache.iceberg.shaded.org.apache.orc.storage.ql.exec.vector.VectorizedRowBatch;
import org.apache.iceberg.types.Type.TypeID;
import org.jspecify.annotations.Nullable;

/** Reads rows with the file's own schema, so that ORC converts nothing. */
final class OrcRows implements StoredRows {
  private static final Duration MOST_TIME_PER_BATCH = Duration.ofSeconds(30);

  private final FileBytes file;
  private final List<Column> columns;
  private final int[] positions;
  private final boolean proleptic;
  private @Nullable Reader reader;
  private @Nullable RecordReader batches;
  private VectorizedRowBatch batch = new VectorizedRowBatch(0, 0);
  private int row;

  OrcRows(FileBytes file, List<Column> columns, BitSet positions, boolean proleptic) {
    this.file = file;
    this.columns = columns;
    this.positions = positions.stream().toArray();
    this.proleptic = proleptic;
  }

  @Override
  public @Nullable Object @Nullable [] next() throws IOException {
    if (batches == null) {
      batches = open();
    }
    while (row >= batch.size) {
      row = 0;
      RecordReader open = batches;
      if (!SpinGuard.call(MOST_TIME_PER_BATCH, () -> open.nextBatch(batch))) {
        return null;
      }
    }
    @Nullable Object[] values = new Object[columns.size()];
    for (int position : positions) {
      values[position] = value(columns.get(position), batch.cols[position], row);
    }
    row++;
    return values;
  }

  @Override
  public void close() throws IOException {
    if (batches != null) {
      batches.close();
    }
    if (reader != null) {
      reader.close();
    }
  }

  private RecordReader open() throws IOException {
    OrcFile.ReaderOptions options =
        OrcFile.readerOptions(new Configuration(false))
            .filesystem(new OneFile(file))
            .maxLength(file.length())
            .useUTCTimestamp(true)
            .convertToProlepticGregorian(proleptic);
    reader = OrcFile.createReader(new Path("file.orc"), options);
    TypeDescription schema = reader.getSchema();
    boolean[] included = new boolean[schema.getMaximumId() + 1];
    included[0] = true;
    for (int position : positions) {
      TypeDescription column = schema.getChildren().get(position);
      Arrays.fill(included, column.getId(), column.getMaximumId() + 1, true);
    }
    batch = schema.createRowBatch();
    return reader.rows(reader.options().include(included));
  }

  private static @Nullable Object value(Column column, ColumnVector vector, int index) {
    int at = vector.isRepeating ? 0 : index;
    if (!vector.noNulls && vector.isNull[at]) {
      return null;
    }
    return switch (column.type().kind()) {
      case STRUCT -> values(column.children(), ((StructColumnVector) vector).fields, at);
      case LIST -> list(column.children().get(0), (ListColumnVector) vector, at);
      case MAP -> map(column.children(), (MapColumnVector) vector, at);
      case UNSUPPORTED -> null;
      default -> primitive(column.type(), vector, at);
    };
  }

  private static Object values(List<Column> fields, ColumnVector[] vectors, int at) {
    @Nullable Object[] values = new Object[vectors.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = value(fields.get(i), vectors[i], at);
    }
    return values;
  }

  private static Object list(Column element, ListColumnVector vector, int at) {
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 0; i < vector.lengths[at]; i++) {
      values.add(value(element, vector.child, (int) vector.offsets[at] + i));
    }
    return values;
  }

  private static Object map(List<Column> pair, MapColumnVector vector, int at) {
    ColumnVector[] vectors = {vector.keys, vector.values};
    List<Object> entries = new ArrayList<>();
    for (int i = 0; i < vector.lengths[at]; i++) {
      entries.add(values(pair, vectors, (int) vector.offsets[at] + i));
    }
    return entries;
  }

  private static Object primitive(ValueType type, ColumnVector vector, int at) {
    if (vector instanceof LongColumnVector longs) {
      long value = longs.vector[at];
      if (type.is(TypeID.BOOLEAN)) {
        return value != 0;
      }
      return type.is(TypeID.INTEGER) || type.is(TypeID.DATE)
          ? (Object) (int) value
          : (Object) value;
    } else if (vector instanceof DoubleColumnVector doubles) {
      double value = doubles.vector[at];
      return type.is(TypeID.FLOAT) ? (Object) (float) value : (Object) value;
    } else if (vector instanceof TimestampColumnVector timestamps) {
      return StoredValues.timestamp(Math.floorDiv(timestamps.time[at], 1000), timestamps.nanos[at]);
    } else if (vector instanceof DecimalColumnVector decimals) {
      return decimals.vector[at].getHiveDecimal().bigDecimalValue();
    }
    BytesColumnVector bytes = (BytesColumnVector) vector;
    int start = bytes.start[at];
    byte[] value =
        bytes.length[at] == 0
            ? new byte[0]
            : Arrays.copyOfRange(bytes.vector[at], start, start + bytes.length[at]);
    if (type.kind() == ValueType.Kind.UUID) {
      return StoredValues.uuid(value);
    }
    return type.is(TypeID.STRING) ? StoredValues.text(value) : ByteBuffer.wrap(value);
  }

  /** ORC opens files only through a Hadoop file system. */
  private static final class OneFile extends FilterFileSystem {
    private final FileBytes file;

    OneFile(FileBytes file) {
      this.file = file;
    }

    @Override
    public FSDataInputStream open(Path path) {
      return new FSDataInputStream(HadoopStreams.wrap(file.open()));
    }
  }

  /**
   * Gives up on a decoder that uses far more processor time than any intact file needs. ORC's
   * reader of integers takes the end of a damaged stream for a short read, and tries again billions
   * of times. It cannot be interrupted, so it is left to itself on a daemon thread.
   */
  static final class SpinGuard {
    private static final long LOOK_EVERY_MILLIS = 200;

    private SpinGuard() {}

    /** Time spent waiting for storage does not count. */
    static <T> T call(Duration most, Callable<T> decoder) {
      FutureTask<T> task = new FutureTask<>(decoder);
      Thread thread = new Thread(task, "calve-orc");
      thread.setDaemon(true);
      thread.start();
      while (true) {
        try {
          return task.get(LOOK_EVERY_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
          if (ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId())
              > most.toNanos()) {
            throw BadContentException.damaged("ORC's reader does not get past one of its streams");
          }
        } catch (ExecutionException e) {
          return ExceptionUtils.rethrow(e.getCause());
        } catch (InterruptedException e) {
          thread.interrupt();
          Thread.currentThread().interrupt();
          Threads.checkCancelled();
        }
      }
    }
  }
}
