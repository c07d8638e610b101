package io.calve;

import io.calve.catalog.Catalogs;
import io.calve.erase.EraseRows;
import io.calve.expire.ExpireByPolicy;
import io.calve.expire.ExplainRetention;
import io.calve.expire.ExplainStorage;
import io.calve.expire.ExplainTables;
import io.calve.publish.DiffSnapshotTable;
import io.calve.publish.PublishSnapshotTable;
import io.calve.recover.BackupTable;
import io.calve.recover.RepairTable;
import io.calve.recover.RestoreTable;
import io.calve.recover.VerifyTable;
import io.calve.register.ListRegisteredFiles;
import io.calve.register.RegisterFiles;
import io.calve.register.UnregisterFiles;
import io.calve.snapshot.DetachSnapshotTable;
import io.calve.snapshot.DropSnapshotTable;
import io.calve.snapshot.ListSnapshotTables;
import io.calve.snapshot.ReleaseSnapshotPin;
import io.calve.snapshot.SnapshotTableAction;
import org.apache.spark.sql.SparkSession;

/**
 * Calve's procedures as fluent Java actions. They need no SQL extension. Table names resolve as in
 * {@code SELECT}, and every refusal or failure is a {@link io.calve.error.CalveException}.
 */
public final class CalveActions {
  private final Catalogs catalogs;

  private CalveActions(Catalogs catalogs) {
    this.catalogs = catalogs;
  }

  /** The actions for a session, on the catalogs that it has configured. */
  public static CalveActions get(SparkSession spark) {
    return new CalveActions(Catalogs.of(spark, null));
  }

  /** Copies a table, or every table of {@code ns.*}, sharing its data files. */
  public SnapshotTableAction snapshotTable(String sourceTable) {
    return new SnapshotTableAction(catalogs, sourceTable);
  }

  /** Lists the copies that pin a table, or the tables of {@code ns.*}. */
  public ListSnapshotTables listSnapshotTables(String sourceTable) {
    return new ListSnapshotTables(catalogs, sourceTable);
  }

  /** Tells which rows and columns a copy has changed since it was made or last published. */
  public DiffSnapshotTable diffSnapshotTable(String table) {
    return new DiffSnapshotTable(catalogs, table);
  }

  /** Applies a copy's changes to its source, and keeps what the source did meanwhile. */
  public PublishSnapshotTable publishSnapshotTable(String table) {
    return new PublishSnapshotTable(catalogs, table);
  }

  /** Gives a copy its own data files, and releases its pin. */
  public DetachSnapshotTable detachSnapshotTable(String table) {
    return new DetachSnapshotTable(catalogs, table);
  }

  /** Drops a copy, deletes the files it owns, and releases its pin. */
  public DropSnapshotTable dropSnapshotTable(String table) {
    return new DropSnapshotTable(catalogs, table);
  }

  /** Releases the pin of a copy that was dropped some other way. */
  public ReleaseSnapshotPin releaseSnapshotPin(String sourceTable, String pin) {
    return new ReleaseSnapshotPin(catalogs, sourceTable, pin);
  }

  /** Backs up a table, or every table of {@code ns.*}, copying only what is new. */
  public BackupTable backupTable(String sourceTable, String table) {
    return new BackupTable(catalogs, sourceTable, table);
  }

  /** Puts a state of a backup or a copy back, or of every table of {@code ns.*}. */
  public RestoreTable restoreTable(String sourceTable, String table) {
    return new RestoreTable(catalogs, sourceTable, table);
  }

  /** Applies a retention policy to a table, or to every table of {@code ns.*}. */
  public ExpireByPolicy expireByPolicy(String table) {
    return new ExpireByPolicy(catalogs, table);
  }

  /** Tells which snapshots of a table a retention policy keeps, and why. */
  public ExplainRetention explainRetention(String table) {
    return new ExplainRetention(catalogs, table);
  }

  /** Tells why each byte of a table, or of every table of {@code ns.*}, is kept. */
  public ExplainStorage explainStorage(String table) {
    return new ExplainStorage(catalogs, table);
  }

  /** Tells the state of the tables of a pattern, and finds the folders of dropped ones. */
  public ExplainTables explainTables(String table) {
    return new ExplainTables(catalogs, table);
  }

  /** Removes rows from the storage of a table, of its copies and of its backups. */
  public EraseRows eraseRows(String table) {
    return new EraseRows(catalogs, table);
  }

  /** Adds files that are already written to a table, which is created if it is missing. */
  public RegisterFiles registerFiles(String table) {
    return new RegisterFiles(catalogs, table);
  }

  /** Lists the files that were loaded into a table. */
  public ListRegisteredFiles listRegisteredFiles(String table) {
    return new ListRegisteredFiles(catalogs, table);
  }

  /** Undoes a load, so that its files can be registered again. */
  public UnregisterFiles unregisterFiles(String table) {
    return new UnregisterFiles(catalogs, table);
  }

  /** Checks that the files of a table, or of every table of {@code ns.*}, are intact. */
  public VerifyTable verifyTable(String table) {
    return new VerifyTable(catalogs, table);
  }

  /** Mends a table that has lost or damaged files, from a backup or by giving them up. */
  public RepairTable repairTable(String table) {
    return new RepairTable(catalogs, table);
  }
}
