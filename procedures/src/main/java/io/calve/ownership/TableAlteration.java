package io.calve.ownership;

import io.calve.catalog.TableHandle;
import io.calve.ledger.Ledger;
import io.calve.records.CarriedProperties;
import io.calve.records.CopyMark;
import io.calve.records.RecordKind;
import io.calve.storage.Location;
import io.calve.text.Keywords;
import io.calve.text.StoredRecord;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/**
 * A change of a table's location and properties that is about to be made.
 *
 * @param properties all that the table would have
 */
public record TableAlteration(TableHandle table, String location, Map<String, String> properties) {
  /** Whether a change of this property can be unsafe at all. */
  public static boolean matters(String key) {
    return key.equals(TableProperties.GC_ENABLED)
        || key.startsWith(StoredRecord.PREFIX)
        || CarriedProperties.WRITE_PATHS.contains(key);
  }

  /** Why the change is unsafe, and the way out. */
  public Optional<String> danger() {
    return turnsGcOnForCopy().or(this::altersRecord).or(this::coversForeignFiles);
  }

  private Optional<String> turnsGcOnForCopy() {
    TableMetadata before = table.metadata();
    return Dependents.collectsGarbage(properties)
            && !Dependents.collectsGarbage(before.properties())
            && CopyMark.of(before).isPresent()
        ? Optional.of(
            "it is a copy, and with gc.enabled on, a stock expiry or purge would delete its source's"
                + " files. expire_by_policy works without it, and detach_snapshot_table turns it on"
                + " once the copy has its own files")
        : Optional.empty();
  }

  private Optional<String> altersRecord() {
    Map<String, String> before = table.metadata().properties();
    return Stream.concat(before.keySet().stream(), properties.keySet().stream())
        .filter(key -> key.startsWith(StoredRecord.PREFIX))
        .filter(key -> !Objects.equals(before.get(key), properties.get(key)))
        .filter(key -> !isUsersToSet(key, properties.get(key)))
        .filter(key -> properties.containsKey(key) || !RecordKind.isAnothers(table.metadata(), key))
        .min(Comparator.naturalOrder())
        .map(key -> key + " is one of Calve's own records. " + wayOut(key));
  }

  private static boolean isUsersToSet(String key, @Nullable String value) {
    return key.equals(RecordKind.GC_DISABLED_BY.key())
            || key.startsWith(RecordKind.BACKED_UP_TO.key())
        ? value == null
        : key.equals(Ledger.PROPERTY)
            && value != null
            && Keywords.normalize(value).equals("rebuild");
  }

  private static String wayOut(String key) {
    if (key.equals(Ledger.PROPERTY)) {
      return "To start a new ledger, set it to 'rebuild'";
    } else if (key.startsWith(RecordKind.PIN.key())) {
      return "To release a pin, call drop_snapshot_table or detach_snapshot_table on its copy, or"
          + " release_snapshot_pin if that is gone";
    } else if (key.startsWith(RecordKind.COPY.key())) {
      return "To make a copy an ordinary table, call detach_snapshot_table";
    }
    return "Leave it as it is, and give properties of your own another prefix";
  }

  private Optional<String> coversForeignFiles() {
    TableMetadata before = table.metadata();
    Map<String, String> changed = new LinkedHashMap<>(Map.of("location", location));
    CarriedProperties.WRITE_PATHS.forEach(
        key -> changed.put(key, properties.getOrDefault(key, "")));
    List<Location> present = Ownership.places(before);
    changed
        .values()
        .removeIf(
            path ->
                path.isBlank()
                    || present.stream().anyMatch(own -> own.contains(Location.of(path))));
    for (Map.Entry<String, String> change : changed.entrySet()) {
      Location folder = Location.of(change.getValue());
      Optional<String> whose =
          borrowedIn(folder).or(() -> copyIn(folder, change.getKey().equals("location")));
      if (whose.isPresent()) {
        return Optional.of(
            "its %s, %s, would overlap with %s, which could then be deleted as its own. Choose a folder apart from that"
                .formatted(change.getKey(), change.getValue(), whose.get()));
      }
    }
    return Optional.empty();
  }

  private Optional<String> borrowedIn(Location folder) {
    TableMetadata before = table.metadata();
    Optional<Location> place = Ownership.of(before).borrowedNear(folder);
    // A copy's source may have files anywhere, and an older Calve recorded no folder.
    if (place.isEmpty()
        && (CopyMark.of(before).isPresent()
            || (before.properties().containsKey(Ledger.PROPERTY)
                && !before.properties().containsKey(RecordKind.BORROWED.key())))) {
      List<Location> own = Ownership.places(before);
      FileSearch search = new FileSearch(table.io(), table.threads());
      place =
          search
              .foldersOf(
                  search.manifestsOf(before.snapshots()),
                  path -> {
                    Location file = Location.of(path);
                    return folder.mayContain(file)
                        && own.stream().noneMatch(each -> each.mayContain(file));
                  })
              .stream()
              .findFirst();
    }
    return place.map(found -> "the borrowed files in " + found);
  }

  /** Only a location is listed for orphans, so a write path may enclose a copy's folder. */
  private Optional<String> copyIn(Location folder, boolean isListed) {
    return Family.copiesOf(table.catalogs(), table.metadata()).stream()
        .filter(
            copy -> {
              Location its = Location.of(copy.metadata().location());
              return isListed ? its.mayOverlap(folder) : its.mayContain(folder);
            })
        .map(copy -> "the files of its copy " + copy.name())
        .findFirst();
  }
}
