package io.calve.catalog;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The catalogs of a Spark session. The module for each Spark version implements the lookup. */
public interface Catalogs {
  /** Names without a catalog resolve in {@code callCatalog}, or else in the current one. */
  static Catalogs of(SparkSession spark, @Nullable String callCatalog) {
    IcebergVersion.check();
    return SparkInternals.get().catalogs(spark, callCatalog);
  }

  /** Whether the text is {@code ns.*} or {@code ns.**}. */
  static boolean isWildcard(String text) {
    return text.strip().matches("(?s)(.*\\.\\s*)?\\*\\*?");
  }

  /** Whether it also stands for the tables of every namespace below. */
  static boolean isTree(String text) {
    return isWildcard(text) && text.strip().endsWith("**");
  }

  SparkSession spark();

  /** Resolves a name as SELECT does. The table need not exist; a temporary view is refused. */
  TableName resolve(String text);

  /** Resolves {@code ns.*}. The namespace need not exist. */
  NamespaceName resolveWildcard(String text);

  /** The names in a namespace, sorted. They may include views and other kinds of table. */
  List<TableName> list(NamespaceName namespace);

  /** The namespaces directly below one, sorted. */
  List<NamespaceName> children(NamespaceName namespace);

  boolean exists(NamespaceName namespace);

  TableKind kindOf(TableName name);

  /** Whether this Spark application has a catalog of that name. */
  boolean isConfigured(String catalog);

  /** Whether the catalog is configured and can hold Iceberg tables. */
  boolean isIceberg(String catalog);

  /** The Iceberg catalog behind a Spark catalog, without its cache. Any other kind is refused. */
  Catalog iceberg(String catalog);

  /** Makes Iceberg's catalog cache and Spark's cached plans forget a table. Never fails. */
  void invalidate(TableName name);

  /** The Iceberg table of that name as it is now, or empty if there is none. */
  default Optional<TableHandle> find(TableName name) {
    if (isConfigured(name.catalog()) && !isIceberg(name.catalog())) {
      return Optional.empty();
    }
    try {
      Table table = iceberg(name.catalog()).loadTable(name.identifier());
      return table instanceof BaseTable base
          ? Optional.of(new TableHandle(this, name, base))
          : Optional.empty();
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      return Optional.empty();
    }
  }

  /** The Iceberg table of that name as it is now, or an error that says what the name is. */
  default TableHandle load(TableName name) {
    return find(name).orElseThrow(() -> notIceberg(name));
  }

  /** Its Iceberg views, sorted. Empty if the catalog holds none, or hides them from this user. */
  default Optional<List<TableName>> views(NamespaceName namespace) {
    if (!isIceberg(namespace.catalog())
        || !(iceberg(namespace.catalog()) instanceof ViewCatalog views)) {
      return Optional.empty();
    }
    try {
      return Optional.of(
          namespace.levels().isEmpty()
              ? List.of()
              : views.listViews(namespace.iceberg()).stream()
                  .map(TableIdentifier::name)
                  .sorted()
                  .map(namespace::table)
                  .toList());
    } catch (NoSuchNamespaceException e) {
      return Optional.of(List.of());
    } catch (UnsupportedOperationException | ForbiddenException e) {
      return Optional.empty();
    }
  }

  /** The properties of a namespace; none if the catalog keeps none. */
  default Map<String, String> properties(NamespaceName namespace) {
    try {
      return iceberg(namespace.catalog()) instanceof SupportsNamespaces namespaces
          ? namespaces.loadNamespaceMetadata(namespace.iceberg())
          : Map.of();
    } catch (NoSuchNamespaceException e) {
      return Map.of();
    }
  }

  /** Creates a namespace of an Iceberg catalog and those above it, unless they exist. */
  default void create(NamespaceName namespace) {

    if (!exists(namespace)
        && iceberg(namespace.catalog()) instanceof SupportsNamespaces namespaces) {
      create(namespace.parent());
      try {
        namespaces.createNamespace(namespace.iceberg(), new HashMap<>());
      } catch (RuntimeException e) {
        if (!exists(namespace)) { // A rival may have come first.
          throw e;
        }
      }
    }
  }

  private CalveException notIceberg(TableName name) {
    String what =
        switch (kindOf(name)) {
          case VIEW -> "a view";
          case METADATA_TABLE -> "a metadata table";
          case OTHER -> "another kind of table";
          case ICEBERG, MISSING -> null;
        };
    return what == null
        ? ErrorCode.TABLE_NOT_FOUND.exception(
            "Table %s does not exist. Check the name, or give it in full: catalog.namespace.table.",
            name)
        : ErrorCode.NOT_AN_ICEBERG_TABLE.exception(
            "%s is %s, not an Iceberg table. Name an Iceberg table.", name, what);
  }

  /** What a name stands for. */
  enum TableKind {
    ICEBERG,
    /** Such as {@code orders.snapshots}. */
    METADATA_TABLE,
    VIEW,
    /** A Hive or Spark table, or one of another connector. */
    OTHER,
    MISSING
  }
}
