package io.calve.ownership;

import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.storage.Location;
import io.calve.storage.ManifestIndex;
import io.calve.storage.Snapshots;
import io.calve.work.Threads;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * Tells who else reads a table's files: the copies that pin it, a second name for the same files,
 * and a source that has taken in files of its copy. {@link PinsAndHolds} is the part that needs no
 * request.
 */
public final class Dependents {
  private Dependents() {}

  /**
   * Fails if another table reads this one's files, and no pin keeps them. To be called before the
   * table deletes any.
   *
   * @param verb completes "Cannot ... the table"
   */
  public static void requireNoneUnpinned(TableHandle table, String verb) {
    List<TableHandle> sources = Family.sourcesOf(table.catalogs(), table.metadata());
    Optional<TableHandle> second = SecondNames.find(table, sources);
    if (second.isPresent()) {
      throw ErrorCode.SECOND_NAME.exception(
          "Cannot %s %s: %s is another name for the same files, as after register_table, and would"
              + " lose them. Remove one of the two names with DROP TABLE, without PURGE, and call"
              + " again on the other.",
          verb, table.name(), second.get().name());
    }
    if (hasWritten(table.metadata())) {
      sources.forEach(source -> requireNoFileOf(table, source, verb));
    }
  }

  /** Fails if another name for the table's files has a pin or a hold, which this name may lack. */
  public static void requireSecondNameUnprotected(TableHandle table, String verb) {
    SecondNames.find(table, List.of())
        .ifPresent(
            other -> PinsAndHolds.check(other, verb + " " + table.name() + ", another name for"));
  }

  /**
   * Whether another name keeps the table's pins and its hold, so that this name can go without
   * harm.
   */
  public static boolean areKeptUnderSecondName(TableHandle table) {
    List<Pin> pins = Pin.all(table.metadata());
    return TableSearch.search(
            table.catalogs(),
            table.name().namespace(),
            other -> SecondNames.isSecondName(table, other) && keepsAll(other, pins, table))
        .isPresent();
  }

  /** What was changed past the guards, and now endangers the table's source. */
  public static List<String> warnings(TableMetadata table) {
    return CopyMark.of(table).filter(mark -> !mark.ownFiles()).isPresent()
            && collectsGarbage(table.properties())
        ? List.of(
            "This copy has gc.enabled on, so a stock expiry or purge of it deletes its source's"
                + " files. Set gc.enabled to false again, or detach the copy.")
        : List.of();
  }

  private static boolean keepsAll(TableHandle other, List<Pin> pins, TableHandle table) {
    return Pin.all(other.metadata()).containsAll(pins) && (!isHeld(table) || isHeld(other));
  }

  private static boolean isHeld(TableHandle table) {
    return PinsAndHolds.hold(table, table.metadata()).isPresent();
  }

  /** As Iceberg reads the property. */
  static boolean collectsGarbage(Map<String, String> properties) {
    return Boolean.parseBoolean(properties.getOrDefault(TableProperties.GC_ENABLED, "true"));
  }

  /** An erasure and REPLACE TABLE can leave one snapshot, with files of the copy's own. */
  public static boolean hasWritten(TableMetadata copy) {
    return CopyMark.of(copy)
        .filter(mark -> !mark.pins().isEmpty() && !mark.ownFiles())
        .filter(
            mark ->
                copy.snapshots().stream()
                    .allMatch(each -> mark.beganWith(each) && Snapshots.idsOf(each).size() == 1))
        .isEmpty();
  }

  /** Reads only the manifests that the source has written since the copy was made. */
  private static void requireNoFileOf(TableHandle copy, TableHandle source, String verb) {
    TableMetadata state = source.metadata();
    Optional<Snapshot> pinned =
        Pin.all(state).stream()
            .filter(pin -> pin.isFor(copy.metadata().uuid()) && !pin.tagLost())
            .map(pin -> state.snapshot(state.ref(pin.name()).snapshotId()))
            .findFirst();
    long since = pinned.map(Snapshots::timeOf).orElse(0L);
    List<Snapshot> later =
        state.snapshots().stream()
            .filter(each -> each.timestampMillis() >= since && !each.equals(pinned.orElse(null)))
            .toList();
    if (later.isEmpty()) {
      return;
    }
    Threads threads = copy.threads();
    FileSearch search = new FileSearch(source.io(), threads);
    Set<String> known =
        search.manifestsOf(pinned.stream().toList()).stream()
            .map(ManifestIndex.Manifest::path)
            .collect(Collectors.toSet());
    Set<Location> folders =
        search.foldersOf(
            search.manifestsOf(later).stream()
                .filter(each -> !known.contains(each.path()))
                .toList(),
            Ownership.surveyed(copy.metadata(), copy.io(), threads)::owns);
    if (!folders.isEmpty()) {
      throw ErrorCode.FILES_LENT.exception(
          "Cannot %s %s: %s reads files in its folder %s, as after add_files, and would lose them."
              + " Give %s files of its own with rewrite_data_files and the option rewrite-all, expire"
              + " its older snapshots, and call again.",
          verb, copy.name(), source.name(), folders.iterator().next(), source.name());
    }
  }
}
