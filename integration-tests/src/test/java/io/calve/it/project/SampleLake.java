package io.calve.it.project;

import io.calve.CalveActions;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.OutputFile;

/**
 * A Hadoop catalog that holds one of each stored format, interrupted calls' records among them. Its
 * paths are those of a mount point, so that its files open wherever they are unpacked.
 */
public final class SampleLake {
  static final String LANDING = "viewfs://sample/lake/landing";

  /** The time as of which its history is expired. */
  static final Clock LATER = Clock.fixed(Instant.parse("2027-06-01T00:00:00Z"), ZoneOffset.UTC);

  private static volatile Predicate<String> diesAt = request -> false;

  private static final class Death extends Error {
    private static final long serialVersionUID = 1L;
  }

  /** Hadoop's FileIO, in a process that can die. */
  public static final class MortalIo extends HadoopFileIO {
    private static final long serialVersionUID = 1L;

    @Override
    public OutputFile newOutputFile(String path) {
      survive("write " + path);
      return super.newOutputFile(path);
    }

    @Override
    public void deleteFiles(Iterable<String> paths) {
      paths.forEach(path -> survive("delete " + path));
      super.deleteFiles(paths);
    }
  }

  private SampleLake() {}

  /** Writes a sample, with the formats of the Calve on the class path, into an empty folder. */
  public static void main(String[] arguments) {
    Path folder = Path.of(arguments[0]).toAbsolutePath();
    Lake lake = open(folder);
    lake.run("CREATE NAMESPACE sample.prod", "CREATE NAMESPACE sample.test");
    for (int id = 1; id <= 2; id++) {
      lake.spark().range(id, id + 1, 1, 1).write().parquet(folder + "/landing/" + id);
      lake.sql("CALL system.register_files('sample.prod.t', '" + LANDING + "')");
    }
    lake.run(
        "INSERT INTO sample.prod.t VALUES (3)",
        "DELETE FROM sample.prod.t WHERE id IN (1, 3)",
        "ALTER TABLE sample.prod.t SET TBLPROPERTIES ('retention.max-age' = '30d', 'retention.keep-yearly' = '3')");
    dieAt(
        "delete ",
        () ->
            CalveActions.get(lake.spark()).expireByPolicy("sample.prod.t").clock(LATER).execute());
    String copy =
        "CALL system.snapshot_table('sample.prod.t', 'sample.test.%s', if_exists => 'replace')";
    lake.run(
        copy.formatted("copy"), copy.formatted("gone"), "INSERT INTO sample.test.copy VALUES (4)");
    dieAt("delete ", () -> lake.sql(copy.formatted("copy")));
    dieAt(
        "write viewfs://sample/lake/prod/",
        () -> lake.sql("CALL system.drop_snapshot_table('sample.test.gone')"));
    System.exit(0);
  }

  /** The catalog {@code sample}, over a folder. A process can open only one. */
  static Lake open(Path folder) {
    return Lake.in(
        SharedSpark.plain(),
        "sample",
        Map.of(
            "type",
            "hadoop",
            "warehouse",
            "viewfs://sample/lake",
            "io-impl",
            MortalIo.class.getName(),
            "hadoop.fs.viewfs.mounttable.sample.link./lake",
            "file:" + folder));
  }

  private static void dieAt(String request, Runnable call) {
    diesAt = made -> made.startsWith(request);
    try {
      call.run();
      throw new IllegalStateException("The call never came to " + request);
    } catch (Death expected) {
      diesAt = made -> false;
    }
  }

  private static void survive(String request) {
    if (diesAt.test(request)) {
      throw new Death();
    }
  }
}
