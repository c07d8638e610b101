package io.calve.storage;

import io.calve.storage.AvroBlocks.Damaged;
import java.nio.charset.StandardCharsets;

/**
 * A cursor over one decompressed Avro block, which only moves forward. Avro's own decoder steps
 * backwards on a negative length, and so can loop for ever, and allocates what a length claims.
 */
final class AvroCursor {
  private byte[] bytes = new byte[0];
  private int position;
  private int end;

  void reset(byte[] block, int length) {
    bytes = block;
    position = 0;
    end = length;
  }

  int remaining() {
    return end - position;
  }

  long number() throws Damaged {
    if (position < end && bytes[position] >= 0) {
      int only = bytes[position++];
      return (only >>> 1) ^ -(only & 1);
    }
    long zigzag = 0;
    for (int shift = 0; shift < Long.SIZE && position < end; shift += 7) {
      byte part = bytes[position++];
      zigzag |= (long) (part & 0x7F) << shift;
      if (part >= 0) {
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
    }
    throw new Damaged("a number does not end");
  }

  String text() throws Damaged {
    long length = number();
    skip(length);
    return new String(bytes, position - (int) length, (int) length, StandardCharsets.UTF_8);
  }

  /** Steps over a string or bytes. */
  void skipSized() throws Damaged {
    skip(number());
  }

  void skip(long count) throws Damaged {
    if (count < 0 || count > remaining()) {
      throw new Damaged("a value claims " + count + " bytes");
    }
    position += (int) count;
  }

  /** How many items of an array or a map must be stepped over one by one; zero at its end. */
  long itemsToSkip() throws Damaged {
    long count = number();
    for (; count < 0; count = number()) {
      skipSized();
    }
    return count;
  }
}
