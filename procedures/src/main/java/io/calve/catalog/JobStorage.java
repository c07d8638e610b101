package io.calve.catalog;

import io.calve.storage.Access;
import io.calve.storage.FileSystems;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.ResolvingFileIO;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.spark.SparkUtil;

/** The job's own credentials, for a place that is no table's, such as a landing folder. */
public final class JobStorage {
  /** By a catalog's properties. Each has a client, which a FileIO for every call would pile up. */
  private static final Map<Map<String, String>, FileIO> OF_CATALOGS = new ConcurrentHashMap<>();

  private JobStorage() {}

  /**
   * The FileIO that reaches a place which the table's own does not. It is empty if the table's
   * does, and also if none does, so that the table's then reports why.
   */
  public static Optional<FileIO> readerOf(
      Catalogs catalogs, TableName table, FileIO own, String place) {
    if (FileSystems.isLocal(own, place) || Access.failureToFind(own, place).isEmpty()) {
      return Optional.empty();
    }
    Configuration conf = SparkUtil.hadoopConfCatalogOverrides(catalogs.spark(), table.catalog());
    conf.setIfUnset("fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem");
    List<Supplier<FileIO>> candidates = new ArrayList<>(List.of(() -> new HadoopFileIO(conf)));
    if (catalogs.iceberg(table.catalog()) instanceof RESTCatalog rest) {
      // The catalog's settings, without the keys that it adds for a table.
      String type =
          rest.properties()
              .getOrDefault(CatalogProperties.FILE_IO_IMPL, ResolvingFileIO.class.getName());
      candidates.add(
          () ->
              OF_CATALOGS.computeIfAbsent(
                  rest.properties(), key -> CatalogUtil.loadFileIO(type, key, conf)));
    }
    return candidates.stream()
        .map(Supplier::get)
        .filter(io -> Access.failureToFind(io, place).isEmpty())
        .findFirst();
  }
}
