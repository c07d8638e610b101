package io.calve.format.parquet;

import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.content.Footer;
import io.calve.format.content.Limits;
import io.calve.format.content.PerSchemaCache;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.shaded.org.apache.parquet.format.LogicalType;
import org.apache.iceberg.shaded.org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.jspecify.annotations.Nullable;

/**
 * Decodes Parquet footers, building each distinct schema only once. Case labels are
 * parquet.thrift's ids.
 */
public final class ParquetFooters {
  private static final int TRAILER = 8;
  private static final int MAGIC = 4;
  private static final String SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata";
  private static final Pattern VARIANT_TYPE = Pattern.compile("[tT]ype\":\"variant\"");
  // A FileMetaData of version 1 up to its schema, and what follows it when there are no rows.
  private static final byte[] BEFORE_SCHEMA = {0x15, 0x02, 0x19};
  private static final byte[] AFTER_SCHEMA = {0x16, 0x00, 0x19, 0x0C, 0x00};

  private final PerSchemaCache<ByteBuffer, ParquetSchema> schemas = new PerSchemaCache<>();
  private final PerSchemaCache<String, WriterTraits> writers = new PerSchemaCache<>();

  /** Reads the footer of a file that ends in Parquet's magic. */
  public Footer read(FileBytes file) {
    if (file.length() < MAGIC + TRAILER) {
      throw BadContentException.truncated("it starts as Parquet but has no footer");
    }
    byte[] tail = file.tail(TRAILER);
    int size = ByteBuffer.wrap(tail).order(ByteOrder.LITTLE_ENDIAN).getInt(tail.length - TRAILER);
    long dataEnd = file.length() - TRAILER - Integer.toUnsignedLong(size);
    if (dataEnd < MAGIC) {
      throw BadContentException.damaged("its footer claims to be longer than the file");
    }
    Limits.checkFooter(Integer.toUnsignedLong(size));
    tail = file.tail(size + TRAILER);
    Sections sections = new Sections(tail, tail.length - TRAILER - size, tail.length - TRAILER);
    if (sections.schema == null || sections.rowGroups == null) {
      throw Thrift.malformed();
    }
    ParquetSchema schema = schemas.get(sections.schema, ParquetFooters::parseSchema);
    if (schema.mayHideVariants() && sections.sparkDeclaresVariant()) {
      schema = schema.withUnmarkedVariants();
    }
    WriterTraits writer = writers.get(sections.createdBy, WriterTraits::of);
    List<LeafStatistics> leaves = new ArrayList<>(schema.leaves().size());
    for (Leaf leaf : schema.leaves()) {
      leaves.add(new LeafStatistics(leaf, writer, !sections.otherOrders.get(leaves.size())));
    }
    RowGroups groups = new RowGroups(leaves, dataEnd);
    groups.readAll(sections.rowGroups);
    return new ParquetFooter(file, schema, groups, sections.metadata);
  }

