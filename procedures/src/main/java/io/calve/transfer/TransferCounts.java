package io.calve.transfer;

import java.io.Serializable;

/**
 * What a transfer did, or in a dry run would do.
 *
 * @param copiedFiles data and delete files that were written
 * @param copiedBytes their size at the source
 * @param foundFiles those that lay in the folder already, as after an interrupted call
 * @param keptFiles entries that stay where they are, or that the destination held
 * @param changedEntries those that the state that it was compared with does not have
 * @param returnedFiles kept ones that only another snapshot of the destination had
 * @param unusualPaths files that do not have the path that follows from their source's
 * @param differingFiles copied ones of which the destination had a version with other bytes
 */
public record TransferCounts(
    long copiedFiles,
    long copiedBytes,
    long foundFiles,
    long foundBytes,
    long keptFiles,
    long changedEntries,
    long returnedFiles,
    long unusualPaths,
    long differingFiles)
    implements Serializable {
  public static final TransferCounts NONE = new TransferCounts(0, 0, 0, 0, 0, 0, 0, 0, 0);

  static TransferCounts copied(long files, long bytes) {
    return new TransferCounts(files, bytes, 0, 0, 0, 0, 0, 0, 0);
  }

  static TransferCounts differing(long bytes) {
    return new TransferCounts(1, bytes, 0, 0, 0, 0, 0, 0, 1);
  }

  static TransferCounts found(long bytes) {
    return new TransferCounts(0, 0, 1, bytes, 0, 0, 0, 0, 0);
  }

  static TransferCounts kept(boolean returned) {
    return new TransferCounts(0, 0, 0, 0, 1, 0, returned ? 1 : 0, 0, 0);
  }

  static TransferCounts entry(boolean changed, boolean unusual) {
    return new TransferCounts(0, 0, 0, 0, 0, changed ? 1 : 0, 0, unusual ? 1 : 0, 0);
  }

  public TransferCounts onlyCopied() {
    return copied(copiedFiles, copiedBytes);
  }

  public TransferCounts plus(TransferCounts other) {
    return new TransferCounts(
        copiedFiles + other.copiedFiles,
        copiedBytes + other.copiedBytes,
        foundFiles + other.foundFiles,
        foundBytes + other.foundBytes,
        keptFiles + other.keptFiles,
        changedEntries + other.changedEntries,
        returnedFiles + other.returnedFiles,
        unusualPaths + other.unusualPaths,
        differingFiles + other.differingFiles);
  }
}
