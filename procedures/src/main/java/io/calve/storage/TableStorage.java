package io.calve.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.calve.error.ErrorCode;
import io.calve.storage.Lister.Entry;
import io.calve.storage.ManifestIndex.Manifest;
import io.calve.text.Sizes;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The storage of one table, for its records and the steps that tidy it.
 *
 * @param listing the table's FileIO, or Hadoop's if that cannot list
 */
public record TableStorage(FileIO io, FileIO listing, Threads threads) {
  public static TableStorage of(SparkSession spark, FileIO io) {
    FileIO listing =
        IndirectFileIO.writing(io) instanceof SupportsPrefixOperations
            ? io
            : new HadoopFileIO(spark.sparkContext().hadoopConfiguration());
    return new TableStorage(io, listing, Threads.of(spark));
  }

  /** The files in a folder, and in those of its subfolders that may be entered. */
  public List<Entry> list(String folder, Predicate<String> enter) {
    List<Entry> files = Collections.synchronizedList(new ArrayList<>());
    Lister.of(listing, folder).walk(folder, enter, threads, files::add);
    return files;
  }

  /** Gives every file below a folder, from several threads at once. */
  public void walk(String folder, Consumer<Entry> consumer) {
    Lister.of(listing, folder).walk(folder, any -> true, threads, consumer);
  }

  /** Metadata files by the UUID that they hold, which is empty where it cannot be read. */
  public Map<String, List<String>> metadataFiles(String folder, Predicate<String> consider) {
    List<String> files =
        list(folder, subfolder -> false).stream()
            .map(Entry::path)
            .filter(MetadataFiles::isNamedLikeOne)
            .filter(consider)
            .toList();
    return threads
        .map(files, file -> Map.entry(MetadataFiles.uuidIn(io, file).orElse(""), file))
        .stream()
        .collect(groupingBy(Map.Entry::getKey, mapping(Map.Entry::getValue, toList())));
  }

  /** One live file of these manifests that matches, if there is any. */
  public Optional<String> findFile(List<ManifestFile> manifests, Predicate<String> matches) {
    AtomicReference<@Nullable String> found = new AtomicReference<>();
    threads.forEach(
        manifests,
        manifest ->
            ManifestIndex.files(
                io,
                Manifest.of(manifest),
                (path, size) -> Optional.of(path).filter(matches).ifPresent(found::set)));
    return Optional.ofNullable(found.get());
  }

  /** Tries every file, and fails if one of them stays. */
  public void delete(Collection<String> paths) {
    delete(paths, failures -> {});
  }

  /** The same, which first tells which ones stay. */
  public void delete(Collection<String> paths, Consumer<List<Deleter.Failure>> tried) {
    List<Deleter.Failure> failures = new Deleter(io, threads).delete(paths);
    tried.accept(failures);
    if (!failures.isEmpty()) {
      throw ErrorCode.STORAGE_FAILURE.exception(
          "Cannot delete %s, such as %s: %s",
          Sizes.files(failures.size()), failures.get(0).path(), failures.get(0).reason());
    }
  }

  public List<String> paths(String folder) {
    return list(folder, subfolder -> true).stream().map(Entry::path).toList();
  }

  public Optional<String> readText(String path) {
    return Absence.ifPresent(
        () -> {
          try (InputStream in = io.newInputFile(path).newStream()) {
            return new String(in.readAllBytes(), UTF_8);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  public void writeText(String path, String text) {
    try (OutputStream out = OutputFiles.of(io, path).createOrOverwrite()) {
      out.write(text.getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Those below a folder, where storage has any. */
  public void deleteEmptyFolders(String folder) {
    FileSystems.behind(io, folder, "deleteFile").ifPresent(store -> prune(store, new Path(folder)));
  }

  /** Returns whether it is empty now. */
  private static boolean prune(FileSystem store, Path folder) {
    try {
      boolean isEmpty = true;
      for (FileStatus entry : store.listStatus(folder)) {
        isEmpty &=
            entry.isDirectory()
                && prune(store, entry.getPath())
                && store.delete(entry.getPath(), false);
      }
      return isEmpty;
    } catch (IOException goneOrInUse) {
      return false;
    }
  }
}
