package io.calve.format.parquet;

import io.calve.format.content.FileBytes;
import io.calve.format.content.Footer.StoredRows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.shaded.org.apache.parquet.ParquetReadOptions;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReadStore;
import org.apache.iceberg.shaded.org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.iceberg.shaded.org.apache.parquet.io.ColumnIOFactory;
import org.apache.iceberg.shaded.org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.iceberg.shaded.org.apache.parquet.io.InputFile;
import org.apache.iceberg.shaded.org.apache.parquet.io.RecordReader;
import org.apache.iceberg.shaded.org.apache.parquet.io.SeekableInputStream;
import org.apache.iceberg.shaded.org.apache.parquet.io.api.Binary;
import org.apache.iceberg.shaded.org.apache.parquet.io.api.Converter;
import org.apache.iceberg.shaded.org.apache.parquet.io.api.GroupConverter;
import org.apache.iceberg.shaded.org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.iceberg.shaded.org.apache.parquet.io.api.RecordMaterializer;
import org.apache.iceberg.shaded.org.apache.parquet.schema.GroupType;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;
import org.apache.iceberg.shaded.org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** Reads rows with Parquet's own record assembly, which knows every encoding and list form. */
final class ParquetRows implements StoredRows {
  private final FileBytes file;
  private final ParquetSchema schema;
  private final int[] positions;
  private final MessageType projection;
  private @Nullable ParquetFileReader reader;
  private @Nullable RecordReader<@Nullable Object[]> records;
  private long left;

  ParquetRows(FileBytes file, ParquetSchema schema, BitSet positions) {
    this.file = file;
    this.schema = schema;
    this.positions = positions.stream().toArray();
    MessageType message = schema.message();
    this.projection =
        new MessageType(message.getName(), positions.stream().mapToObj(message::getType).toList());
  }

  @Override
  public @Nullable Object @Nullable [] next() throws IOException {
    while (records == null || left == 0) {
      if (reader == null) {
        reader = open();
      }
      PageReadStore pages = reader.readNextRowGroup();
      if (pages == null) {
        return null;
      }
      left = pages.getRowCount();
      records =
          new ColumnIOFactory(reader.getFileMetaData().getCreatedBy())
              .getColumnIO(projection, schema.message())
              .getRecordReader(pages, new Materializer(projection));
    }
    left--;
    @Nullable Object[] physical = records.read();
    @Nullable Object[] row = new Object[schema.message().getFieldCount()];
    for (int i = 0; i < positions.length; i++) {
      row[positions[i]] = schema.read(positions[i], physical[i]);
    }
    return row;
  }

  @Override
  public void close() throws IOException {
    if (reader != null) {
      reader.close();
    }
  }

  /** Options that load no Hadoop configuration. Closing a reader releases their codecs. */
  static ParquetReadOptions options() {
    return ParquetReadOptions.builder(new PlainParquetConfiguration())
        .withUseHadoopVectoredIo(false)
        .usePageChecksumVerification()
        .build();
  }

  private ParquetFileReader open() throws IOException {
    ParquetFileReader opened = ParquetFileReader.open(new Input(file), options());
    opened.setRequestedSchema(projection);
    return opened;
  }

  private record Input(FileBytes file) implements InputFile {
    @Override
    public long getLength() {
      return file.length();
    }

    @Override
    public SeekableInputStream newStream() {
      var stream = file.open();
      return new DelegatingSeekableInputStream(stream) {
        @Override
        public long getPos() throws IOException {
          return stream.getPos();
        }

        @Override
        public void seek(long position) throws IOException {
          stream.seek(position);
        }
      };
    }
  }

  private static final class Materializer extends RecordMaterializer<@Nullable Object[]> {
    private final Group root;

    Materializer(MessageType type) {
      root = new Group(type, row -> {});
    }

    @Override
    public @Nullable Object[] getCurrentRecord() {
      return root.values;
    }

    @Override
    public GroupConverter getRootConverter() {
      return root;
    }
  }

  /** Assembles a group as an array with one slot a field, and a list in each repeated one. */
  private static final class Group extends GroupConverter {
    private final Consumer<Object> parent;
    private final List<Converter> converters = new ArrayList<>();
    private final List<@Nullable List<Object>> repeated = new ArrayList<>();
    private @Nullable Object[] values = new Object[0];

    Group(GroupType type, Consumer<Object> parent) {
      this.parent = parent;
      for (Type field : type.getFields()) {
        int slot = converters.size();
        Consumer<Object> sink = value -> put(slot, value);
        converters.add(
            field.isPrimitive() ? new Primitive(sink) : new Group(field.asGroupType(), sink));
        repeated.add(field.isRepetition(Type.Repetition.REPEATED) ? List.of() : null);
      }
    }

    @Override
    public Converter getConverter(int slot) {
      return converters.get(slot);
    }

    @Override
    public void start() {
      repeated.replaceAll(list -> list == null ? null : new ArrayList<>());
      values = repeated.toArray();
    }

    @Override
    public void end() {
      parent.accept(values);
    }

    private void put(int slot, Object value) {
      List<Object> list = repeated.get(slot);
      if (list == null) {
        values[slot] = value;
      } else {
        list.add(value);
      }
    }
  }

  private static final class Primitive extends PrimitiveConverter {
    private final Consumer<Object> parent;

    Primitive(Consumer<Object> parent) {
      this.parent = parent;
    }

    @Override
    public void addBinary(Binary value) {
      parent.accept(value.getBytes());
    }

    @Override
    public void addBoolean(boolean value) {
      parent.accept(value);
    }

    @Override
    public void addDouble(double value) {
      parent.accept(value);
    }

    @Override
    public void addFloat(float value) {
      parent.accept(value);
    }

    @Override
    public void addInt(int value) {
      parent.accept(value);
    }

    @Override
    public void addLong(long value) {
      parent.accept(value);
    }
  }
}
