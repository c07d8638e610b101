package io.calve.catalog;

/** What a name stands for. */
public enum TableKind {
  ICEBERG,
  /** Such as {@code orders.snapshots}. */
  METADATA_TABLE,
  VIEW,
  /** A Hive or Spark table, or one of another connector. */
  OTHER,
  MISSING
}
