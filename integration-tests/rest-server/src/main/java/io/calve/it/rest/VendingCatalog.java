package io.calve.it.rest;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.jspecify.annotations.Nullable;

/**
 * Where a table may lie, by the default settings of Apache Polaris at 4b42186 or, in a namespace
 * with {@code rules=lakekeeper}, of Lakekeeper at 90892e9. Both are as read from their source.
 * Unlike Lakekeeper, it keeps no record of a staged table, and deletes no file on a drop.
 */
final class VendingCatalog extends JdbcCatalog {
  static final String WAREHOUSE = "s3://warehouse";
  private static final List<String> WRITE_PATHS = List.of("write.data.path", "write.metadata.path");

  private final Map<TableIdentifier, String> folders = new ConcurrentHashMap<>();

  /** A property of the table's namespace, by which a test chooses how the catalog behaves. */
  String setting(TableIdentifier table, String key) {
    return loadNamespaceMetadata(table.namespace()).getOrDefault(key, "");
  }

  boolean isLakekeeper(TableIdentifier table) {
    return setting(table, "rules").equals("lakekeeper");
  }

  /** The folders that a table's keys reach. */
  static Set<String> foldersOf(TableMetadata table) {
    Set<String> locations = new TreeSet<>(Set.of(table.location()));
    WRITE_PATHS.stream()
        .map(table.properties()::get)
        .filter(Objects::nonNull)
        .forEach(locations::add);
    return locations;
  }

  @Override
  public boolean dropTable(TableIdentifier table, boolean purge) {
    folders.remove(table);
    return super.dropTable(table, purge);
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    super.renameTable(from, to);
    folders.put(to, folders.remove(from));
  }

  @Override
  protected String defaultWarehouseLocation(TableIdentifier table) {
    return isLakekeeper(table)
        ? WAREHOUSE + "/" + UUID.randomUUID()
        : folderOf(table.namespace()) + "/" + table.name();
  }

  /** Every create, register and update ends in a commit, which is checked first. */
  @Override
  protected TableOperations newTableOps(TableIdentifier table) {
    TableOperations operations = super.newTableOps(table);
    return (TableOperations)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {TableOperations.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("commit")) {
                TableMetadata next = (TableMetadata) arguments[1];
                check(table, (TableMetadata) arguments[0], next);
                operations.commit((TableMetadata) arguments[0], next);
                return folders.put(table, next.location());
              }
              try {
                return method.invoke(operations, arguments);
              } catch (InvocationTargetException e) {
                throw Objects.requireNonNull(e.getCause());
              }
            });
  }

  void check(TableIdentifier table, @Nullable TableMetadata base, TableMetadata next) {
    boolean lakekeeper = isLakekeeper(table);
    if (lakekeeper) {
      requireInside(WAREHOUSE, Set.of(next.location()));
      if (WRITE_PATHS.stream().anyMatch(next.properties()::containsKey)) {
        throw new AlreadyExistsException("Write paths are not supported");
      } else if (base != null && !base.location().equals(next.location())) {
        throw new BadRequestException("A table's location cannot change");
      }
    } else {
      // Data files and manifests are not looked at.
      Set<String> named = foldersOf(next);
      next.snapshots().forEach(snapshot -> named.add(snapshot.manifestListLocation()));
      next.statisticsFiles().forEach(file -> named.add(file.path()));
      next.partitionStatisticsFiles().forEach(file -> named.add(file.path()));
      requireInside(base == null ? folderOf(table.namespace()) : base.location(), named);
    }
    folders.forEach(
        (other, folder) -> {
          boolean counts =
              !other.equals(table) && (lakekeeper || other.namespace().equals(table.namespace()));
          if (counts
              && foldersOf(next).stream()
                  .anyMatch(own -> isInside(own, folder) || isInside(folder, own))) {
            throw new ForbiddenException(
                "Location %s overlaps the table at %s", next.location(), folder);
          }
        });
  }

  private static void requireInside(String folder, Set<String> locations) {
    for (String location : locations) {
      if (!isInside(location, folder)) {
        throw new ForbiddenException(
            "Location %s is not in the allowed location %s", location, folder);
      }
    }
  }

  private static boolean isInside(String location, String folder) {
    return (location + "/").startsWith(folder.replaceFirst("/$", "") + "/");
  }

  private static String folderOf(Namespace namespace) {
    return WAREHOUSE + "/" + String.join("/", namespace.levels());
  }
}
