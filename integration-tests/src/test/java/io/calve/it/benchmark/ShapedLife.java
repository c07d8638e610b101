package io.calve.it.benchmark;

import io.calve.it.snapshot.Copies;
import io.calve.it.support.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.function.FailableBiConsumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;

/**
 * Every procedure in turn on a table that is large in one respect, and on one ten times as large.
 */
final class ShapedLife {
  private static final String MERGE_ON_READ = "'write.delete.mode' = 'merge-on-read'";

  /**
   * @param fill makes the table {@code t}, which has an {@code id}, a {@code part} and a {@code
   *     note}, and among its ids those up to 9
   */
  record Shape(String name, int size, FailableBiConsumer<Lake, Integer, IOException> fill) {}

  static final List<Shape> SHAPES =
      List.of(
          new Shape("columns", 100, ShapedLife::wide),
          new Shape("rows", 500_000, (lake, rows) -> create(lake, "", "0", rows, 1)),
          new Shape("partitions", 200, ShapedLife::partitions),
          new Shape("position-deletes", 100, (lake, files) -> deletes(lake, 2, files)),
          new Shape("vectors", 100, (lake, files) -> deletes(lake, 3, files)),
          new Shape("equality-deletes", 30, ShapedLife::equalityDeletes),
          new Shape("snapshots", 100, ShapedLife::history));

  private final Lake lake = Lake.fresh();
  private final Map<String, Double> seconds = new LinkedHashMap<>();
  private final String title;
  private final boolean isLarge;

  private ShapedLife(Shape shape, int size) throws IOException {
    title = "%,d %s".formatted(size, shape.name());
    isLarge = size > shape.size();
    shape.fill().accept(lake, size);
    lake.refresh("t");
  }

  /** After a life that warms the JVM. */
  static void tenfold(Shape shape) throws IOException {
    new ShapedLife(shape, shape.size() / 2).live();
    ShapedLife small = new ShapedLife(shape, shape.size());
    small.live();
    ShapedLife large = new ShapedLife(shape, shape.size() * 10);
    large.live();
    TableLife.printGrowth(small.title + " and " + large.title, small.seconds, large.seconds);
  }

  private void live() throws IOException {
    long rows = count("t");
    step("verify_table", "'${ns}.t', deep => true");
    step("explain_retention", "'${ns}.t'");
    step("explain_storage", "'${ns}.t'");
    step("register_files", "'${ns}.loaded', '" + dataFiles() + "'");
    step("unregister_files", "'${ns}.loaded', '" + dataFiles() + "'");
    copy();
    recover();
    step("erase_rows", "'${ns}.t', 'id = 4'");
    step(
        "expire_by_policy",
        "'${ns}.t', map('max-age', '0s'), force => true, remove_orphans => true");
    if (count("t") != rows - 2 || count("loaded") != 0) {
      throw new IllegalStateException(title + ": " + count("t") + " rows are left of " + rows);
    }
  }

  private void copy() {
    step("snapshot_table, where", "'${ns}.t', '${ns}.w', where => 'id % 10 < 5'");
    step("snapshot_table, mask", "'${ns}.t', '${ns}.m', mask => map('note', 'md5(note)')");
    step("snapshot_table, copy_files", "'${ns}.t', '${ns}.d', copy_files => true");
    step("snapshot_table", "'${ns}.t', '${ns}.c'");
    lake.sql("DELETE FROM ${ns}.c WHERE id = 2");
    step("diff_snapshot_table", "'${ns}.c'");
    step("publish_snapshot_table", "'${ns}.c'");
    step("snapshot_table, refresh", "'${ns}.t', '${ns}.d', if_exists => 'replace'");
    step("list_snapshot_tables", "'${ns}.t'");
    step("detach_snapshot_table", "'${ns}.c'");
    step("drop_snapshot_table", "'${ns}.d'");
  }