  /** Gives the schema alone to Parquet's own decoder, which is the one that Iceberg will use. */
  private static ParquetSchema parseSchema(ByteBuffer encoded) {
    byte[] elements = encoded.array();
    checkLimits(new Thrift(elements, 0, elements.length));
    ByteBuffer footer =
        ByteBuffer.allocate(BEFORE_SCHEMA.length + elements.length + AFTER_SCHEMA.length);
    footer.put(BEFORE_SCHEMA).put(elements).put(AFTER_SCHEMA);
    try {
      return new ParquetSchema(
          new ParquetMetadataConverter(ParquetRows.options())
              .readParquetMetadata(
                  new ByteArrayInputStream(footer.array()), ParquetMetadataConverter.NO_FILTER)
              .getFileMetaData()
              .getSchema());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  // A list or a map takes two of Parquet's levels, and a map has one element more than fields.
  private static void checkLimits(Thrift in) {
    int count = in.list();
    Limits.checkFields((count - 1) / 2);
    Deque<Long> childrenLeft = new ArrayDeque<>();
    int leaves = 0;
    for (int i = 0; i < count; i++) {
      long children = 0;
      for (int id = in.field(0); id != 0; id = in.field(id)) {
        if (id == 5) {
          children = in.integer();
        } else if (id == 10 && LogicalType._Fields.findByThriftId(in.fork().field(0)) == null) {
          throw BadContentException.unsupported(
              "the file has a column whose logical type Iceberg's Parquet library does not know");
        } else {
          in.skip();
        }
      }
      if (!childrenLeft.isEmpty()) {
        childrenLeft.push(childrenLeft.pop() - 1);
      }
      Limits.checkFields(children > 0 ? leaves : ++leaves);
      childrenLeft.push(children);
      while (!childrenLeft.isEmpty() && childrenLeft.getFirst() <= 0) {
        childrenLeft.pop();
      }
      Limits.checkDepth(childrenLeft.size() / 2);
    }
  }

  /** The top level of a footer. Row groups are decoded later, once the writer is known. */
  private static final class Sections {
    private final Map<String, String> metadata = new HashMap<>();
    private final BitSet otherOrders = new BitSet();
    private @Nullable ByteBuffer schema;
    private @Nullable Thrift rowGroups;
    private @Nullable Thrift sparkSchema;
    private String createdBy = "";

    Sections(byte[] bytes, int start, int end) {
      Thrift in = new Thrift(bytes, start, end);
      for (int id = in.field(0); id != 0; id = in.field(id)) {
        switch (id) {
          case 2 -> {
            int from = in.position();
            in.skip();
            schema = ByteBuffer.wrap(Arrays.copyOfRange(bytes, from, in.position()));
          }
          case 4 -> {
            rowGroups = in.fork();
            in.skip();
          }
          case 5 -> readMetadata(in);
          case 6 -> createdBy = in.text();
          case 7 -> readOrders(in);
          case 8 -> throw BadContentException.unsupported("the file has encrypted columns");
          default -> in.skip();
        }
      }
    }

    boolean sparkDeclaresVariant() {
      return sparkSchema != null && VARIANT_TYPE.matcher(sparkSchema.text()).find();
    }

    private void readMetadata(Thrift in) {
      int count = in.list();
      Limits.checkSections(count);
      for (int i = 0; i < count; i++) {
        String key = "";
        for (int id = in.field(0); id != 0; id = in.field(id)) {
          if (id == 1) {
            key = in.text();
          } else if (id == 2 && ParquetFooter.isOfInterest(key)) {
            metadata.put(key, in.text());
          } else if (id == 2 && key.equals(SPARK_SCHEMA)) {
            sparkSchema = in.fork();
            in.skip();
          } else {
            in.skip();
          }
        }
      }
    }

    private void readOrders(Thrift in) {
      int count = in.list();
      for (int i = 0; i < count; i++) {
        for (int id = in.field(0); id != 0; id = in.field(id)) {
          otherOrders.set(i, id != 1);
          in.skip();
        }
      }
    }
  }

  /**
   * What the program that wrote a file implies about it.
   *
   * @param boundsShowNaN a NaN in a chunk becomes its maximum; other writers leave NaN out
   * @param misordersDecimals bounds of decimals stored as bytes were compared in the wrong order
   */
  record WriterTraits(boolean isParquetJava, boolean boundsShowNaN, boolean misordersDecimals) {
    private static final Pattern JAVA = Pattern.compile("parquet-mr version 1\\.(\\d{1,3})\\.");

    static WriterTraits of(String createdBy) {
      Matcher java = JAVA.matcher(createdBy);
      int minor = java.lookingAt() ? Integer.parseInt(java.group(1)) : -1;
      return new WriterTraits(
          createdBy.startsWith("parquet-mr"),
          minor >= 10 && minor <= 17,
          createdBy.startsWith("parquet-cpp version"));
    }
  }
}
