package io.calve.format.rewrite;

import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/** A file's rows as records of the table, in Iceberg's internal form. */
public interface Rows extends AutoCloseable {
  /** Returns null after the last row. */
  @Nullable Record next();

  @Override
  void close();
}
