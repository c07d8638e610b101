package io.calve.ownership;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.records.BackupMark;
import io.calve.records.BackupRecord;
import io.calve.records.CopyMark;
import io.calve.records.CopyMark.SourcePin;
import io.calve.records.Offshoot;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import io.calve.records.RecordKind;
import io.calve.records.RestoreMark;
import io.calve.storage.Location;
import io.calve.storage.Snapshots;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ServiceFailureException;

/**
 * Answers which tables belong together: sources and their copies, backups, and the tables restored
 * from those. A record at one end is never enough, since names are reused and properties are
 * copied, so each answer holds at both ends. Finding no table proves nothing: it may be hidden from
 * this user.
 */
public final class Family {
  private Family() {}

  /**
   * The Iceberg table that a copy was made from, under whatever name it has now. A copy with no pin
   * knows only the name that it had.
   */
  public static Optional<TableHandle> sourceOf(Catalogs catalogs, TableMetadata copy) {
    Optional<CopyMark> mark = CopyMark.of(copy);
    if (mark.isEmpty()) {
      return Optional.empty();
    }
    if (mark.get().pins().isEmpty()) {
      List<Location> ancestors = mark.get().ancestors().stream().map(Location::of).toList();
      return sourceName(catalogs, copy)
          .flatMap(name -> TableSearch.ifVisible(catalogs, name))
          .filter(table -> !Objects.equals(table.metadata().uuid(), copy.uuid()))
          .filter(table -> ancestors.contains(Location.of(table.metadata().location())));
    }
    SourcePin pin = mark.get().pins().get(0);
    return sourceOf(catalogs, pin);
  }

  /** The table that a copy has pinned, also after a rename. */
  public static Optional<TableHandle> sourceOf(Catalogs catalogs, SourcePin pin) {
    return TableSearch.find(catalogs, pin.source(), pin.sourceUuid());
  }

  /** The copy, or the backup under way, that a pin is for, also after a rename. */
  public static Optional<TableHandle> copyOf(Catalogs catalogs, Pin pin) {
    return Optional.ofNullable(pin.record())
        .flatMap(record -> TableSearch.find(catalogs, record.copy(), record.copyUuid()));
  }

  /** The pins among these whose copies are known to have files of their own. */
  public static List<Pin> withOwnFiles(Catalogs catalogs, List<Pin> pins) {
    return pins.stream()
        .filter(
            pin ->
                Optional.ofNullable(pin.record())
                    .flatMap(record -> TableSearch.ifVisible(catalogs, record.copy()))
                    .filter(copy -> pin.isFor(copy.uuid()))
                    .flatMap(copy -> CopyMark.of(copy.metadata()))
                    .filter(CopyMark::ownFiles)
                    .isPresent())
        .toList();
  }

  /**
   * The table that a record of a backup names, also after a rename, or the one that was restored in
   * its place. Ask {@link #isBackupOf} whose it is.
   */
  public static Optional<TableHandle> backupIn(TableHandle source, BackupRecord record) {
    return TableSearch.find(source.catalogs(), record.backup(), record.backupUuid())
        .or(
            () ->
                TableSearch.ifVisible(source.catalogs(), record.backup())
                    .filter(
                        other ->
                            isBackupOf(other, source)
                                && other.metadata().location().equals(record.location())));
  }

  /**
   * Whether a pin without its tag is only a property that came from another table, whose copy is
   * intact.
   */
  public static boolean isAnothers(TableHandle table, Pin pin) {
    return pin.taggedSnapshotId() == null
        && copyOf(table.catalogs(), pin).flatMap(copy -> CopyMark.of(copy.metadata())).stream()
            .flatMap(mark -> mark.pins().stream())
            .anyMatch(
                its -> its.name().equals(pin.name()) && !its.sourceUuid().equals(table.uuid()));
  }

  /**
   * Whether one table is the backup of another, or of one whose place that has taken by a restore
   * or a refresh.
   */
  public static boolean isBackupOf(TableHandle backup, TableHandle table) {
    return BackupMark.of(backup.metadata())
        .filter(
            mark ->
                mark.isOf(table)
                    || (mark.source().equals(table.name())
                        && RestoreMark.links(table.metadata(), backup.metadata()))
                    || BackupRecord.isInheritedBy(table.metadata(), mark.uuid()))
        .isPresent();
  }

  /**
   * Whether a backup holds this table's files, or those of a table that it came from by copies or a
   * restore.
   */
  public static boolean holdsFilesOf(TableHandle backup, TableHandle table) {
    return BackupMark.of(backup.metadata()).isPresent()
        && lineOf(table).stream()
            .anyMatch(
                each ->
                    isBackupOf(backup, each)
                        || RestoreMark.links(each.metadata(), backup.metadata()));
  }

