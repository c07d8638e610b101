package io.calve.it.support;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/** Writes Parquet files of any physical schema, and alters their footers as other writers would. */
public record ParquetFile(String fields, UnaryOperator<ExampleParquetWriter.Builder> options) {
  public static ParquetFile of(String fields) {
    return new ParquetFile(fields, builder -> builder);
  }

  public ParquetFile with(UnaryOperator<ExampleParquetWriter.Builder> more) {
    return new ParquetFile(fields, builder -> more.apply(options.apply(builder)));
  }

  /** One row for each value, of a schema with one column. */
  public Path column(Path file, Object... values) {
    return rows(
        file, Stream.of(values).map(value -> new Object[] {value}).toArray(Object[][]::new));
  }

  /** A group is an array, the values of a repeated field are a list, and null is left out. */
  public Path rows(Path file, Object[]... rows) {
    MessageType type = MessageTypeParser.parseMessageType("message m {" + fields + "}");
    ExampleParquetWriter.Builder builder =
        ExampleParquetWriter.builder(new org.apache.hadoop.fs.Path("file", null, file.toString()))
            .withConf(SharedSpark.plain().sparkContext().hadoopConfiguration())
            .withWriteMode(ParquetFileWriter.Mode.OVERWRITE)
            .withType(type);

    try (ParquetWriter<Group> writer = options.apply(builder).build()) {
      for (Object[] row : rows) {
        writer.write(fill(new SimpleGroup(type), row));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return file;
  }

  public static Object[] row(Object... values) {
    return values;
  }

  public static Path editFooter(Path file, Consumer<FileMetaData> edit) {
    try {
      byte[] bytes = Files.readAllBytes(file);
      int size = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(bytes.length - 8);
      int start = bytes.length - 8 - size;
      FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(bytes, start, size));
      edit.accept(footer);
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      out.write(bytes, 0, start);
      Util.writeFileMetaData(footer, out);
      out.write(
          ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN).putInt(out.size() - start).array());
      out.write(bytes, bytes.length - 4, 4);
      return Files.write(file, out.toByteArray());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Path editChunks(Path file, Consumer<ColumnMetaData> edit) {
    return editFooter(
        file,
        footer -> footer.row_groups.forEach(g -> g.columns.forEach(c -> edit.accept(c.meta_data))));
  }

  private static Group fill(Group group, Object[] values) {
    for (int i = 0; i < values.length; i++) {
      for (Object value : values[i] instanceof List<?> list ? list : Arrays.asList(values[i])) {
        add(group, i, value);
      }
    }
    return group;
  }

  private static void add(Group group, int field, Object value) {
    if (value instanceof Object[] nested) {
      fill(group.addGroup(field), nested);
    } else if (value instanceof Integer number) {
      group.add(field, number.intValue());
    } else if (value instanceof Long number) {
      group.add(field, number.longValue());
    } else if (value instanceof Float number) {
      group.add(field, number.floatValue());
    } else if (value instanceof Double number) {
      group.add(field, number.doubleValue());
    } else if (value instanceof Boolean flag) {
      group.add(field, flag.booleanValue());
    } else if (value instanceof byte[] bytes) {
      group.add(field, Binary.fromConstantByteArray(bytes));
    } else if (value != null) {
      group.add(field, (String) value);
    }
  }
}
