package io.calve.storage;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads which files a snapshot names: paths and sizes only, with one request for each list or
 * manifest. Unlike {@link Snapshot#allManifests} it keeps nothing in memory. A file that cannot be
 * read to its end is an {@link UncheckedIOException} that names it.
 */
public final class ManifestIndex {
  private static final int STATUS_ID = 0;
  private static final int SNAPSHOT_ID = 1;
  private static final int STATUS_DELETED = 2;
  private static final int BYTES_PER_ENTRY = 50;
  private static final AvroProjection LIST =
      new AvroProjection(
          ManifestFile.PATH.fieldId(),
          ManifestFile.LENGTH.fieldId(),
          ManifestFile.MANIFEST_CONTENT.fieldId(),
          ManifestFile.ADDED_FILES_COUNT.fieldId(),
          ManifestFile.EXISTING_FILES_COUNT.fieldId(),
          ManifestFile.KEY_METADATA.fieldId(),
          ManifestFile.DELETED_FILES_COUNT.fieldId());
  private static final AvroProjection ENTRY =
      new AvroProjection(
          STATUS_ID, DataFile.FILE_PATH.fieldId(), DataFile.FILE_SIZE.fieldId(), SNAPSHOT_ID);

  /**
   * A manifest, as a list names it.
   *
   * @param liveFiles its entries that are not DELETED, or -1 if the list does not say
   * @param encrypted all that the list says about it, if that is needed to decrypt it
   */
  public record Manifest(
      String path,
      long length,
      boolean holdsDeletes,
      long liveFiles,
      @Nullable ManifestFile encrypted)
      implements Serializable {
    public static Manifest of(ManifestFile file) {
      Integer added = file.addedFilesCount();
      Integer existing = file.existingFilesCount();
      return new Manifest(
          file.path(),
          file.length(),
          file.content() == ManifestContent.DELETES,
          added == null || existing == null ? -1 : (long) added + existing,
          file.keyMetadata() == null ? null : file.copy());
    }

    /** Its live files, or an estimate where the list has no count. */
    public long entries() {
      return liveFiles < 0 ? length / BYTES_PER_ENTRY : liveFiles;
    }
  }

  /** Takes the entries of a manifest. */
  public interface EntryConsumer {
    /** The snapshot is null where the entry inherits that of its manifest. */
    void accept(String path, long size, boolean deleted, @Nullable Long snapshotId);
  }

  private ManifestIndex() {}

  /**
   * Gives each manifest of a snapshot, perhaps more than once.
   *
   * @return the length of its manifest list, or zero if it has none
   */
  public static long manifests(FileIO io, Snapshot snapshot, Consumer<Manifest> consumer) {
    String list = snapshot.manifestListLocation();
    try {
      if (list == null || snapshot.keyId() != null) {
        snapshot.allManifests(io).forEach(manifest -> consumer.accept(Manifest.of(manifest)));
        return list == null ? 0 : io.newInputFile(list).getLength();
      }
      return readList(io, snapshot, consumer);
    } catch (IOException | UncheckedIOException | NotFoundException e) {
      throw unreadable("manifest list " + list, e);
    }
  }

  /** Gives the path and size of each live data or delete file. A Puffin file can come often. */
  public static void files(FileIO io, Manifest manifest, ObjLongConsumer<String> consumer) {
    if (manifest.liveFiles() != 0) {
      entries(
          io,
          manifest,
          (path, size, deleted, snapshotId) -> {
            if (!deleted) {
              consumer.accept(path, size);
            }
          });
    }
  }

  /**
   * Gives every entry, the DELETED ones too.
   *
   * @return the length of the file
   */
  public static long entries(FileIO io, Manifest manifest, EntryConsumer consumer) {
    AtomicLong live = new AtomicLong();
    try (SeekableInputStream in = open(io, manifest).newStream()) {
      ENTRY.read(
          in,
          row -> {
            long status = row.number(0, -1);
            if (status < 0 || status > STATUS_DELETED) {
              throw AvroProjection.malformed("an entry has no valid status");
            }
            boolean deleted = status == STATUS_DELETED;
            live.addAndGet(deleted ? 0 : 1);
            consumer.accept(
                row.text(1), row.number(2, 0), deleted, row.has(3) ? row.number(3, 0) : null);
          });
      // A file that is cut between two blocks is valid Avro.
      boolean counted = manifest.liveFiles() >= 0;
      if (counted ? live.get() < manifest.liveFiles() : in.getPos() < manifest.length()) {
        throw new AvroBlocks.Damaged("it holds less than its manifest list says");
      }
      return in.getPos();
    } catch (IOException | UncheckedIOException | NotFoundException e) {
      throw unreadable("manifest " + manifest.path(), e);
    }
  }

  /** Whether a failure to read says that the file's content is wrong. */
  public static boolean isDamaged(Throwable failure) {
    return ExceptionUtils.indexOfType(failure, AvroBlocks.Damaged.class) >= 0;
  }

  private static long readList(FileIO io, Snapshot snapshot, Consumer<Manifest> consumer)
      throws IOException {
    AtomicLong rows = new AtomicLong();
    AtomicLong encrypted = new AtomicLong();
    try (SeekableInputStream in = InputFiles.of(io, snapshot.manifestListLocation()).newStream()) {
      LIST.read(
          in,
          row -> {
            rows.incrementAndGet();
            if (row.has(5)) {
              encrypted.incrementAndGet();
            } else {
              long added = row.number(3, -1);
              long existing = row.number(4, -1);
              // A count of zero spares a read, so it needs the DELETED entries that explain it.
              boolean known =
                  added >= 0 && existing >= 0 && (added + existing > 0 || row.number(6, 0) > 0);
              long live = known ? added + existing : -1;
              boolean deletes = row.number(2, 0) == ManifestContent.DELETES.id();
              consumer.accept(new Manifest(row.text(0), row.number(1, 0), deletes, live, null));
            }
          });
      if (rows.get() == 0
          && Snapshots.number(snapshot, SnapshotSummary.TOTAL_DATA_FILES_PROP) > 0) {
        throw new AvroBlocks.Damaged("it is empty, but its snapshot has files");
      }
      if (encrypted.get() > 0) {
        snapshot.allManifests(io).forEach(manifest -> consumer.accept(Manifest.of(manifest)));
      }
      return in.getPos();
    }
  }

  private static InputFile open(FileIO io, Manifest manifest) {
    ManifestFile encrypted = manifest.encrypted();
    return encrypted == null ? InputFiles.of(io, manifest.path()) : io.newInputFile(encrypted);
  }

  private static UncheckedIOException unreadable(String what, Exception cause) {
    return new UncheckedIOException(
        "Cannot read the " + what, cause instanceof IOException io ? io : new IOException(cause));
  }
}
