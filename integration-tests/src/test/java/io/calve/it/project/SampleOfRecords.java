package io.calve.it.project;

import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * A Hadoop catalog with the records that {@link SampleLake} lacks, below a mount point of its own.
 */
public final class SampleOfRecords {
  private SampleOfRecords() {}

  /** Writes a sample with the Calve on the class path. It takes a name and an empty folder. */
  public static void main(String[] arguments) {
    String name = arguments[0];
    Path folder = Path.of(arguments[1]).toAbsolutePath();
    Lake lake = open(name, folder);
    String landing = "viewfs://" + name + "/lake/landing/";
    lake.run("CREATE NAMESPACE " + name + ".db", "USE " + name + ".db");
    for (String table : List.of("t", "erased")) {
      lake.spark()
          .range(1, 4, 1, 1)
          .selectExpr("id", "'x' AS extra")
          .write()
          .parquet(folder + "/landing/" + table);
      lake.sql(
          "CALL system.register_files('%s', '%s', schema => 'id bigint', extra_columns => 'ignore')"
              .formatted(table, landing + table));
    }
    lake.run(
        "CALL system.unregister_files('t', '" + landing + "t')",
        "CALL system.register_files('t', '" + landing + "t', extra_columns => 'ignore')");
    lake.iceberg()
        .loadTable(TableIdentifier.of("db", "t"))
        .newAppend()
        .set("spark.sql.streaming.queryId", "q")
        .set("spark.sql.streaming.epochId", "7")
        .commit();
    lake.run(
        "CALL system.erase_rows('erased', 'id = 1')",
        "CALL system.snapshot_table('t', 'part', where => 'id > 1')",
        "CALL system.snapshot_table('t', 'draft')",
        "INSERT INTO draft VALUES (4)",
        "CALL system.publish_snapshot_table('draft')",
        "CALL system.snapshot_table('t', 'detached')",
        "CALL system.detach_snapshot_table('detached')",
        "CALL system.backup_table('t', 'backup')",
        "CALL system.restore_table('backup', 'restored')");
    System.exit(0);
  }

  static Lake open(String name, Path folder) {
    return Lake.in(
        SharedSpark.plain(),
        name,
        Map.of(
            "type",
            "hadoop",
            "warehouse",
            "viewfs://" + name + "/lake",
            "hadoop.fs.viewfs.mounttable." + name + ".link./lake",
            "file:" + folder));
  }
}
