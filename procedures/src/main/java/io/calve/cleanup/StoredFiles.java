package io.calve.cleanup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.calve.error.ErrorCode;
import io.calve.storage.Absence;
import io.calve.storage.Deleter;
import io.calve.storage.Entry;
import io.calve.storage.Lister;
import io.calve.storage.ManifestIndex;
import io.calve.storage.ManifestIndex.Manifest;
import io.calve.storage.MetadataFiles;
import io.calve.storage.OutputFiles;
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
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.spark.sql.SparkSession;

/**
 * The storage of one table, as the steps of a copy's life use it.
 *
 * @param listing the table's FileIO, or Hadoop's if that cannot list
 */
public record StoredFiles(FileIO io, FileIO listing, Threads threads) {
  private static final int LONGEST_RECORD = 1 << 20;

  public static StoredFiles of(SparkSession spark, FileIO io) {
    FileIO listing =
        io instanceof SupportsPrefixOperations
            ? io
            : new HadoopFileIO(spark.sparkContext().hadoopConfiguration());
    return new StoredFiles(io, listing, Threads.of(spark));
  }

  /** The files in a folder, and in those of its subfolders that may be entered. */
  public List<Entry> list(String folder, Predicate<String> enter) {
    List<Entry> files = Collections.synchronizedList(new ArrayList<>());
    Lister.of(listing, folder).walk(folder, enter, threads, files::add);
    return files;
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

  /** Gives the path and size of each live file, from several threads at once. */
  public void forEachFile(Collection<Manifest> manifests, ObjLongConsumer<String> consumer) {
    threads.forEach(manifests, manifest -> ManifestIndex.files(io, manifest, consumer));
  }

  /** Tries every file, and fails if one of them stays. */
  public void delete(Collection<String> paths) {
    List<Deleter.Failure> failures = new Deleter(io, threads).delete(paths);
    if (!failures.isEmpty()) {
      throw ErrorCode.STORAGE_FAILURE.exception(
          "Cannot delete %s, such as %s: %s",
          Sizes.files(failures.size()), failures.get(0).path(), failures.get(0).reason());
    }
  }

  List<String> paths(String folder) {
    return list(folder, subfolder -> true).stream().map(Entry::path).toList();
  }

  Optional<String> readText(String path) {
    return Absence.ifPresent(
        () -> {
          try (InputStream in = io.newInputFile(path).newStream()) {
            return new String(in.readNBytes(LONGEST_RECORD), UTF_8);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  void writeText(String path, String text) {
    try (OutputStream out = OutputFiles.of(io, path).createOrOverwrite()) {
      out.write(text.getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
