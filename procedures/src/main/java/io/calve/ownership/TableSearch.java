package io.calve.ownership;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.storage.Location;
import io.calve.work.Threads;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.catalog.SupportsNamespaces;

/** Finds a table whose name is not known for certain. Finding none proves nothing. */
public final class TableSearch {
  private static final int SIDE_BY_SIDE = 8;

  private static final Map<Catalogs, Map<TableName, Sighting>> SIGHTINGS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private record Sighting(String uuid, Instant at) {}

  private TableSearch() {}

  /** Tries the last known name, then its namespace, then the rest of its catalog. */
  static Optional<TableHandle> find(Catalogs catalogs, TableName lastKnown, String uuid) {
    if (!catalogs.isIceberg(lastKnown.catalog())) {
      return Optional.empty();
    } else if (uuid.isEmpty()) {
      return catalogs.find(lastKnown);
    }
    Predicate<TableHandle> wanted = table -> uuid.equals(table.metadata().uuid());
    return catalogs
        .find(lastKnown)
        .filter(wanted)
        .or(() -> search(catalogs, lastKnown.namespace(), wanted));
  }

  /** Goes through a namespace, and then the rest of its catalog. */
  static Optional<TableHandle> search(
      Catalogs catalogs, NamespaceName first, Predicate<TableHandle> wanted) {
    Deque<NamespaceName> queue =
        new ArrayDeque<>(List.of(first, new NamespaceName(first.catalog(), List.of())));
    Set<NamespaceName> seen = new HashSet<>(queue);
    while (!queue.isEmpty()) {
      NamespaceName namespace = queue.remove();
      Optional<TableHandle> found = among(catalogs, tablesIn(catalogs, namespace), wanted);
      if (found.isPresent()) {
        return found;
      }
      if (catalogs.iceberg(first.catalog()) instanceof SupportsNamespaces nested) {
        visible(() -> nested.listNamespaces(namespace.iceberg())).stream()
            .map(child -> new NamespaceName(first.catalog(), List.of(child.levels())))
            .filter(seen::add)
            .forEach(queue::add);
      }
    }
    return Optional.empty();
  }

  static Optional<TableHandle> among(
      Catalogs catalogs, Collection<TableName> names, Predicate<TableHandle> wanted) {
    return Threads.of(catalogs.spark())
        .atMost(SIDE_BY_SIDE)
        .mapPresent(names, name -> ifVisible(catalogs, name).filter(wanted))
        .stream()
        .findFirst();
  }

  /**
   * The other names in a table's namespace that had its UUID when they were last loaded. A call on
   * a whole namespace asks for each of its tables, so a name is loaded at most once a minute.
   */
  static List<TableName> twinsOf(TableHandle table) {
    Catalogs catalogs = table.catalogs();
    Map<TableName, Sighting> seen =
        SIGHTINGS.computeIfAbsent(catalogs, key -> new ConcurrentHashMap<>());
    List<TableName> names = new ArrayList<>(tablesIn(catalogs, table.name().namespace()));
    names.remove(table.name());
    Instant now = Instant.now();
    Threads.of(catalogs.spark())
        .forEach(
            names.stream()
                .filter(
                    name ->
                        !seen.containsKey(name) || seen.get(name).at.isBefore(now.minusSeconds(60)))
                .toList(),
            name ->
                seen.put(
                    name,
                    new Sighting(
                        ifVisible(catalogs, name).map(TableHandle::uuid).orElse(""), now)));
    names.removeIf(name -> !Objects.requireNonNull(seen.get(name)).uuid.equals(table.uuid()));
    return names;
  }

  public static Optional<TableHandle> ifVisible(Catalogs catalogs, TableName name) {
    return visible(() -> catalogs.find(name).stream().toList()).stream().findFirst();
  }

  public static List<TableName> tablesIn(Catalogs catalogs, NamespaceName namespace) {
    return visible(() -> catalogs.iceberg(namespace.catalog()).listTables(namespace.iceberg()))
        .stream()
        .map(table -> namespace.table(table.name()))
        .toList();
  }

  /** The name from which the catalog of a namespace would derive a folder, if there is one. */
  static List<TableName> namesFor(String folder, NamespaceName near) {
    Location location = Location.of(folder);
    String namespace = StringUtils.removeEnd(location.parent().name(), ".db");
    if (namespace.isEmpty()) {
      return List.of();
    }
    boolean isNear = !near.levels().isEmpty() && near.toString().endsWith("." + namespace);
    NamespaceName owner = isNear ? near : new NamespaceName(near.catalog(), List.of(namespace));
    return List.of(owner.table(location.name()));
  }

  /** What this user may not see, or what is broken, is passed over. */
  private static <T> List<T> visible(Supplier<List<T>> lookup) {
    try {
      return lookup.get();
    } catch (RuntimeException e) {
      return List.of();
    }
  }
}
