package io.calve.expire;

import static io.calve.call.ParameterType.TEXT_MAP;

import io.calve.call.ParameterType;
import io.calve.call.Procedure;
import io.calve.retention.PolicyKey;

/**
 * The arguments and result columns of the procedures that apply and explain retention. Internal.
 */
public final class ExpireProcedures {
  private static final String POLICY =
      "Keys for this call: " + String.join(", ", PolicyKey.keys()) + ".";

  public static final Procedure EXPIRE_BY_POLICY =
      Procedure.of("expire_by_policy", ExpireByPolicy::new, ExpireByPolicy::executeAll)
          .changingTables()
          .describedAs(
              "Expires snapshots by a retention policy, and deletes the table's own files that only they reached.")
          .tables("table", "A table.", ExpireByPolicy::and)
          .optional("policy", TEXT_MAP, "the stored policy", POLICY, ExpireByPolicy::policy)
          .flag(
              "dry_run",
              "Give the same counts and bytes, and change nothing.",
              ExpireByPolicy::dryRun)
          .flag(
              "force",
              "Allow a `max-age` under one day, and keeping less than the stored policy. It lifts"
                  + " no hold.",
              ExpireByPolicy::force)
          .flag(
              "remove_orphans",
              "After an incident: also list the table's folder, and delete unreferenced files older than"
                  + " `orphan-min-age`.",
              ExpireByPolicy::removeOrphans)
          .optional(
              "view",
              ParameterType.TEXT,
              "none",
              "The name for a temporary view of the files that go, also in a dry run.",
              ExpireByPolicy::view)
          .excluding(ExpireByPolicy::exclude)
          .text("table", "The table's full name.", ExpireByPolicy.Result::table)
          .keyword(
              "status",
              "`expired` (something changed), `unchanged`, `held`, `skipped` or `dropped`.",
              ExpireByPolicy.Result::status)
          .bigint(
              "expired_snapshots_count",
              "Snapshots removed.",
              ExpireByPolicy.Result::expiredSnapshotsCount)
          .bigint(
              "retained_snapshots_count",
              "Snapshots left.",
              ExpireByPolicy.Result::retainedSnapshotsCount)
          .bigint(
              "deleted_data_files_count",
              "Data files deleted.",
              ExpireByPolicy.Result::deletedDataFilesCount)
          .bigint(
              "deleted_delete_files_count",
              "Delete files deleted. A Puffin file of deletion vectors counts once.",
              ExpireByPolicy.Result::deletedDeleteFilesCount)
          .bigint(
              "deleted_metadata_files_count",
              "Manifests, manifest lists, statistics and earlier metadata files deleted.",
              ExpireByPolicy.Result::deletedMetadataFilesCount)
          .bigint(
              "deleted_orphan_files_count",
              "Files deleted by `remove_orphans`.",
              ExpireByPolicy.Result::deletedOrphanFilesCount)
          .bigint(
              "spared_files_count",
              "Files that are now unreferenced, but not the table's to delete.",
              ExpireByPolicy.Result::sparedFilesCount)
          .bigint(
              "freed_bytes", "The size of all deleted files.", ExpireByPolicy.Result::freedBytes)
          .bool("dry_run", "Whether nothing was changed.", ExpireByPolicy.Result::dryRun)
          .andNotes(ExpireByPolicy.Result::notes);

  public static final Procedure EXPLAIN_RETENTION =
      Procedure.of("explain_retention", ExplainRetention::new, ExplainRetention::execute)
          .describedAs(
              "Tells for each snapshot whether a policy keeps it, and why. It changes nothing.")
          .subject("table", "The table to explain.")
          .optional("policy", TEXT_MAP, "the stored policy", POLICY, ExplainRetention::policy)
          .flag("force", "Explain what a call with `force` would do.", ExplainRetention::force)
          .bigint("snapshot_id", "The snapshot; oldest first.", ExplainRetention.Result::snapshotId)
          .timestamp("committed_at", "When it was made.", ExplainRetention.Result::committedAt)
          .text("decision", "`keep` or `expire`.", result -> result.kept() ? "keep" : "expire")
          .texts("reasons", "All that apply.", ExplainRetention.Result::reasons)
          .bigint(
              "exclusive_bytes",
              "The table's own files, metadata too, that no other snapshot reaches.",
              ExplainRetention.Result::exclusiveBytes)
          .andNotes(ExplainRetention.Result::notes);

