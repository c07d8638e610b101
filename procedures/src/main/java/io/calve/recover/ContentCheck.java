package io.calve.recover;

import io.calve.format.FileInspector;
import io.calve.format.FileInspector.SourceFile;
import io.calve.format.Problem;
import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.content.Footer;
import io.calve.format.content.Footer.StoredRows;
import io.calve.recover.DamagedFile.FileState;
import io.calve.recover.MetricsCheck.ColumnIds;
import io.calve.storage.Absence;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.function.Supplier;
import java.util.zip.CRC32;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinReader;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;

/** Decodes a file to its last byte of data. Safe to share between threads. */
final class ContentCheck {
  private static final long LARGEST_STATISTICS = 64 << 20;

  private final FileIO io;
  private final FileInspector inspector;
  private final ColumnIds columns;

  ContentCheck(FileIO io, ColumnIds columns) {
    this.io = io;
    this.inspector = new FileInspector(io);
    this.columns = columns;
  }

  /** A data or delete file, which is known to have this size. A failure of storage is thrown. */
  FileState check(String path, long size, ContentFile<?> entry) {
    if (entry.keyMetadata() != null) {
      return FileState.UNDECODED;
    }
    return decoding(
        path,
        () ->
            entry instanceof DeleteFile deletes && ContentFileUtil.isDV(deletes)
                ? vector(new FileBytes(io, path, size), deletes)
                : rows(path, size, entry));
  }

  /** A Puffin file of the table's statistics, or a file of rows with its partitions'. */
  FileState checkStatistics(String path, long size, boolean isPuffin) {
    if (!isPuffin) {
      return decoding(path, () -> rows(path, size, null));
    }
    FileBytes file = new FileBytes(io, path, size);
    return size > LARGEST_STATISTICS
        ? FileState.UNDECODED
        : decoding(path, () -> file.decode(() -> blobs(path, file.tail((int) size))));
  }

  private static FileState decoding(String path, Supplier<FileState> decoder) {
    try {
      return decoder.get();
    } catch (BadContentException e) {
      boolean lacksCodec =
          ExceptionUtils.getThrowableList(e).stream()
              .anyMatch(
                  cause ->
                      cause instanceof ClassNotFoundException || cause instanceof LinkageError);
      return e.reason() == BadContentException.Reason.DAMAGED && !lacksCodec
          ? FileState.UNREADABLE
          : FileState.UNDECODED;
    } catch (LinkageError lacksCodec) {
      return FileState.UNDECODED;
    } catch (OutOfMemoryError e) {
      // A damaged length looks the same as too small a heap.
      throw FileProbe.couldNotLook(path, e);
    } catch (RuntimeException e) {
      if (Absence.caused(e)) {
        return FileState.MISSING;
      }
      throw e;
    }
  }

  private FileState rows(String path, long size, @Nullable ContentFile<?> entry) {
    SourceFile file = inspector.inspect(path, size);
    Footer footer = file.footer();
    if (footer == null) {
      Problem problem = file.problem();
      return problem == null || problem.kind() == Problem.Kind.DAMAGED
          ? FileState.UNREADABLE
          : FileState.UNDECODED;
    } else if (entry != null && entry.format() != file.format()) {
      return FileState.UNREADABLE;
    }
    MetricsCheck metrics = entry == null ? null : new MetricsCheck(entry, footer, columns);
    long rows = file.bytes().decode(() -> read(footer, metrics));
    if (rows != footer.rowCount()) {
      return FileState.UNREADABLE;
    }
    return metrics == null || metrics.holdAfter(rows) ? FileState.SOUND : FileState.WRONG_METRICS;
  }

  private static long read(Footer footer, @Nullable MetricsCheck metrics) throws IOException {
    BitSet all = new BitSet();
    all.set(0, footer.layout().columns().size());
    long count = 0;
    try (StoredRows rows = footer.rows(all)) {
      for (@Nullable Object[] row = rows.next(); row != null; row = rows.next()) {
        if (metrics != null) {
          metrics.add(row);
        }
        if (++count > footer.rowCount()) {
          break;
        }
      }
    }
    return count;
  }

  /**
   * A vector is its length, its bitmap and a checksum. Iceberg's reader checks the checksum last,
   * and a damaged bitmap can fill the heap before that.
   */
  private static FileState vector(FileBytes file, DeleteFile vector) {
    return file.decode(
        () -> {
          try (SeekableInputStream in = file.open()) {
            in.seek(vector.contentOffset());
            byte[] bytes = in.readNBytes(Math.toIntExact(vector.contentSizeInBytes()));
            CRC32 checksum = new CRC32();
            checksum.update(bytes, Integer.BYTES, bytes.length - 2 * Integer.BYTES);
            if ((int) checksum.getValue()
                != ByteBuffer.wrap(bytes).getInt(bytes.length - Integer.BYTES)) {
              return FileState.UNREADABLE;
            }
            PositionDeleteIndex.deserialize(bytes, vector);
            return FileState.SOUND;
          }
        });
  }

  private static FileState blobs(String path, byte[] bytes) throws IOException {
    try (PuffinReader reader = Puffin.read(new InMemoryInputFile(path, bytes)).build()) {
      reader.readAll(reader.fileMetadata().blobs()).forEach(blob -> {});
      return FileState.SOUND;
    }
  }
}
