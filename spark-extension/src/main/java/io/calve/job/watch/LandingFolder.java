package io.calve.job.watch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.calve.CalveActions;
import io.calve.catalog.Catalogs;
import io.calve.catalog.JobStorage;
import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.format.text.TextFormat;
import io.calve.ingest.list.SourceWalk;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.io.FileIO;

/**
 * A landing folder, seen through the FileIO of the table that its files are for, or else the job's.
 */
record LandingFolder(String path, FileIO io, List<String> ownFolders, Threads threads) {
  /** What a file is that could not be read as data. */
  enum Kind {
    UNFINISHED,
    NOT_DATA,
    BAD
  }

  /** Good for one scan, since a catalog may hand out credentials that expire. */
  static LandingFolder open(Catalogs catalogs, String name, String path) {
    Optional<TableHandle> table = catalogs.find(catalogs.resolve(name));
    FileIO ofTable =
        table
            .map(TableHandle::io)
            .orElseGet(() -> CalveActions.get(catalogs.spark()).registerFiles(name).io());
    FileIO io =
        JobStorage.readerOf(catalogs, catalogs.resolve(name), ofTable, path).orElse(ofTable);
    List<String> ownFolders =
        table.stream()
            .map(found -> found.metadata().location())
            .flatMap(own -> Stream.of(own, Location.join(own, "metadata")))
            .toList();
    return new LandingFolder(path, io, ownFolders, Threads.of(catalogs.spark()));
  }

  /** Whether the name promises a footer, which a file has only once it is complete. */
  static boolean hasFooter(Entry file) {
    return file.name().matches("(?is).*\\.(parquet|parq|orc)");
  }

  /** Refuses a path that is no folder. On an object store, an empty folder does not exist. */
  void require() {
    Optional<Entry> found = Lister.of(io, path).stat(path);
    if (found.isPresent() ? !found.get().isFolder() : !Location.of(path).isObjectStore()) {
      throw ErrorCode.SOURCE_NOT_FOUND.exception(
          "The folder %s %s. Check the path; watch takes one folder, and no glob.",
          path, found.isPresent() ? "is a file" : "does not exist");
    }
  }

  /** Every file below it, but for hidden and temporary ones and the table's own. */
  List<Entry> list() {
    return SourceWalk.dataFiles(io, threads, path, ownFolders);
  }

  /** Goes by its name and its first bytes. */
  Kind kindOf(Entry file, boolean isText) {
    if (isText) {
      return TextFormat.isCompanion(file.path()) ? Kind.NOT_DATA : Kind.UNFINISHED;
    }
    boolean named = hasFooter(file) || file.name().matches("(?is).*\\.avro");
    String head;
    try (InputStream in = io.newInputFile(file.path(), file.length()).newStream()) {
      head = new String(in.readNBytes((int) Math.min(4, file.length())), ISO_8859_1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    // Some programs reserve a file's length first, and fill it in later.
    boolean begun =
        Stream.of("PAR1", "ORC", "Obj\1", "\0\0\0\0")
            .anyMatch(magic -> head.startsWith(magic) || magic.startsWith(head));
    if (!begun || (!named && (head.isEmpty() || head.startsWith("\0")))) {
      return named ? Kind.BAD : Kind.NOT_DATA;
    }
    return Kind.UNFINISHED;
  }

  /** Whether the file is still there, and as it was when it was listed. */
  boolean isUnchanged(Entry file) {
    return Lister.of(io, path)
        .stat(file.path())
        .filter(now -> now.length() == file.length())
        .isPresent();
  }

  /** The keys of the {@code key=value} folders between this folder and a file. */
  Stream<String> folderKeys(Entry file) {
    String[] segments = Location.of(file.path()).below(Location.of(path)).split("/", -1);
    return Arrays.stream(segments, 0, segments.length - 1)
        .filter(segment -> segment.indexOf('=') > 0)
        .map(segment -> segment.substring(0, segment.indexOf('=')));
  }
}
