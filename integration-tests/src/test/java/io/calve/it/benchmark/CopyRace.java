package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import io.calve.storage.OutputFiles;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.sql.Row;

/** snapshot_table against rewrite_table_path, the nearest that Iceberg has. */
final class CopyRace {
  private static final int MANIFESTS = 50;

  private final Storage storage;
  private final Lake lake;
  private int turn;
  private Row result;

  CopyRace(Storage storage) {
    this.storage = storage;
    this.lake = storage.lake();
  }

  void run() {
    // One snapshot, because rewrite_table_path copies the whole history.
    SyntheticTable table =
        new SyntheticTable(lake, storage, "t").withOneSnapshot(MANIFESTS, 2000).publish();
    Runnable reset =
        () -> {
          turn++;
          table.restore();
        };
    new Race("Copy a table of 100,000 files in 50 manifests", storage, reset)
        .with(
            "snapshot_table",
            () -> lake.sql("CALL system.snapshot_table('${ns}.t', '${ns}.c" + turn + "')"),
            this::filesOfCopy)
        .with("rewrite_table_path", this::rewritePath, this::filesToMove)
        .beside("bare loop", this::copyManifests)
        .beside("bare loop, a tag and an empty table", this::copyAndCommit)
        .run();
  }

  private void rewritePath() {
    result =
        lake.one(
            ("CALL ${catalog}.system.rewrite_table_path(table => '${ns}.t', source_prefix => '%s',"
                    + " target_prefix => '%s', staging_location => '%s')")
                .formatted(lake.table("t").location(), scratch("target"), scratch("staging")));
  }

  private Object filesOfCopy() {
    return lake.one("SELECT count(*) FROM ${ns}.c" + turn + ".files").getLong(0);
  }

  private Object filesToMove() {
    return lake.spark()
        .read()
        .text(result.<String>getAs("file_list_location"))
        .where("value LIKE '%.parquet'")
        .count();
  }

  private Table copyManifests() {
    Table table = lake.table("t");
    Threads.DEFAULT.forEach(
        table.currentSnapshot().allManifests(table.io()), manifest -> copy(table.io(), manifest));
    return table;
  }

  /** With the two commits that no pinned copy can do without. */
  private void copyAndCommit() {
    Table table = copyManifests();
    table.manageSnapshots().createTag("pin", table.currentSnapshot().snapshotId()).commit();
    lake.iceberg().createTable(lake.identifier("bare" + turn), table.schema());
  }

  private void copy(FileIO io, ManifestFile manifest) {
    String name = manifest.path().substring(manifest.path().lastIndexOf('/'));
    try (InputStream in = io.newInputFile(manifest).newStream();
        OutputStream out = OutputFiles.of(io, scratch("bare") + name).createOrOverwrite()) {
      in.transferTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String scratch(String name) {
    return storage.location(lake.dir().resolve(name + turn));
  }
}
