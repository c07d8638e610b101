package io.calve.expire;

import static io.calve.call.ParameterType.TEXT_MAP;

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
          .describedAs(
              "Expires snapshots by a retention policy, and deletes the table's own files that only they reached.")
          .subject("table", "A table, or `ns.*`.")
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
              "Manifests, manifest lists and statistics files deleted.",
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
          .subject("table", "A table, or `ns.*`.")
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

  private ExpireProcedures() {}
}
