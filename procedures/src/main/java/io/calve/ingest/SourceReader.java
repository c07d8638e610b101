package io.calve.ingest;

import io.calve.catalog.Catalogs;
import io.calve.catalog.JobStorage;
import io.calve.catalog.TableName;
import io.calve.ingest.list.FileSource;
import io.calve.ingest.list.Glob;
import io.calve.ownership.Ownership;
import io.calve.storage.Location;
import io.calve.storage.RoutedFileIO;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Who reads the files that are copied into a table: the table, or else the job.
 *
 * @param job null if the table's own credentials reach every source
 * @param open the sources that they do reach
 */
public record SourceReader(@Nullable FileIO job, List<String> open) {
  /** For files that stay where they are, which every reader of the table must reach. */
  public static final SourceReader OWN = new SourceReader(null, List.of());

  /** Tries one source in each store, unless it lies in the table's own folders. */
  public static SourceReader forCopying(
      Catalogs catalogs,
      TableName name,
      FileIO own,
      TableMetadata table,
      List<FileSource> sources) {
    List<Location> folders = Ownership.places(table);
    Map<String, String> byStore = new LinkedHashMap<>();
    for (FileSource source : sources) {
      String place =
          source.kind() == FileSource.Kind.SEARCH ? Glob.fixedPartOf(source.path()) : source.path();
      Location location = Location.of(place);
      if (folders.stream().noneMatch(folder -> folder.contains(location))) {
        byStore.putIfAbsent(location.scheme() + "://" + location.authority(), place);
      }
    }
    FileIO job = null;
    List<String> open = new ArrayList<>();
    for (Map.Entry<String, String> store : byStore.entrySet()) {
      Optional<FileIO> reader = JobStorage.readerOf(catalogs, name, own, store.getValue());
      if (reader.isEmpty()) {
        open.add(store.getKey());
      } else if (job == null) {
        job = reader.get();
      }
    }
    return new SourceReader(job, open);
  }

  /** The FileIO that reads the sources, and writes the table's files. */
  public FileIO beside(FileIO own, TableMetadata table) {
    return job == null
        ? own
        : new RoutedFileIO(own, ListUtils.union(Ownership.folders(table), open), job, job);
  }
}