  /**
   * The copies by which one table came from another, itself first. Empty if it did not. A detached
   * copy knows only the snapshot that it was of.
   */
  public static List<TableHandle> copiesBetween(TableHandle copy, TableHandle table) {
    if (Stream.of(RecordKind.COPY, RecordKind.DETACHED)
        .anyMatch(kind -> RecordKind.isAnothers(copy.metadata(), kind.key()))) {
      return List.of();
    }
    List<TableHandle> line = lineOf(copy);
    for (int at = 0; at < line.size(); at++) {
      long copied =
          NumberUtils.toLong(line.get(at).metadata().property(CopyMark.SOURCE_SNAPSHOT_ID, ""), -1);
      if (Snapshots.find(table.metadata(), copied) != null
          || (at + 1 < line.size() && line.get(at + 1).uuid().equals(table.uuid()))) {
        return line.subList(0, at + 1);
      }
    }
    return List.of();
  }

  /** Zero for a table that is no copy, and more for a copy than for its source. */
  public static int distanceFromOrigin(TableMetadata table) {
    return CopyMark.of(table).map(mark -> mark.ancestors().size()).orElse(0);
  }

  /** The name that the table had of which this is a backup or a copy. */
  public static Optional<String> originalName(TableMetadata table) {
    return BackupMark.of(table)
        .map(mark -> mark.source().toString())
        .or(() -> Optional.ofNullable(table.properties().get(CopyMark.SOURCE_TABLE)));
  }

  /** Whether a table was restored from the backup of one that its catalog no longer has. */
  public static boolean hasTakenThePlaceOf(TableHandle table, TableMetadata state, String uuid) {
    return RestoreMark.of(state).filter(mark -> mark.originalUuid().equals(uuid)).isPresent()
        && TableSearch.find(table.catalogs(), table.name(), uuid).isEmpty();
  }

  /** The tables that a copy or a backup has its rows from, the nearest first. */
  public static List<TableHandle> upstreamOf(TableHandle table) {
    List<TableHandle> line = new ArrayList<>(lineOf(table));
    TableHandle last = line.get(line.size() - 1);
    BackupMark.of(last.metadata())
        .flatMap(mark -> TableSearch.ifVisible(table.catalogs(), mark.source()))
        .filter(
            source ->
                isBackupOf(last, source)
                    && line.stream().noneMatch(each -> each.uuid().equals(source.uuid())))
        .ifPresent(source -> line.addAll(lineOf(source)));
    return line.subList(1, line.size());
  }

  /** The table that a record names, also after a rename, or the one that has taken its folder. */
  public static Optional<TableHandle> offshootIn(Catalogs catalogs, Offshoot record) {
    return TableSearch.find(catalogs, record.table(), record.uuid())
        .or(
            () ->
                TableSearch.ifVisible(catalogs, record.table())
                    .filter(other -> other.metadata().location().equals(record.location())));
  }

  /** A table, its source, that one's source and so on. */
  private static List<TableHandle> lineOf(TableHandle table) {
    return ListUtils.union(List.of(table), sourcesOf(table.catalogs(), table.metadata()));
  }

  /**
   * The source, its source and so on. One that is hidden or broken ends the list, and must not make
   * its copy undroppable.
   */
  static List<TableHandle> sourcesOf(Catalogs catalogs, TableMetadata copy) {
    List<TableHandle> sources = new ArrayList<>();
    Set<String> seen = new HashSet<>(Set.of(copy.location()));
    try {
      Optional<TableHandle> next = sourceOf(catalogs, copy);
      while (next.isPresent() && seen.add(next.get().metadata().location())) {
        sources.add(next.get());
        next = sourceOf(catalogs, next.get().metadata());
      }
      return sources;
    } catch (ForbiddenException | NotFoundException e) {
      return sources;
    } catch (ServiceFailureException e) {
      // A REST catalog that has lost a table's metadata file says so only in its text.
      if (String.valueOf(e.getMessage()).contains("NotFoundException")) {
        return sources;
      }
      throw e;
    }
  }

  /** The copies that pin a table, and theirs, as far as they still have their recorded names. */
  static List<TableHandle> copiesOf(Catalogs catalogs, TableMetadata source) {
    List<TableHandle> copies = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    Deque<Pin> pins = new ArrayDeque<>(Pin.all(source));
    while (!pins.isEmpty()) {
      PinRecord record = pins.remove().record();
      if (record != null && seen.add(record.copyUuid())) {
        TableSearch.ifVisible(catalogs, record.copy())
            .filter(copy -> record.copyUuid().equals(copy.metadata().uuid()))
            .ifPresent(
                copy -> {
                  copies.add(copy);
                  pins.addAll(Pin.all(copy.metadata()));
                });
      }
    }
    return copies;
  }

  /** The name that the source had, if it can be one in this Spark application. */
  public static Optional<TableName> sourceName(Catalogs catalogs, TableMetadata copy) {
    try {
      return Optional.ofNullable(copy.properties().get(CopyMark.SOURCE_TABLE))
          .map(catalogs::resolve);
    } catch (CalveException notAName) {
      return Optional.empty();
    }
  }
}
