package io.calve.spark;

import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.iceberg.CachingCatalog;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Cache;
import org.apache.iceberg.spark.source.HasIcebergCatalog;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.storage.StorageLevel;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Goes past Iceberg's table cache when planning, and brings every cache up to date afterwards. */
final class Caches {
  private static final Logger LOG = LoggerFactory.getLogger(Caches.class);

  private Caches() {}

  /**
   * Iceberg has no way to ask for the catalog behind its cache, whose tables other threads share.
   */
  static Catalog bypass(Catalog catalog) {
    if (!(catalog instanceof CachingCatalog)) {
      return catalog;
    }
    return hidden(catalog, "catalog", Catalog.class)
        .orElseThrow(
            () ->
                ErrorCode.UNSUPPORTED_ICEBERG_VERSION.exception(
                    "Cannot get past the table cache of the catalog %s in this Iceberg. Set"
                        + " spark.sql.catalog.%1$s.cache-enabled to false.",
                    catalog.name()));
  }

  /** A commit has landed by now, so a failure here must not make the call look failed. */
  static void invalidate(SparkSession spark, TableCatalog catalog, TableName name) {
    try {
      if (catalog instanceof HasIcebergCatalog iceberg) {
        refresh(iceberg.icebergCatalog(), name.identifier());
      }
      if (!spark.sharedState().cacheManager().isEmpty()) {
        recache(spark, catalog, name);
      }
    } catch (Exception e) {
      LOG.warn("Run REFRESH TABLE {}: its cache may be stale. {}", name, Failures.describe(e));
    }
  }

  // DataFrames hold the cached instance. Refreshing it lets them see the commit, as after INSERT.
  private static void refresh(Catalog catalog, TableIdentifier identifier) {
    @SuppressWarnings("unchecked") // As the field is declared.
    Map<TableIdentifier, Table> tables =
        hidden(catalog, "tableCache", Cache.class)
            .map(cache -> ((Cache<TableIdentifier, Table>) cache).asMap())
            .orElse(null);
    Table cached = tables == null ? null : tables.get(identifier);
    catalog.invalidateTable(identifier);
    if (tables != null && cached != null) {
      try {
        cached.refresh();
        tables.putIfAbsent(identifier, cached);
      } catch (RuntimeException e) {
        LOG.debug("{} was dropped or replaced, and stays out of the cache", identifier);
      }
    }
  }

  /** Empty if this catalog, or this version of Iceberg, has no such field. */
  private static <T> Optional<T> hidden(Catalog catalog, String field, Class<T> type) {
    try {
      return Optional.of(FieldUtils.readField(catalog, field, true))
          .filter(type::isInstance)
          .map(type::cast);
    } catch (IllegalAccessException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static void recache(SparkSession spark, TableCatalog catalog, TableName name) {
    StorageLevel level = StorageLevel.NONE();
    if (catalog.tableExists(SessionCatalogs.identifier(name))) {
      level = spark.table(name.toString()).storageLevel();
      spark.catalog().uncacheTable(name.toString());
    }
    CachedPlans.forget(spark, name.parts());
    if (level.isValid()) {
      spark.catalog().cacheTable(name.toString(), level);
    }
  }
}
