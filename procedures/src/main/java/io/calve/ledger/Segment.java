package io.calve.ledger;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * An immutable run of entries in the order of their keys, in a file or in memory.
 *
 * @param forgets whether any of its entries is that of an unregistered file
 * @param firstKey no key in the segment sorts before this one
 */
public record Segment(
    String location,
    String tableUuid,
    long length,
    long entries,
    boolean forgets,
    String firstKey,
    byte @Nullable [] content)
    implements Serializable {
  private static final String NOWHERE = "memory";

  /** Holds the entries, which may come in any order, in memory or, if one is given, in a file. */
  public static Segment of(Collection<Registration> entries, @Nullable OutputFile file) {
    List<Registration> sorted = new ArrayList<>(entries);
    sorted.sort(Registration.BY_KEY);
    return write(sorted.iterator(), "", file);
  }

  static Segment stored(
      String location, String tableUuid, long length, long entries, boolean forgets) {
    return new Segment(location, tableUuid, length, entries, forgets, "", null);
  }

  /** Writes sorted entries. Of several with one key, the first is kept. */
  static Segment write(Iterator<Registration> sorted, String tableUuid, @Nullable OutputFile file) {
    ByteArrayOutputStream memory = new ByteArrayOutputStream();
    SegmentWriter writer;
    try (OutputStream out = file == null ? memory : file.create()) {
      writer = new SegmentWriter(out, tableUuid);
      while (sorted.hasNext()) {
        writer.add(sorted.next());
      }
      writer.finish();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Segment(
        file == null ? NOWHERE : file.location(),
        tableUuid,
        writer.length(),
        writer.entries(),
        writer.forgets(),
        writer.firstKey(),
        file == null ? memory.toByteArray() : null);
  }

  Segment holding(byte[] bytes) {
    return new Segment(location, tableUuid, length, entries, forgets, firstKey, bytes);
  }

  String name() {
    return location.substring(location.lastIndexOf('/') + 1);
  }
}
