package io.calve.error;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The stable error codes. A constant's name never changes once released. */
public enum ErrorCode {
  // Any procedure.
  INVALID_ARGUMENT(
      "An argument has a value or a type that is not allowed. The text says which are."),
  INVALID_DURATION("A duration has no unit, or one of no fixed length. Write it as `7d` or `36h`."),
  UNSUPPORTED_FORMAT_VERSION("A newer Calve wrote a stored record. Upgrade Calve."),
  DAMAGED_RECORD(
      "A record that Calve stored cannot be read, or belongs to another table. Restore it."),
  STORAGE_FAILURE("Storage could not be listed, read or written. Mend the cause and call again."),
  CANCELLED("The call was interrupted. It is safe to call again."),
  LOG_UNREACHABLE(
      "The table that `spark.calve.log` names cannot be read or created, or is no log. Nothing was changed."),
  CALL_FAILED("Spark, the catalog or storage failed. Mend the cause; it is safe to call again."),

  // A malformed call.
  SYNTAX_ERROR("A CALL of a Calve procedure or a CLONE cannot be parsed. The text says where."),
  UNKNOWN_PROCEDURE(
      "A CALL or `calve_help` names a procedure that does not exist. A close one is offered."),
  UNKNOWN_ARGUMENT("The procedure has no such argument, or not so many. A close one is named."),
  DUPLICATE_ARGUMENT("An argument is given twice, by name or by position and name."),
  MISSING_ARGUMENT("A required argument is absent or NULL."),

  // Names, lookups and commits.
  INVALID_NAME("A table name cannot be parsed. Put backticks around a part with odd characters."),
  CATALOG_NOT_FOUND("The catalog is not configured in this Spark application."),
  NAMESPACE_NOT_FOUND("The namespace does not exist. Create it, or mend the name."),
  TABLE_NOT_FOUND("The table does not exist. Names resolve as in `SELECT`."),
  TABLE_EXISTS("The name for a new table is taken. Choose another, or pass `if_exists`."),
  NOT_AN_ICEBERG_CATALOG("The catalog cannot hold Iceberg tables. Name one that can."),
  NOT_AN_ICEBERG_TABLE("The name is that of a view, a metadata table or another kind of table."),
  TABLES_FAILED(
      "A call on many tables failed for some tables, each named with its own error. The rest are done."),
  SNAPSHOT_NOT_FOUND("The source has no state for that `snapshot_id`, `ref` or `as_of`."),
  LOCATION_OVERLAP("The new table's folders would overlap its source's. Pass another `location`."),
  CATALOG_REFUSED("The catalog cannot create a table that keeps the source's ids. Use another."),
  COMMIT_CONFLICT("Other writers won every attempt to commit. Nothing changed; call again."),
  COMMIT_STATE_UNKNOWN(
      "The catalog did not say whether a commit landed. Nothing was deleted; call again."),
  UNSUPPORTED_ICEBERG_VERSION("Iceberg is missing or older than 1.10. Install a supported one."),
  WRONG_SPARK_VERSION(
      "The jar was built for another Spark or Scala. The text names the right one."),

  // Copies and their pins.
  UNSUPPORTED_SOURCE(
      "The source is a view, or a table whose folders are not its content or hold other formats"
          + " than Parquet, ORC and Avro. Use `CREATE TABLE ... AS SELECT`."),
  ENCRYPTED_SOURCE("An encrypted table cannot share its files. Use `CREATE TABLE ... AS SELECT`."),
  FILES_UNREADABLE(
      "The copy's own credentials would not reach its source's files. Pass `copy_files => true`."),
  VIEW_NOT_COPIED(
      "A view cannot be pointed at the copies, or the catalog holds no views. Create it yourself,"
          + " or leave out `views`."),
  INVALID_MASK(
      "A mask does not fit its table, or would let original values through. The text says what to change."),
  MASKED_COPY(
      "A masked copy is never published or restored into its source. Use a copy without a mask."),
  HISTORY_IN_USE(
      "Detaching removes the copy's older snapshots, and a tag, a branch or a staged write needs"
          + " one. Drop or publish it first."),
  NOT_A_COPY("The table was not made by `snapshot_table`, or was detached. It is left alone."),
  TABLE_PINNED("Copies read this table's files. Drop or detach them, or release their pins."),
  TABLE_HELD("The table has a `retention.hold`, so nothing of it is removed. Unset the hold."),
  FILES_SHARED("A purge of a copy would reach its source's files. Call `drop_snapshot_table`."),
  FILES_LENT(
      "One table would read, or reads, files that another owns and no pin keeps. Give it files of"
          + " its own."),
  SECOND_NAME(
      "Two names in a catalog lead to the same files. Remove one with `DROP TABLE`, without"
          + " `PURGE`."),
  UNSAFE_CHANGE(
      "A property or a location would let a table delete files that are not its own, or would alter"
          + " one of Calve's records. The text names the way out."),
  CANNOT_PIN(
      "The source cannot be tagged, or lost the snapshot meanwhile. Get write access to it, or"
          + " pass `pin => false`."),
  PIN_NOT_FOUND("The table has no such pin. `list_snapshot_tables` shows those it has."),
  PIN_IN_USE("The pin's copy may still exist. Drop or detach it, or pass `force => true`."),

