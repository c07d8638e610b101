package io.calve.snapshot;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopyDrop;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.CopyMark;
import io.calve.transfer.NewFilePaths;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * Replaces a copy by registering the new one under a temporary name and renaming both. This is for
 * a REST catalog, when updates cannot give the copy the ids that its source now has.
 */
public record ReplaceByRename(TableHandle old, NewCopy fresh) implements CopyDestination {

  static TableName incoming(TableName name) {
    return name.namespace().table(name.name() + "__calve_new");
  }

  /** Undoes a swap that has not put the new copy in place, and finishes one that has. */
  public static void recover(Catalogs catalogs, TableName name, List<String> notes) {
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
  public static void resumeDrops(Catalogs catalogs, TableName name) {
    for (TableName temporary : List.of(outgoing(name), incoming(name))) {
      if (catalogs.find(temporary).isEmpty()) {
        CopyDrop.resume(catalogs, temporary);
      }
    }
  }

  @Override
  public TableMetadata empty() {
    return fresh.empty();
  }

  @Override
  public FileIO io() {
    return fresh.io();
  }

  @Override
  public Optional<TableHandle> replaced() {
    return Optional.empty();
  }

  @Override
  public void tidy(List<String> notes) {
    recover(old.catalogs(), old.name(), notes);
  }

  @Override
  public void commit(TableMetadata copy, NewFilePaths workspace, List<String> notes) {
    Catalogs catalogs = old.catalogs();
    TableName name = old.name();
    try {
      fresh.commit(copy, workspace, notes);
      rename(catalogs, name, outgoing(name));
      TableHandle aside = catalogs.load(outgoing(name));
      CopyMark.require(aside, "replace");
      PinsAndHolds.check(aside, "replace");
      rename(catalogs, incoming(name), name);
      notes.add("The catalog could not take this layout in place, so the copy has a new UUID.");
    } catch (RuntimeException e) {
      try {
        if (catalogs.find(name).isEmpty()) {
          rename(catalogs, outgoing(name), name);
        }
        copyAt(catalogs, incoming(name)).ifPresent(table -> CopyDrop.run(table, false));
      } catch (RuntimeException alsoFailed) {
        e.addSuppressed(alsoFailed);
      }
      throw e;
    }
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
