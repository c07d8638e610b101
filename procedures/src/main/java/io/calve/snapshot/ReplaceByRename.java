package io.calve.snapshot;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopyDrop;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.CopyMark;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;

/**
 * Replaces a copy by registering the new one under a temporary name and renaming both. This is for
 * a REST catalog, when updates cannot give the copy the ids that its source now has.
 */
final class ReplaceByRename {
  private ReplaceByRename() {}

  static TableName incoming(TableName name) {
    return name.namespace().table(name.name() + "__calve_new");
  }

  /** Undoes a swap that has not put the new copy in place, and finishes one that has. */
  static void recover(Catalogs catalogs, TableName name, List<String> notes) {
    Optional<TableHandle> outgoing = copyAt(catalogs, outgoing(name));
    if (outgoing.isPresent() && catalogs.find(name).isEmpty()) {
      rename(catalogs, outgoing(name), name);
    } else {
      outgoing.ifPresent(table -> notes.addAll(CopyDrop.run(table, false).notes()));
    }
    copyAt(catalogs, incoming(name))
        .ifPresent(table -> notes.addAll(CopyDrop.run(table, false).notes()));
  }

  /** Finishes what {@link #recover} was dropping when it was interrupted. */
  static void resumeDrops(Catalogs catalogs, TableName name) {
    for (TableName temporary : List.of(outgoing(name), incoming(name))) {
      if (catalogs.find(temporary).isEmpty()) {
        CopyDrop.resume(catalogs, temporary);
      }
    }
  }

  /** Puts the table at {@link #incoming} in the old one's place, or else drops it. */
  static void swap(Catalogs catalogs, TableName name, TableMetadata copy, List<String> notes) {
    try {
      rename(catalogs, name, outgoing(name));
      TableHandle aside = catalogs.load(outgoing(name));
      CopyMark.require(aside, "replace");
      PinsAndHolds.check(aside, "replace");
      rename(catalogs, incoming(name), name);
    } catch (RuntimeException e) {
      if (!undo(catalogs, name, copy.uuid(), e)) {
        throw e;
      }
    }
    notes.add(
        "The catalog could not take this layout in place, so the copy has a new UUID. Its folder is "
            + copy.location()
            + ".");
  }

  /** True if there is nothing to undo, because only the last rename's answer was lost. */
  private static boolean undo(
      Catalogs catalogs, TableName name, String uuid, RuntimeException failure) {
    try {
      Optional<TableHandle> present = catalogs.find(name);
      if (present.isEmpty()) {
        rename(catalogs, outgoing(name), name);
      } else if (present.get().uuid().equals(uuid)) {
        return true;
      }
      copyAt(catalogs, incoming(name)).ifPresent(table -> CopyDrop.run(table, false));
    } catch (RuntimeException alsoFailed) {
      failure.addSuppressed(alsoFailed);
    }
    return false;
  }

  private static TableName outgoing(TableName name) {
    return name.namespace().table(name.name() + "__calve_old");
  }

  private static Optional<TableHandle> copyAt(Catalogs catalogs, TableName name) {
    return catalogs.find(name).filter(table -> CopyMark.of(table.metadata()).isPresent());
  }

  private static void rename(Catalogs catalogs, TableName from, TableName to) {
    try {
      catalogs.iceberg(from.catalog()).renameTable(from.identifier(), to.identifier());
    } finally {
      catalogs.invalidate(from);
    }
  }
}