  // Publishing.
  PUBLISH_CONFLICT(
      "The source and the copy changed the same rows, keys or columns. Nothing changed. Settle it in"
          + " either table, or refresh the copy and repeat the work."),
  NO_SOURCE(
      "The copy's source is not an Iceberg table, or was not found. Write the rows with SQL."),
  BASE_LOST(
      "The state that the copy is to be compared with is gone or cannot be told. Refresh the copy."),

  // Loading.
  INVALID_SCHEMA(
      "`schema` is neither Spark's DDL nor Iceberg's JSON. The text says what is wrong."),
  INVALID_PARTITIONING(
      "`partitioned_by` cannot be read, or does not fit the schema. Write it as in DDL."),
  TABLE_MISMATCH(
      "`schema` or `partitioned_by` disagrees with the existing table. Mend it, or leave it out."),
  CANNOT_CREATE_TABLE("The catalog refused the new table. The text gives its reason."),
  CANNOT_REGISTER(
      "The table or branch cannot take files: it is encrypted, or the name is a tag's."),
  CANNOT_WIDEN("A wider column would make files of the table unreadable. Compact them first."),
  ROWS_MIXED(
      "Compaction or a row-level change has mixed a loaded file's rows with others, so they cannot"
          + " be taken out as a file. Remove them with `DELETE`."),
  NOT_REGISTERED("No registered file matches. `list_registered_files` shows the paths and loads."),
  TOO_MANY_FILES("More files match than one call holds in memory. Pass a narrower filter."),
  SOURCE_NOT_FOUND("A source does not exist, or a glob matches nothing. Check the path."),
  INVALID_SOURCE(
      "A source is not a usable path or glob, or is the folder of a table. The text says which."),
  INVALID_PARTITION_FILTER("No folder has a key that `partition_filter` names. Mend the key."),
  INCOMPATIBLE_FILES(
      "Some files would not read back exactly, are incomplete, or were overwritten after they were"
          + " registered. The text groups them by reason, each with its way out."),
  COLUMN_NAME_IN_FILES(
      "Files without field ids hold another column of that name, whose values would show. Choose"
          + " another name, or rewrite those files first."),
  RESERVED_COLUMN_NAME(
      "Iceberg reads a column named like `_file` or `_pos` as its own metadata. Choose another"
          + " name."),
  LEDGER_LOST(
      "The record of registered files is missing or damaged. Restore it, or set the table property"
          + " `calve.ledger` to `rebuild`."),
  FILE_REJECTED("A file that was handed to a sink cannot go into the table. The text says why."),
  FILE_INCOMPLETE(
      "A file that was handed to a sink is empty, cut short or not data. Hand it over once it is"
          + " written."),
  SINK_CLOSED("A file was handed to a sink that is closed. Build another sink."),
  SINK_DEADLOCK("A sink's handler or callback tried to wait for the sink. Use another thread."),

