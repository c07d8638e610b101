package io.calve.format.parquet;

import io.calve.format.content.BadContentException;
import org.jspecify.annotations.Nullable;

/** The footer's entry for one column of one row group. Case labels are parquet.thrift's ids. */
final class Chunk {
  private static final int DATA_PAGE = 0;
  private static final int DATA_PAGE_V2 = 3;

  int codec;

  /** One bit for each encoding of values or levels. */
  long encodings;

  /** One bit for each encoding of a data page's values, or none if the writer did not say. */
  long pageEncodings;

  long values;
  long bytes = -1;
  long nulls = -1;
  long nans = -1;
  boolean exact = true;
  boolean hasBloomFilter;
  byte @Nullable [] min;
  byte @Nullable [] max;

  /** The deprecated bounds, always in signed order. */
  byte @Nullable [] signedMin;

  byte @Nullable [] signedMax;
  private long dataOffset = -1;
  private long dictionaryOffset;

  static Chunk read(Thrift in) {
    Chunk chunk = new Chunk();
    for (int id = in.field(0); id != 0; id = in.field(id)) {
      switch (id) {
        case 1 -> {
          if (!in.text().isEmpty()) {
            throw BadContentException.unsupported(
                "the file is a Parquet summary, whose rows are in other files");
          }
        }
        case 3 -> chunk.readMetadata(in);
        default -> in.skip();
      }
    }
    if (chunk.dataOffset < 0 || chunk.bytes < 0) {
      throw Thrift.malformed();
    }
    return chunk;
  }

  long start() {
    return dictionaryOffset > 0 && dictionaryOffset < dataOffset ? dictionaryOffset : dataOffset;
  }

  private void readMetadata(Thrift in) {
    for (int id = in.field(0); id != 0; id = in.field(id)) {
      switch (id) {
        case 2 -> {
          for (int left = in.list(); left > 0; left--) {
            encodings |= 1L << in.integer();
          }
        }
        case 4 -> codec = (int) in.integer();
        case 5 -> values = in.integer();
        case 7 -> bytes = in.integer();
        case 9 -> dataOffset = in.integer();
        case 11 -> dictionaryOffset = in.integer();
        case 12 -> readStatistics(in);
        case 13 -> {
          for (int left = in.list(); left > 0; left--) {
            readPageCount(in);
          }
        }
        case 14 -> hasBloomFilter = in.integer() > 0;
        default -> in.skip();
      }
    }
  }

  private void readStatistics(Thrift in) {
    for (int id = in.field(0); id != 0; id = in.field(id)) {
      switch (id) {
        case 1 -> signedMax = in.binary();
        case 2 -> signedMin = in.binary();
        case 3 -> nulls = in.integer();
        case 5 -> max = in.binary();
        case 6 -> min = in.binary();
        case 7, 8 -> exact &= in.flag();
        case 9 -> nans = in.integer();
        default -> in.skip();
      }
    }
  }

  private void readPageCount(Thrift in) {
    long pageType = -1;
    long encoding = 0;
    for (int id = in.field(0); id != 0; id = in.field(id)) {
      switch (id) {
        case 1 -> pageType = in.integer();
        case 2 -> encoding = in.integer();
        default -> in.skip();
      }
    }
    if (pageType == DATA_PAGE || pageType == DATA_PAGE_V2) {
      pageEncodings |= 1L << encoding;
    }
  }
}
