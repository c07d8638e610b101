package io.calve.it.support;

/** The catalogs that tests run on. The servers behind the last three start when first needed. */
public enum CatalogKind {
  /** On SQLite, with views. */
  JDBC,
  HADOOP,
  REST,
  HIVE,
  /** Iceberg's SparkSessionCatalog over the Hive metastore, so it also holds Hive tables. */
  SESSION
}
