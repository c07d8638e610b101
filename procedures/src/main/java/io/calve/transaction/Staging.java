package io.calve.transaction;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableName;
import io.calve.columns.SchemasAndSpecs;
import io.calve.error.ErrorCode;
import io.calve.format.TableRules;
import io.calve.storage.Location;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.rest.RESTCatalog;
import org.jspecify.annotations.Nullable;

/**
 * Has a catalog prepare the new table of one attempt. Where a REST catalog prepares none, a {@link
 * Placeholder} stands in, until the next table is staged or this is closed.
 */
public final class Staging implements AutoCloseable {
  private final Catalogs catalogs;
  private final boolean mayCreate;
  private @Nullable Placeholder placeholder;

  private Staging(Catalogs catalogs, boolean mayCreate) {
    this.catalogs = catalogs;
    this.mayCreate = mayCreate;
  }

  public static Staging in(Catalogs catalogs) {
    return new Staging(catalogs, true);
  }

  /** One that never makes a placeholder, and so need not be closed. */
  public static Staging changingNothing(Catalogs catalogs) {
    return new Staging(catalogs, false);
  }

  /**
   * Stages a table with given field, spec and sort order ids, which files that are already written
   * rely on.
   *
   * @param location null for the catalog's choice, after {@link TableName#requireOwnFolder}
   */
  public StagedTable withIds(
      TableName name,
      @Nullable String location,
      SchemasAndSpecs layout,
      Map<String, String> properties) {
    boolean fixed = catalogs.iceberg(name.catalog()) instanceof HadoopCatalog;
    Map<String, String> all = new HashMap<>(properties);
    all.put(TableProperties.FORMAT_VERSION, Integer.toString(layout.formatVersion()));
    PartitionSpec plain = PartitionSpec.builderFor(layout.schema()).build();
    StagedTable staged =
        stage(name, fixed ? null : location, plain, () -> layout.firstSpec().orElse(plain), all);
    if (fixed) {
      requireHadoopLocation(name, staged.metadata().location(), location);
    }
    return staged.withIds(layout);
  }

  /**
   * Stages a table, whose ids the catalog assigns. A name that is taken is Iceberg's
   * AlreadyExistsException.
   *
   * @param location null for the catalog's choice
   */
  public StagedTable of(
      TableName name,
      @Nullable String location,
      PartitionSpec spec,
      Map<String, String> properties) {
    return stage(name, location, spec, () -> spec, properties);
  }

  /** Stages a table only for its folder and its FileIO. */
  public StagedTable probe(TableName name, @Nullable String location) {
    return of(name, location, PartitionSpec.builderFor(TableRules.NO_COLUMNS).build(), Map.of());
  }

  /** Refuses another location than the one that a Hadoop catalog has fixed. */
  public static void requireHadoopLocation(TableName name, String fixed, @Nullable String wanted) {
    if (wanted != null && !Location.of(wanted).mayEqual(Location.of(fixed))) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "location cannot be '%s': a Hadoop catalog keeps %s at %s. Leave location out.",
          wanted, name, fixed);
    }
  }

  /** Whether a REST catalog has understood a request, and will not have it. */
  public static boolean isRefusal(RuntimeException failure) {
    return failure instanceof BadRequestException
        || failure instanceof ForbiddenException
        || failure.getClass() == UnsupportedOperationException.class
        || failure instanceof IllegalArgumentException
        || (failure.getClass() == RESTException.class && failure.getCause() == null);
  }

  @Override
  public void close() {
    if (placeholder != null) {
      placeholder.close();
    }
    placeholder = null;
  }

  /**
   * @param forPlaceholder the spec to begin with, if the table is to be created at once
   */
  private StagedTable stage(
      TableName name,
      @Nullable String location,
      PartitionSpec spec,
      Supplier<PartitionSpec> forPlaceholder,
      Map<String, String> properties) {
    Catalog catalog = catalogs.iceberg(name.catalog());
    BiFunction<TableName, PartitionSpec, Catalog.TableBuilder> builder =
        (as, first) ->
            catalog
                .buildTable(as.identifier(), first.schema())
                .withPartitionSpec(first)
                .withLocation(location)
                .withProperties(properties);
    RuntimeException failure;
    try {
      return new StagedTable(
          catalogs, name, (BaseTransaction) builder.apply(name, spec).createTransaction());
    } catch (RuntimeException e) {
      // Iceberg looks for the table twice, and has another exception for one that came in between.
      if (e instanceof IllegalArgumentException && catalog.tableExists(name.identifier())) {
        throw new AlreadyExistsException(e, "Table already exists: %s", name);
      }
      failure = explain(catalog, name, e);
    }
    if (!mayCreate || !(catalog instanceof RESTCatalog) || !isRefusal(failure)) {
      throw failure;
    }
    close();
    placeholder = new Placeholder(catalogs, name);
    builder.apply(placeholder.name(), forPlaceholder.get()).create();
    return new StagedTable(catalogs, name, placeholder);
  }

  /** The failure of a creation, or a coded error if its cause is a missing namespace. */
  static RuntimeException explain(Catalog catalog, TableName name, RuntimeException failure) {
    if (failure instanceof NoSuchNamespaceException
        || (!(failure instanceof AlreadyExistsException)
            && catalog instanceof SupportsNamespaces namespaces
            && !namespaces.namespaceExists(name.namespace().iceberg()))) {
      return ErrorCode.NAMESPACE_NOT_FOUND.exception(
          failure,
          "Cannot create %s: the namespace %s does not exist. Check the name, or create it first.",
          name,
          name.namespace());
    }
    return failure;
  }
}
