package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.columns.SchemaHistory;
import io.calve.error.ErrorCode;
import io.calve.ownership.Family;
import io.calve.records.BackupMark;
import io.calve.records.CopyMark;
import io.calve.records.Mask;
import io.calve.storage.FileIdentity;
import io.calve.storage.Location;
import io.calve.storage.ManifestIndex.Manifest;
import io.calve.storage.Snapshots;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Finds what a backup holds of a table's files. A damaged part of the backup holds nothing. */
final class BackupContents {
  private final TableHandle backup;
  private final List<Snapshot> newestFirst;
  private final Threads threads;
  private final MetadataIndex index;

  private BackupContents(TableHandle backup, List<Snapshot> snapshots) {
    this.backup = backup;
    this.newestFirst =
        snapshots.stream().sorted(Comparator.comparingLong(Snapshots::timeOf).reversed()).toList();
    this.threads = backup.threads();
    this.index = new MetadataIndex(backup.io(), threads);
  }

  /** With no name, a backup that holds nothing. */
  static BackupContents open(TableHandle table, @Nullable TableName name) {
    if (name == null) {
      return new BackupContents(table, List.of());
    }
    TableHandle backup = table.catalogs().load(name);
    // A backup's files are in its source, too.
    boolean isOwnCopy =
        CopyMark.of(backup.metadata()).filter(CopyMark::ownFiles).isPresent()
            && Mask.columnsOf(backup.metadata()).isEmpty()
            && !Family.copiesBetween(backup, table).isEmpty();
    if (!isOwnCopy && !Family.holdsFilesOf(backup, table) && !Family.isBackupOf(table, backup)) {
      throw ErrorCode.UNRELATED_BACKUP.exception(
          "Cannot repair %s from %s: that is not a backup of it. Name a table that backup_table"
              + " made of it; a copy without copy_files shares its files, and their damage.%s",
          table.name(), name, VerifyNotes.backups(table.metadata()));
    }
    return new BackupContents(backup, backup.metadata().snapshots());
  }

  TableHandle table() {
    return backup;
  }

  /** The backup's files for some entries, by {@link FileIdentity}, the newest first. */
  Map<String, List<ContentFile<?>>> filesFor(Collection<ContentFile<?>> entries) {
    Set<String> identities =
        entries.stream()
            .map(entry -> FileIdentity.of(entry.location()))
            .collect(Collectors.toSet());
    Map<String, List<ContentFile<?>>> found = new HashMap<>();
    Set<String> seen = new HashSet<>();
    List<ManifestFile> manifests =
        identities.isEmpty() ? List.of() : index.manifestsOf(newestFirst);
    for (List<ManifestFile> some : Jobs.slices(manifests, threads.width())) {
      threads
          .map(some, each -> entries(each, path -> identities.contains(FileIdentity.of(path))))
          .stream()
          .flatMap(List::stream)
          .filter(
              file ->
                  seen.add(file.dataSequenceNumber() + " " + FileProbe.ExpectedFile.keyOf(file)))
          .forEach(
              file ->
                  found
                      .computeIfAbsent(FileIdentity.of(file.location()), key -> new ArrayList<>())
                      .add(file));
    }
    return found;
  }

  /** The backup's entries for the live files of one of the table's manifests. */
  Optional<List<ContentFile<?>>> entriesOfCopy(ManifestFile lost, TableMetadata state) {
    String prefix = FileIdentity.manifestPrefix(lost.path());
    long files = Manifest.of(lost).liveFiles();
    return index.manifestsOf(newestFirst).stream()
        .filter(copy -> Location.of(copy.path()).name().startsWith(prefix))
        .filter(copy -> copy.partitionSpecId() == lost.partitionSpecId())
        .filter(copy -> files < 0 || files == Manifest.of(copy).liveFiles())
        .flatMap(copy -> entriesOf(copy, state).stream())
        .findFirst();
  }

  /** The backup's manifests, if it was made of exactly this snapshot. */
  Optional<List<ManifestFile>> manifestsAt(Snapshot lost) {
    String id = Long.toString(lost.snapshotId());
    for (Snapshot each : newestFirst) {
      if (Snapshots.text(each, BackupMark.SOURCE_SNAPSHOT_ID).equals(id)) {
        List<ManifestFile> manifests = index.manifestsOf(List.of(each));
        if (!index.hasLostItsList(each)) {
          return Optional.of(manifests);
        }
      }
    }
    return Optional.empty();
  }

  /** The entries of one of the backup's own manifests, if the table can take them. */
  Optional<List<ContentFile<?>>> entriesOf(ManifestFile manifest, TableMetadata state) {
    PartitionSpec spec = state.spec(manifest.partitionSpecId());
    if (spec == null || !spec.compatibleWith(backup.metadata().spec(spec.specId()))) {
      return Optional.empty();
    }
    List<ContentFile<?>> entries = entries(manifest, any -> true);
    return index.isLost(manifest.path()) ? Optional.empty() : Optional.of(entries);
  }

  private List<ContentFile<?>> entries(ManifestFile manifest, Predicate<String> wanted) {
    return index.entries(manifest, SchemaHistory.specs(backup.metadata()), wanted);
  }
}