  public static final Procedure EXPLAIN_STORAGE =
      Procedure.of("explain_storage", ExplainStorage::new, ExplainStorage::execute)
          .describedAs(
              "Tells why each byte of a table is kept, and how many expiry would free. It changes nothing.")
          .tables("table", "A table.", ExplainStorage::and)
          .excluding(ExplainStorage::exclude)
          .text("table", "The table's full name.", ExplainStorage.Result::table)
          .bigint(
              "current_bytes",
              "The table's own data and delete files that its current snapshot reads.",
              ExplainStorage.Result::currentBytes)
          .bigint(
              "tagged_bytes",
              "Of the rest, those that a tag or another branch's head reads.",
              ExplainStorage.Result::taggedBytes)
          .bigint(
              "pinned_bytes",
              "Of the rest, those that a copy reads.",
              ExplainStorage.Result::pinnedBytes)
          .bigint(
              "history_bytes",
              "Of the rest, those of other snapshots that the policy keeps.",
              ExplainStorage.Result::historyBytes)
          .bigint(
              "reclaimable_bytes",
              "The rest, which `expire_by_policy` would free now.",
              ExplainStorage.Result::reclaimableBytes)
          .bigint(
              "borrowed_bytes",
              "Data and delete files that the table names and does not own.",
              ExplainStorage.Result::borrowedBytes)
          .bigint(
              "metadata_bytes",
              "Metadata files, manifest lists, manifests, statistics and the ledger.",
              ExplainStorage.Result::metadataBytes)
          .andNotes(ExplainStorage.Result::notes);

  public static final Procedure EXPLAIN_TABLES =
      Procedure.of("explain_tables", ExplainTables::new, ExplainTables::execute)
          .describedAs(
              "Tells the state of many tables, and finds the folders of dropped ones. It changes nothing.")
          .tables("table", "A table.", ExplainTables::and)
          .excluding(ExplainTables::exclude)
          .text(
              "table",
              "The table's full name. That of a dropped one follows from its folder.",
              ExplainTables.Result::table)
          .keyword("kind", "`table`, `copy`, `backup` or `dropped`.", ExplainTables.Result::kind)
          .textMap(
              "policy",
              "The retention policy that applies. NULL if it is faulty, or for a dropped table.",
              ExplainTables.Result::policy)
          .text("hold", "The reason of its hold, if it has one.", ExplainTables.Result::hold)
          .timestamp(
              "oldest_snapshot_at",
              "How far back its history goes.",
              ExplainTables.Result::oldestSnapshotAt)
          .bigint(
              "overdue_snapshots_count",
              "The snapshots that expiry would remove now.",
              ExplainTables.Result::overdueSnapshotsCount)
          .bigint("total_bytes", "Its own files, with metadata.", ExplainTables.Result::totalBytes)
          .bigint(
              "reclaimable_bytes",
              "The data and delete files that expiry would free now.",
              ExplainTables.Result::reclaimableBytes)
          .bigint(
              "small_files_count",
              "The files that `compact-small-files` would merge.",
              ExplainTables.Result::smallFilesCount)
          .bigint("copies_count", "The copies that pin it.", ExplainTables.Result::copiesCount)
          .timestamp(
              "last_backup_at",
              "When a backup of it last took in a change.",
              ExplainTables.Result::lastBackupAt)
          .text(
              "metadata_file",
              "Its current, or last, metadata file.",
              ExplainTables.Result::metadataFile)
          .andNotes(ExplainTables.Result::notes);

  private ExpireProcedures() {}
}
