package io.calve.format.parquet;

import io.calve.format.content.Footer.ColumnStats;
import io.calve.format.content.StoredValues.InexactValue;
import io.calve.format.parquet.ParquetFooters.WriterTraits;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.shaded.org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.iceberg.shaded.org.apache.parquet.schema.Type.Repetition;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.NaNUtil;
import org.jspecify.annotations.Nullable;

/** Adds up one column's chunks. A figure that any chunk lacks is unknown for the file. */
final class LeafStatistics {
  private static final String WRONG_BOUNDS =
      "has bounds that are out of order, so filters would skip rows that match";

  private final Leaf leaf;
  private final WriterTraits writer;
  private final boolean floating;
  private long bytes;
  private long nulls;
  private long nans;
  private long newEncodings;
  private boolean bounded;
  private boolean exact = true;
  private @Nullable Object lower;
  private @Nullable Object upper;
  private @Nullable String obstacle;

  /**
   * @param ordered whether the footer defines the order of this column's bounds as its type's
   */
  LeafStatistics(Leaf leaf, WriterTraits writer, boolean ordered) {
    this.leaf = leaf;
    this.writer = writer;
    this.floating = leaf.type().is(TypeID.FLOAT) || leaf.type().is(TypeID.DOUBLE);
    this.bounded = ordered && leaf.physical() != PrimitiveTypeName.INT96;
  }

  void add(Chunk chunk) {
    ParquetEncodings.checkReadable(chunk, writer);
    if (obstacle == null) {
      obstacle = ParquetEncodings.obstacle(chunk, leaf);
    }
    if (leaf.type().natural() instanceof Types.DecimalType decimal && isBytes()) {
      checkDecimalBytes(chunk, decimal);
    }
    newEncodings |= ParquetEncodings.newIn(chunk, leaf);
    bytes += chunk.bytes;
    boolean required = leaf.vectorized() && leaf.stored().isRepetition(Repetition.REQUIRED);
    long chunkNulls = required ? 0 : chunk.nulls;
    nulls = nulls < 0 || chunkNulls < 0 || chunkNulls > chunk.values ? -1 : nulls + chunkNulls;
    if (chunkNulls != chunk.values) {
      boolean hasBounds = bounded && addBounds(chunk);
      bounded = hasBounds;
      long chunkNans = chunk.nans < 0 && hasBounds && writer.boundsShowNaN() ? 0 : chunk.nans;
      nans = nans < 0 || chunkNans < 0 ? -1 : nans + chunkNans;
    }
  }

  @Nullable String obstacle() {
    return obstacle;
  }

  List<String> newEncodings() {
    return ParquetEncodings.names(newEncodings);
  }

  ColumnStats stats() {
    Object least = bounded ? lower : null;
    Object greatest = bounded ? upper : null;
    if (!floating) {
      return new ColumnStats(bytes, nulls, -1, least, greatest, exact);
    }
    // Spark sorts NaN above every number, so an upper bound holds only where there is none.
    return new ColumnStats(
        bytes, nulls, nans, ifSigned(least), nans == 0 ? ifSigned(greatest) : null, exact);
  }

  /** Most writers put -0.0 for a minimum of zero, and 0.0 for a maximum, whatever they held. */
  private @Nullable Object ifSigned(@Nullable Object bound) {
    boolean zero = bound instanceof Number number && number.doubleValue() == 0;
    return zero && !writer.boundsShowNaN() ? null : bound;
  }

  private void checkDecimalBytes(Chunk chunk, Types.DecimalType decimal) {
    if (writer.misordersDecimals() && chunk.min != null) {
      obstacle = "has decimal bounds from a writer known to misorder them";
      bounded = false;
    } else if (chunk.hasBloomFilter
        && leaf.stored().getTypeLength() != TypeUtil.decimalRequiredBytes(decimal.precision())) {
      obstacle = "has a Bloom filter over padded decimals, in which Iceberg would find no value";
    }
  }

  private boolean addBounds(Chunk chunk) {
    boolean modern = chunk.min != null && chunk.max != null;
    Type.PrimitiveType natural = leaf.type().natural();
    if (natural == null || (!modern && (isBytes() || leaf.isUnsigned()))) {
      return false;
    }
    Object min = decode(modern ? chunk.min : chunk.signedMin);
    Object max = decode(modern ? chunk.max : chunk.signedMax);
    if (min == null || max == null) {
      return false;
    }
    Comparator<Object> order = Comparators.forType(natural);
    if (order.compare(min, max) > 0) {
      // Two zeros of different sign are in order.
      boolean zeros = floating && ((Number) min).doubleValue() == ((Number) max).doubleValue();
      obstacle = zeros ? obstacle : WRONG_BOUNDS;
      return false;
    }
    lower = lower == null || order.compare(min, lower) < 0 ? min : lower;
    upper = upper == null || order.compare(max, upper) > 0 ? max : upper;
    exact &= chunk.exact || !isBytes();
    return true;
  }

  private boolean isBytes() {
    return leaf.physical() == PrimitiveTypeName.BINARY
        || leaf.physical() == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
  }

  private @Nullable Object decode(byte @Nullable [] bound) {
    Object physical = bound == null ? null : physical(bound);
    Object value = physical == null ? null : leaf.decoder().apply(physical);
    return value instanceof InexactValue || NaNUtil.isNaN(value) ? null : value;
  }

  private @Nullable Object physical(byte[] bound) {
    ByteBuffer buffer = ByteBuffer.wrap(bound).order(ByteOrder.LITTLE_ENDIAN);
    return switch (leaf.physical()) {
      case BOOLEAN -> bound.length == 1 ? bound[0] != 0 : null;
      case INT32 -> bound.length == Integer.BYTES ? buffer.getInt() : null;
      case INT64 -> bound.length == Long.BYTES ? buffer.getLong() : null;
      case FLOAT -> bound.length == Float.BYTES ? buffer.getFloat() : null;
      case DOUBLE -> bound.length == Double.BYTES ? buffer.getDouble() : null;
      case FIXED_LEN_BYTE_ARRAY -> bound.length == leaf.stored().getTypeLength() ? bound : null;
      case BINARY -> bound;
      case INT96 -> null;
    };
  }
}
