package io.calve.cleanup;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.Failures;
import io.calve.records.CallIntent;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import io.calve.retention.Hold;
import io.calve.retention.RetentionPolicy;
import io.calve.storage.Access;
import io.calve.storage.Location;
import io.calve.storage.MetadataFiles;
import io.calve.storage.TableStorage;
import io.calve.transaction.StagedTable;
import io.calve.transaction.Staging;
import io.calve.work.Threads;
import java.lang.ref.Reference;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.rest.RESTCatalog;

/**
 * Tells the copies that a plain {@code DROP TABLE} has taken from those that are renamed,
 * registered again, or only hidden from this user. One of these serves one call, which lists a
 * catalog once.
 */
public final class DroppedCopies {
  private static final Duration LONGEST_CALL = Duration.ofDays(3);

  private final Catalogs catalogs;
  private final Map<String, Optional<Set<String>>> uuids = new HashMap<>();

  public DroppedCopies(Catalogs catalogs) {
    this.catalogs = catalogs;
  }

  /**
   * The last state of a pin's copy, if that is known to be dropped and nothing else needs the pin.
   * A copy that has left no metadata file gives an empty list. In any doubt, there is no answer.
   */
  public Optional<List<TableMetadata>> remainsOf(TableHandle source, PinRecord pin) {
    TableName name = pin.copy();
    try {
      if (!catalogs.isIceberg(name.catalog())
          || exists(pin)
          || !wouldBeSeen(pin)
          || uuidsIn(name.catalog()).filter(all -> !all.contains(pin.copyUuid())).isEmpty()
          || uuidsIn(source.name().catalog()).orElse(Set.of()).contains(pin.copyUuid())) {
        return Optional.empty();
      }
      // A copy of the copy reads the source's files under this pin.
      return lastState(source, pin)
          .filter(
              last ->
                  last.stream()
                      .noneMatch(state -> isHeld(name, state) || hasLivingCopies(source, state)))
          .filter(last -> !exists(pin)); // Its call may have ended since the first look.
    } catch (RuntimeException e) {
      Failures.rethrowIfCancelled(e);
      return Optional.empty();
    }
  }

  /** A catalog may hide a table, and another application may mean another catalog by its name. */
  private boolean wouldBeSeen(PinRecord pin) {
    TableName name = pin.copy();
    if (!catalogs.exists(name.namespace())) {
      String warehouse =
          catalogs.spark().conf().get("spark.sql.catalog." + name.catalog() + ".warehouse", "");
      return !(catalogs.iceberg(name.catalog()) instanceof RESTCatalog)
          && !warehouse.isEmpty()
          && Location.of(warehouse).mayContain(Location.of(pin.metadataFolder()));
    }
    if (catalogs.iceberg(name.catalog()) instanceof RESTCatalog
        && catalogs.kindOf(name) == Catalogs.TableKind.MISSING) {
      Staging.changingNothing(catalogs).probe(name, null); // It fails if the name is taken.
    }
    return true;
  }

  private boolean exists(PinRecord pin) {
    return catalogs
        .find(pin.copy())
        .filter(table -> table.uuid().equals(pin.copyUuid()))
        .isPresent();
  }

  /**
   * Empty while the copy may still be in the making: its pin comes first, and its intent goes last.
   */
  private Optional<List<TableMetadata>> lastState(TableHandle source, PinRecord pin) {
    String folder = pin.metadataFolder();
    StagedTable there =
        Access.failureToFind(source.io(), folder).isEmpty()
            ? null
            : Staging.changingNothing(catalogs)
                .probe(pin.copy(), StringUtils.substringBeforeLast(folder, "/"));
    TableStorage storage =
        TableStorage.of(catalogs.spark(), there == null ? source.io() : there.io());
    List<TableMetadata> last =
        storage.metadataFiles(folder, any -> true).getOrDefault(pin.copyUuid(), List.of()).stream()
            .max(
                Comparator.comparing(
                    file -> MetadataFiles.updatedMillisIn(storage.io(), file).orElse(0L)))
            .map(file -> TableMetadataParser.read(storage.io(), file))
            .stream()
            .toList();
    Optional<String> location =
        last.stream()
            .map(TableMetadata::location)
            .findAny()
            .or(
                () ->
                    Optional.of(StringUtils.removeEnd(folder, "/metadata"))
                        .filter(parent -> !parent.equals(folder)));
    boolean inTheMaking =
        pin.createdAt().plus(LONGEST_CALL).isAfter(Instant.now())
            && location.filter(known -> CallIntent.filesIn(storage, known).isEmpty()).isEmpty();
    Reference.reachabilityFence(there);
    return inTheMaking ? Optional.empty() : Optional.of(last);
  }

  private boolean hasLivingCopies(TableHandle source, TableMetadata copy) {
    return Pin.all(copy).stream()
        .anyMatch(pin -> pin.record() == null || remainsOf(source, pin.record()).isEmpty());
  }

  private static boolean isHeld(TableName name, TableMetadata copy) {
    return Hold.find(List.of(RetentionPolicy.Scope.table(name.toString(), copy.properties())))
        .isPresent();
  }

  private List<String> uuidsBelow(NamespaceName namespace) {
    List<String> found =
        new ArrayList<>(
            Threads.of(catalogs.spark())
                .atMost(8)
                .mapPresent(catalogs.list(namespace), this::uuidOf));
    catalogs.children(namespace).forEach(child -> found.addAll(uuidsBelow(child)));
    return found;
  }

  private Optional<String> uuidOf(TableName name) {
    try {
      return catalogs.find(name).map(TableHandle::uuid);
    } catch (NotFoundException hasLostItsMetadata) {
      return Optional.empty();
    }
  }

  /** Empty if a namespace or a table cannot be looked at. */
  private synchronized Optional<Set<String>> uuidsIn(String catalog) {
    return uuids.computeIfAbsent(
        catalog,
        any -> {
          try {
            return Optional.of(Set.copyOf(uuidsBelow(new NamespaceName(catalog, List.of()))));
          } catch (RuntimeException e) {
            Failures.rethrowIfCancelled(e);
            return Optional.empty();
          }
        });
  }
}
