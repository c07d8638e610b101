package io.calve.recover;

import io.calve.catalog.Encryption;
import io.calve.catalog.IcebergVersion;
import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.storage.ManifestLists;
import io.calve.storage.Summaries;
import io.calve.storage.TableStorage;
import io.calve.transfer.FolderSeparation;
import java.util.List;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/** Refuses a source whose files cannot be copied, or not to that place. */
public final class SourceChecks {
  private SourceChecks() {}

  /** Refuses a table whose files cannot be handed over as they are. */
  public static void requireSupported(TableHandle table, String what) {
    TableMetadata metadata = table.metadata();
    boolean encrypted = Encryption.isOn(metadata);
    if (encrypted || metadata.formatVersion() > IcebergVersion.NEWEST_FORMAT) {
      throw unsupported(what, table, encrypted);
    }
  }

  /** The manifests of a state that hold a live file. */
  public static List<ManifestFile> manifestsOf(TableHandle table, @Nullable Snapshot state) {
    List<ManifestFile> manifests =
        state == null ? List.of() : ManifestLists.live(table.io(), state);
    if (Encryption.isOnAny(manifests)) {
      throw unsupported("copy files", table, true);
    }
    // A list that is cut after its header is valid Avro, and must not pass for an empty table.
    if (state != null
        && manifests.isEmpty()
        && Summaries.number(state, SnapshotSummary.TOTAL_DATA_FILES_PROP) > 0) {
      throw new NotFoundException(
          "the manifest list %s is cut short", state.manifestListLocation());
    }
    return manifests;
  }

  /** Refuses folders that overlap the source's, or, for a new table, that hold one of its files. */
  public static void requireApart(
      TableHandle source,
      Receiver receiver,
      TableMetadata next,
      List<String> sourceFolders,
      List<ManifestFile> manifests) {
    FolderSeparation folders = new FolderSeparation(receiver.name(), source.name(), next);
    folders.checkApart(sourceFolders);
    if (receiver.isNew()) {
      TableStorage ofSource = TableStorage.of(source.spark(), source.io());
      folders.checkHoldNoSharedFile(
          TableStorage.of(source.spark(), receiver.side().io()),
          matches -> ofSource.findFile(manifests, matches));
    }
  }

  private static CalveException unsupported(String what, TableHandle table, boolean encrypted) {
    return ErrorCode.UNSUPPORTED_TABLE.exception(
        "Cannot %s: %s %s. Copy its rows with CREATE TABLE ... AS SELECT.",
        what,
        table.name(),
        encrypted
            ? "is encrypted, and its files' keys cannot be handed to another table safely"
            : "has a newer format than " + IcebergVersion.NEWEST_FORMAT);
  }
}
