package io.calve.it.services;

import io.calve.it.support.Lake;
import io.calve.it.support.RestCatalogServer;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** Namespaces of a REST catalog that gives each table keys for its own folders on MinIO. */
final class Vended {
  private static String uri;
  private static FileIO administrator;

  /** Notes each file that is opened, with the folder that the keys are for. */
  public static final class NotingFileIO extends S3FileIO {
    static final List<Map.Entry<String, String>> OPENED = new CopyOnWriteArrayList<>();
    static volatile Predicate<String> failsToWrite = path -> false;

    @Override
    public InputFile newInputFile(String path) {
      credentials().forEach(keys -> OPENED.add(Map.entry(keys.prefix(), path)));
      return super.newInputFile(path);
    }

    @Override
    public InputFile newInputFile(String path, long length) {
      credentials().forEach(keys -> OPENED.add(Map.entry(keys.prefix(), path)));
      return super.newInputFile(path, length);
    }

    @Override
    public OutputFile newOutputFile(String path) {
      if (failsToWrite.test(path)) {
        throw new IllegalStateException("The network is down");
      }
      return super.newOutputFile(path);
    }
  }

  private Vended() {}

  /**
   * @param settings such as {@code rules=lakekeeper}, as the server's class describes them
   */
  static Lake lake(String... settings) {
    start();
    Lake lake =
        Lake.in(
            SharedSpark.plain(),
            "vended",
            Map.of(
                "type",
                "rest",
                "uri",
                uri,
                "cache-enabled",
                "false",
                "io-impl",
                NotingFileIO.class.getName()));
    set(lake, settings);
    return lake;
  }

  static void set(Lake lake, String... settings) {
    for (String setting : settings) {
      lake.sql("ALTER NAMESPACE ${ns} SET PROPERTIES ('" + setting.replace("=", "'='") + "')");
    }
  }

  static FileIO administrator() {
    return administrator;
  }

  /** The files below a folder, sorted. */
  static List<String> files(String folder) {
    List<String> paths = new ArrayList<>();
    ((SupportsPrefixOperations) administrator)
        .listPrefix(folder + "/")
        .forEach(file -> paths.add(file.location()));
    return paths.stream().sorted().toList();
  }

  /** Whether a file below a folder has this text in it. */
  static boolean holds(String folder, String text) throws IOException {
    for (String path : files(folder)) {
      try (InputStream in = administrator.newInputFile(path).newStream()) {
        if (new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).contains(text)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Writes a query's rows as one file in the landing bucket, and gives its folder. */
  static String land(Lake lake, String name, String query) throws IOException {
    String folder = "s3://landing/" + lake.ns();
    Path local = lake.dir().resolve(name);
    lake.spark()
        .sql(query)
        .coalesce(1)
        .write()
        .option("compression", "none")
        .parquet("file:" + local);
    try (OutputStream out =
        administrator.newOutputFile(folder + "/" + name + ".parquet").create()) {
      Files.copy(
          Lake.files(local).keySet().stream()
              .filter(file -> file.toString().endsWith(".parquet"))
              .findAny()
              .orElseThrow(),
          out);
    }
    return folder;
  }

  private static synchronized void start() {
    if (uri != null) {
      return;
    }
    Path folder = SharedSpark.root().resolve("vended");
    try {
      Minio minio = Minio.start(folder, "warehouse", "landing");
      administrator = CatalogUtil.loadFileIO(S3FileIO.class.getName(), minio.administrator(), null);
      uri =
          RestCatalogServer.start(
              "VendingServer",
              Installed.jar("iceberg-aws-bundle").toString(),
              minio.endpoint(),
              Minio.USER,
              Minio.PASSWORD,
              folder + "/catalog.db");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