  private void recover() throws IOException {
    step("backup_table", "'${ns}.t', '${ns}.b'");
    Files.delete(Lake.local(lake.rows("SELECT _file FROM ${ns}.t WHERE id = 3").get(0)));
    step("repair_table", "'${ns}.t', '${ns}.b'");
    lake.sql("DELETE FROM ${ns}.t WHERE id = 3");
    step("restore_table", "'${ns}.b', '${ns}.t'");
    step("restore_table, as new", "'${ns}.b', '${ns}.r'");
  }

  private void step(String name, String arguments) {
    String call = "CALL system.%s(%s)".formatted(name.split(",")[0], arguments);
    seconds.put(name, Profile.once(title + " " + name, isLarge, () -> lake.sql(call)) / 1e9);
  }

  private long count(String table) {
    return lake.one("SELECT count(id) FROM ${ns}." + table).getLong(0);
  }

  /** A folder of links to the table's data files, which no table owns. */
  private Path dataFiles() throws IOException {
    Path folder = lake.dir().resolve("landing");
    if (Files.notExists(folder)) {
      Path data = lake.folderOf("t").resolve("data");
      for (String file : lake.rows("SELECT file_path FROM ${ns}.t.data_files")) {
        Path link = folder.resolve(data.relativize(Lake.local(file)));
        Files.createDirectories(link.getParent());
        Files.createLink(link, Lake.local(file));
      }
    }
    return folder;
  }

  private static void create(Lake lake, String clauses, String more, int rows, int files) {
    lake.sql(
        ("CREATE TABLE ${ns}.t USING iceberg %s AS SELECT id, md5(string(id)) AS note, %s AS part"
                + " FROM range(0, %d, 1, %d)")
            .formatted(clauses, more, rows, files));
  }

  private static void wide(Lake lake, int columns) {
    String more =
        IntStream.range(3, columns)
            .mapToObj(n -> "id + %1$d AS c%1$d, ".formatted(n))
            .collect(Collectors.joining());
    create(lake, "", more + "0", 2000, 4);
  }

  /** With Iceberg's default, the writer that fills it would run out of memory. */
  private static void partitions(Lake lake, int parts) {
    String clauses = "PARTITIONED BY (part) TBLPROPERTIES ('write.spark.fanout.enabled' = 'false')";
    create(lake, clauses, "id div 10", parts * 10, 1);
    lake.sql("ALTER TABLE ${ns}.t UNSET TBLPROPERTIES ('write.spark.fanout.enabled')");
  }

  /** Each data file has a delete file or a vector. */
  private static void deletes(Lake lake, int format, int files) {
    String properties = "TBLPROPERTIES ('format-version' = '%d', %s)";
    create(lake, properties.formatted(format, MERGE_ON_READ), "0", files * 100, files);
    lake.sql("DELETE FROM ${ns}.t WHERE id % 100 = 50");
  }

  private static void equalityDeletes(Lake lake, int deletes) throws IOException {
    create(lake, "", "0", 100_000, 20);
    for (int delete = 1; delete <= deletes; delete++) {
      Copies.deleteByEquality(lake, "t", delete * 300L);
    }
  }

  /** Each snapshot adds one file, and every tenth has a tag. */
  private static void history(Lake lake, int snapshots) throws IOException {
    create(lake, "", "0", 100, 1);
    lake.sql("INSERT INTO ${ns}.t VALUES (-1, 'a', 0)");
    Table table = lake.table("t");
    DataFile like = table.currentSnapshot().addedDataFiles(table.io()).iterator().next();
    Path original = Lake.local(like.location());
    for (int snapshot = 2; snapshot < snapshots; snapshot++) {
      Path file = Files.copy(original, original.resolveSibling(snapshot + ".parquet"));
      table
          .newAppend()
          .appendFile(DataFiles.builder(table.spec()).copy(like).withPath(file.toString()).build())
          .commit();
      if (snapshot % 10 == 0) {
        table
            .manageSnapshots()
            .createTag("t" + snapshot, table.currentSnapshot().snapshotId())
            .commit();
      }
    }
  }
}
