package io.calve.format.parquet;

import io.calve.catalog.IcebergVersion;
import io.calve.format.content.BadContentException;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.shaded.org.apache.parquet.format.CompressionCodec;
import org.apache.iceberg.shaded.org.apache.parquet.format.Encoding;
import org.apache.iceberg.shaded.org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.iceberg.shaded.org.apache.parquet.schema.Type.Repetition;
import org.jspecify.annotations.Nullable;

/** Which of Parquet's encodings and codecs Spark's Iceberg readers can decode. */
final class ParquetEncodings {
  private static final long LEVELS = bit(Encoding.RLE) | bit(Encoding.BIT_PACKED);
  private static final long VECTORIZED =
      bit(Encoding.PLAIN)
          | bit(Encoding.PLAIN_DICTIONARY)
          | bit(Encoding.RLE_DICTIONARY)
          | bit(Encoding.DELTA_BINARY_PACKED);
  private static final long KNOWN =
      LEVELS
          | VECTORIZED
          | bit(Encoding.DELTA_LENGTH_BYTE_ARRAY)
          | bit(Encoding.DELTA_BYTE_ARRAY)
          | bit(Encoding.BYTE_STREAM_SPLIT);

  private static final boolean READS_NEW = IcebergVersion.isAtLeast(11);

  private ParquetEncodings() {}

  /** Refuses a chunk that not even a rewrite can read. */
  static void checkReadable(Chunk chunk, ParquetFooters.WriterTraits writer) {
    CompressionCodec codec = CompressionCodec.findByValue(chunk.codec);
    if (codec == null || codec == CompressionCodec.BROTLI || codec == CompressionCodec.LZO) {
      throw BadContentException.unsupported(
          "the file is compressed with "
              + (codec == null ? "an unknown codec" : codec)
              + ", which Spark cannot read");
    } else if (codec == CompressionCodec.LZ4 && !writer.isParquetJava()) {
      throw BadContentException.unsupported(
          "the file is compressed with the deprecated LZ4 codec, which Spark can read only as"
              + " Java writers frame it");
    } else if (((chunk.encodings | chunk.pageEncodings) & ~KNOWN) != 0) {
      throw BadContentException.unsupported("the file uses an encoding that Spark cannot read");
    }
  }

  /** Why the vectorized reader cannot decode this chunk, if it cannot. */
  static @Nullable String obstacle(Chunk chunk, Leaf leaf) {
    if (!leaf.vectorized()) {
      return null;
    }
    long values = chunk.pageEncodings != 0 ? chunk.pageEncodings : chunk.encodings & ~LEVELS;
    if (values == 0 && leaf.physical() == PrimitiveTypeName.BOOLEAN) {
      values = bit(Encoding.RLE);
    }
    long unreadable = values & ~VECTORIZED & ~newIn(chunk, leaf);
    if (leaf.stored().isRepetition(Repetition.OPTIONAL)
        && (chunk.encodings & LEVELS) == bit(Encoding.BIT_PACKED)) {
      unreadable |= bit(Encoding.BIT_PACKED);
    }
    if (unreadable == 0) {
      return null;
    }
    return "uses the "
        + Encoding.findByValue(Long.numberOfTrailingZeros(unreadable))
        + " encoding, which Iceberg's vectorized reader cannot decode";
  }

  /** The chunk's encodings that the vectorized reader learned in Iceberg 1.11, if that runs. */
  static long newIn(Chunk chunk, Leaf leaf) {
    if (!READS_NEW || !leaf.vectorized()) {
      return 0;
    }
    return (chunk.encodings | chunk.pageEncodings)
        & switch (leaf.physical()) {
          case BINARY -> bit(Encoding.DELTA_LENGTH_BYTE_ARRAY) | bit(Encoding.DELTA_BYTE_ARRAY);
          case FLOAT, DOUBLE -> bit(Encoding.BYTE_STREAM_SPLIT);
          default -> 0L;
        };
  }

  static List<String> names(long encodings) {
    return encodings == 0
        ? List.of()
        : Arrays.stream(Encoding.values())
            .filter(each -> (encodings & bit(each)) != 0)
            .map(Encoding::name)
            .toList();
  }

  private static long bit(Encoding encoding) {
    return 1L << encoding.getValue();
  }
}
