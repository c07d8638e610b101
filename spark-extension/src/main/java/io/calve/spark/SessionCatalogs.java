package io.calve.spark;

import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.SqliteConnections;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.iceberg.spark.source.HasIcebergCatalog;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchDatabaseException;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.V1Table;
import org.jspecify.annotations.Nullable;

/** Looks names up through Spark's catalog manager. */
final class SessionCatalogs implements Catalogs {
  private final SparkSession spark;
  private final CatalogManager manager;
  private final @Nullable String callCatalog;

  SessionCatalogs(SparkSession spark, @Nullable String callCatalog) {
    this.spark = spark;
    this.manager = spark.sessionState().catalogManager();
    this.callCatalog = callCatalog == null ? null : plugin(callCatalog).name();
  }

  @Override
  public SparkSession spark() {
    return spark;
  }

  @Override
  public TableName resolve(String text) {
    if (Catalogs.isWildcard(text)) {
      throw ErrorCode.INVALID_NAME.exception(
          "'%s' names a whole namespace, and one table is needed here. Name the table.", text);
    }
    List<String> parts = parse(text, text);
    if (active(() -> spark.sessionState().catalog().isTempView(Seqs.of(parts)))) {
      throw ErrorCode.NOT_AN_ICEBERG_TABLE.exception(
          "%s is a temporary view, not a table. Name a table, with its namespace.", text);
    }
    int last = parts.size() - 1;
    return namespace(parts.subList(0, last)).table(parts.get(last));
  }

  @Override
  public NamespaceName resolveWildcard(String text) {
    String namespace = text.strip().replaceFirst("(\\.\\s*)?\\*\\*?$", "");
    return namespace(namespace.isEmpty() ? List.of() : parse(namespace, text));
  }

  @Override
  public List<TableName> list(NamespaceName namespace) {
    String[] levels = namespace.levels().toArray(String[]::new);
    TableCatalog catalog = tables(namespace.catalog());
    try {
      Identifier[] tables = catalog.listTables(levels);
      if (tables.length > 0 || exists(namespace)) {
        return Arrays.stream(tables)
            .map(table -> namespace.table(table.name()))
            .sorted(Comparator.comparing(TableName::name))
            .toList();
      }
    } catch (NoSuchNamespaceException | org.apache.iceberg.exceptions.NoSuchNamespaceException e) {
      if (levels.length == 0) {
        return List.of(); // Most catalogs keep no table outside a namespace.
      }
    } catch (IllegalArgumentException e) { // A Hadoop or Hive catalog says that so.
      if (levels.length == 0) {
        return List.of();
      }
      throw e;
    }
    throw missing(namespace);
  }

  @Override
  public List<NamespaceName> children(NamespaceName namespace) {
    String[] levels = namespace.levels().toArray(String[]::new);
    try {
      return plugin(namespace.catalog()) instanceof SupportsNamespaces namespaces
          ? Arrays.stream(
                  levels.length == 0
                      ? namespaces.listNamespaces()
                      : namespaces.listNamespaces(levels))
              .map(child -> new NamespaceName(namespace.catalog(), List.of(child)))
              .filter(child -> child.levels().size() > levels.length)
              .sorted(Comparator.comparing(NamespaceName::toString))
              .toList()
          : List.of();
    } catch (NoSuchNamespaceException | org.apache.iceberg.exceptions.NoSuchNamespaceException e) {
      return List.of();
    }
  }

  @Override
  public boolean exists(NamespaceName namespace) {
    return namespace.levels().isEmpty()
        || !(plugin(namespace.catalog()) instanceof SupportsNamespaces namespaces)
        || namespaces.namespaceExists(namespace.levels().toArray(String[]::new));
  }

  @Override
  public TableKind kindOf(TableName name) {
    if (isIceberg(name.catalog())
        && iceberg(name.catalog()) instanceof ViewCatalog views
        && isView(views, name)) {
      return TableKind.VIEW;
    }
    return active(() -> kindOfTable(name));
  }

  @Override
  public boolean isConfigured(String catalog) {
    return active(() -> manager.isCatalogRegistered(catalog));
  }

  @Override
  public boolean isIceberg(String catalog) {
    return isConfigured(catalog) && plugin(catalog) instanceof HasIcebergCatalog;
  }

  @Override
  public Catalog iceberg(String catalog) {
    if (plugin(catalog) instanceof HasIcebergCatalog iceberg) {
      return SqliteConnections.renewed(Caches.bypass(iceberg.icebergCatalog()));
    }
    throw ErrorCode.NOT_AN_ICEBERG_CATALOG.exception(
        "The catalog %s cannot hold Iceberg tables. Name a table in an Iceberg catalog, or set"
            + " spark.sql.catalog.%s to Iceberg's SparkCatalog or SparkSessionCatalog.",
        catalog, catalog);
  }

