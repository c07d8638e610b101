package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import io.calve.it.support.MeteredFileSystem.Request;
import io.calve.it.support.PlainFileSystem;
import io.calve.it.support.SharedSpark;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;

/** Where a benchmark's files lie. */
enum Storage {
  /** Hadoop's own local file system. */
  LOCAL(0),
  /** The simulated object store. */
  SLOW(20),
  /** S3FileIO on the {@link DistantStore}. */
  S3(20);

  private final int latencyMillis;

  Storage(int latencyMillis) {
    this.latencyMillis = latencyMillis;
  }

  int latencyMillis() {
    return latencyMillis;
  }

  Lake lake() {
    return switch (this) {
      case LOCAL -> Lake.fresh();
      case SLOW -> Lake.metered();
      case S3 -> Lake.in(SharedSpark.plain(), "distant", DistantStore.get().catalog());
    };
  }

  /** The requests of an action, each of which waits so long. */
  List<Request> record(int latency, Runnable action) {
    return this == S3
        ? DistantStore.get().record(latency, action)
        : MeteredFileSystem.record(latency, action);
  }

  /** Makes sure that the store has the files of a local folder, at their {@link #location}. */
  Path upload(Path folder) {
    if (this == S3) {
      try (FileIO io = io()) {
        Threads.DEFAULT
            .atMost(8)
            .forEach(
                Lake.files(folder).keySet(),
                file -> {
                  try (OutputStream out = io.newOutputFile(location(file)).createOrOverwrite()) {
                    Files.copy(file, out);
                  } catch (IOException e) {
                    throw new UncheckedIOException(e);
                  }
                });
      }
    }
    return folder;
  }

  /** For setting up, and so as fast as can be. */
  FileIO io() {
    if (this == S3) {
      Map<String, String> options = DistantStore.get().catalog();
      return CatalogUtil.loadFileIO(options.get("io-impl"), options, null);
    }
    Configuration conf =
        new Configuration(SharedSpark.plain().sparkContext().hadoopConfiguration());
    conf.set("fs.file.impl", PlainFileSystem.class.getName());
    conf.setBoolean("fs.file.impl.disable.cache", true);
    return new HadoopFileIO(conf);
  }

  String label() {
    return this == LOCAL ? "local" : this == SLOW ? "20 ms a request" : "MinIO, 20 ms a request";
  }

  String location(Path path) {
    return switch (this) {
      case LOCAL -> "file:" + path;
      case SLOW -> MeteredFileSystem.location(path);
      case S3 -> "s3a://" + DistantStore.BUCKET + path;
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
