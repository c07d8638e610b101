package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.ownership.BackupMark;
import io.calve.ownership.Relatives;
import io.calve.ownership.RestoreMark;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.TableMetadata;

/** Tells whether a backup or a copy was made of a table. */
final class Kinship {
  private static final String COPIED_TABLE = "snapshot.source-table";
  private static final String COPIED_SNAPSHOT = "snapshot.source-snapshot-id";

  private Kinship() {}

  static boolean isBackupOf(TableHandle source, TableHandle table) {
    return BackupMark.of(source.metadata()).filter(mark -> mark.isOf(table)).isPresent();
  }

  /** Refuses a table whose rows have nothing to do with the source's. */
  static void require(TableHandle source, TableHandle table, String what) {
    if (isBackupOf(source, table)
        || RestoreMark.links(table.metadata(), source.metadata())
        || descendsFrom(source, table)) {
      return;
    }
    throw ErrorCode.UNRELATED_TABLE.exception(
        "Cannot %s: %s is not a backup or a copy of that table%s. An unrelated table is never"
            + " overwritten. Restore to a new name, or drop the table first.",
        what,
        source.name(),
        originalName(source).map(name -> ", but of another that was named " + name).orElse(""));
  }

  /** The name that the table had of which this is a backup or a copy. */
  static Optional<String> originalName(TableHandle source) {
    return BackupMark.of(source.metadata())
        .map(mark -> mark.source().toString())
        .or(() -> Optional.ofNullable(source.metadata().properties().get(COPIED_TABLE)));
  }

  /** A copy, a copy of that and so on. A detached one knows only the snapshot that it was of. */
  private static boolean descendsFrom(TableHandle source, TableHandle table) {
    Set<String> seen = new HashSet<>();
    Optional<TableHandle> copy = Optional.of(source);
    while (copy.isPresent() && seen.add(copy.get().metadata().location())) {
      TableMetadata state = copy.get().metadata();
      String copied = state.properties().get(COPIED_SNAPSHOT);
      if (copied != null && table.metadata().snapshot(NumberUtils.toLong(copied)) != null) {
        return true;
      }
      copy = Relatives.sourceOf(source.catalogs(), state);
      if (copy.filter(next -> Objects.equals(next.metadata().uuid(), table.metadata().uuid()))
          .isPresent()) {
        return true;
      }
    }
    return false;
  }
}