  @Override
  public void invalidate(TableName name) {
    active(
        () -> {
          Caches.invalidate(spark, tables(name.catalog()), name);
          return name;
        });
  }

  static Identifier identifier(TableName name) {
    return Identifier.of(name.namespace().levels().toArray(String[]::new), name.name());
  }

  private TableKind kindOfTable(TableName name) {
    Table table;
    try {
      // Spark says so with an exception, and takes a third of a second to build a JVM's first.
      // Below a longer namespace the name may be a table's branch or one of its metadata tables.
      if (plugin(name.catalog()) instanceof SparkCatalog
          && name.namespace().levels().size() == 1
          && !iceberg(name.catalog()).tableExists(name.identifier())) {
        return TableKind.MISSING;
      }
      table = tables(name.catalog()).loadTable(identifier(name));
    } catch (NoSuchTableException | org.apache.iceberg.exceptions.NoSuchNamespaceException e) {
      return TableKind.MISSING;
    } catch (Exception e) { // The session catalog throws this one without declaring it.
      if (e instanceof NoSuchNamespaceException || e instanceof NoSuchDatabaseException) {
        return TableKind.MISSING;
      }
      throw e;
    }
    if (table instanceof SparkTable iceberg) {
      return iceberg.table() instanceof BaseTable ? TableKind.ICEBERG : TableKind.METADATA_TABLE;
    }
    return table instanceof V1Table v1 && v1.v1Table().tableType().equals(CatalogTableType.VIEW())
        ? TableKind.VIEW
        : TableKind.OTHER;
  }

  private static boolean isView(ViewCatalog views, TableName name) {
    try {
      return views.viewExists(name.identifier());
    } catch (UnsupportedOperationException e) {
      return false; // A JDBC catalog whose schema has no views.
    }
  }

  private NamespaceName namespace(List<String> parts) {
    if (!parts.isEmpty() && isConfigured(parts.get(0))) {
      return new NamespaceName(plugin(parts.get(0)).name(), parts.subList(1, parts.size()));
    }
    String current = active(() -> manager.currentCatalog().name());
    String catalog = callCatalog == null ? current : callCatalog;
    if (!parts.isEmpty()) {
      return new NamespaceName(catalog, parts);
    }
    String[] levels =
        catalog.equals(current)
            ? active(manager::currentNamespace)
            : plugin(catalog).defaultNamespace();
    return new NamespaceName(catalog, List.of(levels));
  }

  private List<String> parse(String name, String asTyped) {
    try {
      List<String> parts =
          Seqs.toList(spark.sessionState().sqlParser().parseMultipartIdentifier(name));
      if (parts.stream().noneMatch(part -> part.isEmpty() || part.contains("\0"))) {
        return parts;
      }
    } catch (ParseException e) {
      throw invalid(asTyped);
    }
    throw invalid(asTyped);
  }

  private static RuntimeException invalid(String name) {
    return ErrorCode.INVALID_NAME.exception(
        "'%s' is not a table name. Write [catalog.]namespace.table, with backticks around a part"
            + " that has other characters than ASCII letters, digits and underscores.",
        name);
  }

  private static RuntimeException missing(NamespaceName namespace) {
    return ErrorCode.NAMESPACE_NOT_FOUND.exception(
        "Namespace %s does not exist. Check the name, or create it.", namespace);
  }

  private TableCatalog tables(String catalog) {
    if (plugin(catalog) instanceof TableCatalog tables) {
      return tables;
    }
    throw ErrorCode.NOT_AN_ICEBERG_CATALOG.exception(
        "The catalog %s holds no tables. Name an Iceberg catalog.", catalog);
  }

  /** An exact name wins; failing that the lower-case one, as a CALL may be in any letter case. */
  private CatalogPlugin plugin(String catalog) {
    for (String name : List.of(catalog, catalog.toLowerCase(Locale.ROOT))) {
      if (isConfigured(name)) {
        return active(() -> manager.catalog(name));
      }
    }
    throw ErrorCode.CATALOG_NOT_FOUND.exception(
        "The catalog %s is not configured in this Spark application. Check the name, or set"
            + " spark.sql.catalog.%s.",
        catalog, catalog);
  }

  // Spark and Iceberg read a catalog's settings from the session that is active on the thread.
  private <T> T active(Supplier<T> body) {
    return spark.withActive(body::get);
  }
}
