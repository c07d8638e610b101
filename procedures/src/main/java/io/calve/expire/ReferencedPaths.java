package io.calve.expire;

import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.reachability.PathHashSet;
import io.calve.storage.Location;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The files that a table names, as fingerprints, by the scheme and authority under which it names
 * them. Several threads may add at once.
 */
final class ReferencedPaths {
  /** Where a path says that its file is. An empty part matches any. */
  private record Store(String scheme, String authority) {
    static final Store ANY = new Store("", "");

    boolean matches(Location listed) {
      return (scheme.isEmpty() || scheme.equals(listed.scheme()))
          && (authority.isEmpty() || authority.equals(listed.authority()));
    }
  }

  private final TableName table;

  private final Map<Store, PathHashSet> byStore = new ConcurrentHashMap<>();

  ReferencedPaths(TableName table) {
    this.table = table;
  }

  /** Adds a path that the table's metadata has. */
  void add(String path) {
    Location named = Location.of(path);

    in(new Store(path.startsWith("/") ? "" : named.scheme(), named.authority())).add(path);
  }

  /** Adds a file that stays however it is spelled. */
  void keep(String path) {
    in(Store.ANY).add(path);
  }

  /** Whether a listed file may be one of these. Refuses if the two spell its store differently. */
  boolean mayInclude(String path) {
    boolean found = false;
    Location listed = Location.of(path);
    for (Map.Entry<Store, PathHashSet> files : byStore.entrySet()) {
      Store store = files.getKey();
      if (files.getValue().mayContain(path)) {
        found = true;
        if (!store.matches(listed)) {
          throw ErrorCode.PATH_IN_DOUBT.exception(
              "Cannot remove the orphans of %s: it names %s, and the listing gives %s, which differs"
                  + " only in scheme or authority and may be the same file. Nothing was deleted. Call"
                  + " without remove_orphans, or rewrite the table's paths.",
              table, new Location(store.scheme, store.authority, listed.path()), path);
        }
      }
    }
    return found;
  }

  private PathHashSet in(Store store) {
    return byStore.computeIfAbsent(store, unused -> new PathHashSet());
  }
}
