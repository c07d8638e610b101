package io.calve.expire;

import static java.util.stream.Collectors.groupingBy;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.ownership.Ownership;
import io.calve.storage.Location;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * Where the tables of one namespace keep their files. Each table is loaded once for a whole call,
 * however many of them have their orphans removed. That is enough, because a file that is written
 * after the call began is too young to be an orphan.
 */
final class NamespaceFolders {
  private static final int TABLES_AT_ONCE = 8;

  private record Folder(TableName table, String spelled) {}

  private @Nullable NavigableMap<String, List<Folder>> byPath;
  private @Nullable RuntimeException failure;

  /**
   * Refuses if another table of the namespace keeps files in a table's folder. Its metadata may lie
   * elsewhere, or be this table's own, registered under a second name.
   */
  void requireNoneIn(Location root, TableHandle table) {
    String first = root.path();
    for (List<Folder> folders : load(table).subMap(first, first + Character.MAX_VALUE).values()) {
      for (Folder folder : folders) {
        if (!folder.table.name().equalsIgnoreCase(table.name().name())
            && root.mayContain(Location.of(folder.spelled))) {
          throw ErrorCode.SHARED_FOLDER.exception(
              "Cannot remove the orphans of %s: another table, %s, keeps files in its folder, at"
                  + " %s, and they would look like orphans. Nothing was deleted. Call without"
                  + " remove_orphans.",
              table.name(), folder.table, folder.spelled);
        }
      }
    }
  }

  private synchronized NavigableMap<String, List<Folder>> load(TableHandle table) {
    if (failure != null) {
      throw failure;
    }
    if (byPath == null) {
      Catalogs catalogs = table.catalogs();
      try {
        List<TableName> names = catalogs.list(table.name().namespace());
        List<Folder> folders =
            table
                .threads()
                .atMost(TABLES_AT_ONCE)
                .flatMap(names, name -> foldersOf(catalogs, name));
        byPath =
            new TreeMap<>(folders.stream().collect(groupingBy(each -> Location.key(each.spelled))));
      } catch (RuntimeException e) {
        failure = e;
        throw e;
      }
    }
    return byPath;
  }

  private static List<Folder> foldersOf(Catalogs catalogs, TableName name) {
    try {
      return catalogs.find(name).stream()
          .flatMap(table -> Ownership.folders(table.metadata()).stream())
          .map(folder -> new Folder(name, folder))
          .toList();
    } catch (NotFoundException | ForbiddenException brokenOrHidden) {
      return List.of();
    }
  }
}
