package io.calve.ingest;

import io.calve.transaction.UncommittedFiles;

/** The files of a call, in batches whose footers are read once however often they are used. */
sealed interface FileBatches extends AutoCloseable permits DriverBatches, SparkBatches {
  /**
   * Reads the footers, and keeps them for {@link #decide}. Where they are too many to keep, it
   * reads only a sample, and {@link #decide} notes the columns of them all on its way.
   */
  ColumnsOfFiles inspect();

  /** Whatever is written, even before a failure, is noted in {@code uncommitted}. */
  IngestCounts decide(FileAdmitter admitter, UncommittedFiles uncommitted);

  @Override
  void close();
}