  // Retention.
  INVALID_POLICY(
      "A policy key has a value that is not allowed, or is set where it may not be. The text names"
          + " the key, the value and the place."),
  UNKNOWN_POLICY_KEY(
      "A call or a `retention.*` property has an unknown key. The nearest is named."),
  MAX_AGE_TOO_SHORT(
      "The call's `max-age`, or the table's `row-max-age`, is under one day. Raise it, or pass"
          + " `force`."),
  UNREADABLE_CHECKPOINT(
      "A folder in `reader-checkpoints` is missing, cannot be written or is not a stream's checkpoint. Mend the path,"
          + " or remove it from the policy."),
  UNSUPPORTED_TABLE_FORMAT("The table's format version is above 3. Upgrade Calve."),
  PIN_WITHOUT_TAG(
      "A pin's tag is gone or was moved, so a copy's files are unprotected. Put the tag back, or"
          + " drop the copy and release the pin."),
  REF_LOST(
      "A tag or branch was created during an expiry, on a snapshot that expired, and the catalog"
          + " dropped it. No file was deleted. The text says how to restore it or accept the loss."),
  HELD_DURING_EXPIRY(
      "A hold was set while an expiry was committing. No file was deleted. The text names the"
          + " metadata file that still has the expired snapshots."),
  SHARED_FOLDER(
      "Another table's metadata or files lie in the table's folder, so orphans cannot be told from its"
          + " files. Call without `remove_orphans`, or move that table."),
  PATH_IN_DOUBT(
      "The table names a file with another scheme or authority than the listing gives, so orphans"
          + " cannot be told from live files. Call without `remove_orphans`."),
  UNREADABLE_MANIFEST(
      "A manifest or a manifest list cannot be read, so what is reachable is not known. Nothing is"
          + " deleted. Restore the file, or call again if storage was at fault."),

  // Backup, restore, repair and erasure.
  UNRELATED_TABLE(
      "The table to write to is not this source's backup, or not the table that this backup or"
          + " copy was made of. It is left alone. Choose another name."),
  LAYOUT_CONFLICT(
      "The two tables have given one column id or partition field id two meanings, or the state"
          + " needs a newer table format. Write to a new table."),
  SOURCE_FILE_MISSING(
      "A file of the state to back up or restore is gone or damaged. `verify_table` lists the damage."),
  UNSUPPORTED_TABLE(
      "The table is encrypted, or has a newer format than 3. Use `CREATE TABLE ... AS SELECT`."),
  METADATA_LOST(
      "The table's current metadata file is gone, and earlier ones remain. Register the newest"
          + " of those under another name, or restore to another name."),
  FILES_LOST(
      "Files are lost, and no backup that was named has them. Pass `backup`, or give them up with"
          + " `drop_lost`."),
  ROWS_WOULD_RETURN(
      "Giving up what is lost would bring deleted rows back. Pass `backup`, or accept that with"
          + " `force`."),
  UNRELATED_BACKUP("The `backup` is not a backup of this table. Name one that is."),
  CANNOT_REPAIR(
      "The damage is too large, or mending it would overwrite a file of someone else's. The text"
          + " names the way out."),
  CANNOT_ERASE(
      "The table is encrypted or of a newer format, or it has lost a file that may hold"
          + " or hide a matching row. The text names the way out."),

  // The command line.
  UNREADABLE_INPUT(
      "A SQL or YAML file is missing, or is not UTF-8 or UTF-16 text. The text says where."),
  UNFINISHED_SQL("A SQL script ends inside a quote or a comment. Close it."),
  INVALID_SINK_CONFIG("A sink's YAML file has a fault. The text gives the line and the key."),
  DEMO_FAILED("A statement of the demo did not do what its scene says.");

  private final String meaning;

  ErrorCode(String meaning) {
    this.meaning = meaning;
  }

  /** One or two sentences for the reference: when it is raised, and the way out. */
  public String meaning() {
    return meaning;
  }

  /** The code as users see it, such as {@code CALVE_TABLE_EXISTS}. */
  public String code() {
    return "CALVE_" + name();
  }

  /** Whether a failure is itself an error with this code. */
  public boolean isCodeOf(Throwable failure) {
    return failure instanceof CalveException coded && coded.code().equals(code());
  }

  /** An error whose text says what was refused, why, and the way out. */
  public CalveException exception(String format, @Nullable Object... arguments) {
    return new CalveException(code(), String.format(Locale.ROOT, format, arguments), null);
  }

  /** The same, with the failure that led to it. */
  public CalveException exception(Throwable cause, String format, @Nullable Object... arguments) {
    return new CalveException(code(), String.format(Locale.ROOT, format, arguments), cause);
  }
}
