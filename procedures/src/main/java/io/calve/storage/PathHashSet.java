package io.calve.storage;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.codec.digest.MurmurHash3;

/**
 * A set of files at 8 bytes a slot, as hashes of their keys. Two files share one about once in 2^64
 * pairs, and the set then claims a file that it lacks, so it must never say what to delete.
 *
 * <p>Several threads may add at once, and several may look up once the adding has ended.
 */
public final class PathHashSet {
  private static final int SHARD_BITS = 8;
  private static final long EMPTY = 0;

  private final Shard[] shards = new Shard[1 << SHARD_BITS];
  private final AtomicLong size = new AtomicLong();

  public PathHashSet() {
    Arrays.setAll(shards, unused -> new Shard());
  }

  /** The same for every spelling of a path. */
  public static long of(String path) {
    return ofKey(Location.key(path));
  }

  /** Never {@link #EMPTY}. */
  public static long ofKey(String key) {
    long hash = MurmurHash3.hash128x64(key.getBytes(StandardCharsets.UTF_8))[0];
    return hash == EMPTY ? 1 : hash;
  }

  /** True if the set lacked it. */
  public boolean add(String path) {
    return add(of(path));
  }

  /** The same for what {@link #ofKey} gave. */
  public boolean add(long print) {
    boolean isNew = shardOf(print).add(print);
    if (isNew) {
      size.incrementAndGet();
    }
    return isNew;
  }

  public boolean mayContain(String path) {
    return mayContain(of(path));
  }

  public boolean mayContain(long print) {
    long[] slots = shardOf(print).slots;
    return slots[find(slots, print)] == print;
  }

  public long size() {
    return size.get();
  }

  private Shard shardOf(long print) {
    return shards[(int) (print >>> (Long.SIZE - SHARD_BITS))];
  }

  /** The slot that holds the value, or else the free one where it belongs. */
  private static int find(long[] slots, long print) {
    int slot = (int) print & (slots.length - 1);
    while (slots[slot] != EMPTY && slots[slot] != print) {
      slot = (slot + 1) & (slots.length - 1);
    }
    return slot;
  }

  /** An open-addressed table, at most three quarters full. */
  private static final class Shard {
    private long[] slots = new long[16];
    private int used;

    synchronized boolean add(long print) {
      int slot = find(slots, print);
      if (slots[slot] == print) {
        return false;
      }
      slots[slot] = print;
      if (++used > slots.length / 4 * 3) {
        long[] larger = new long[2 * slots.length];
        for (long each : slots) {
          if (each != EMPTY) {
            larger[find(larger, each)] = each;
          }
        }
        slots = larger;
      }
      return true;
    }
  }
}
