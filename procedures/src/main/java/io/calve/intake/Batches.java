package io.calve.intake;

/** The files of a call, in batches whose footers are read once however often they are used. */
sealed interface Batches extends AutoCloseable permits DriverBatches, SparkBatches {
  /**
   * Reads the footers, and keeps them for {@link #admit}. Where they are too many to keep, it reads
   * only a sample, and {@link #admit} surveys them all on its way.
   */
  Survey survey();

  /** Whatever is written, even before a failure, is noted in {@code uncommitted}. */
  Tally admit(Admission admission, Uncommitted uncommitted);

  @Override
  void close();
}
