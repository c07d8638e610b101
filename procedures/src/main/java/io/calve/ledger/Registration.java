package io.calve.ledger;

import java.util.Comparator;

/**
 * One path that a table holds or has held.
 *
 * @param key the path in its normal form
 * @param length the file's length when it entered the table
 * @param snapshotId the snapshot that brought it, or {@link #INHERITED}
 * @param timestampMillis when that was, for use once the snapshot has expired
 */
public record Registration(String key, long length, long snapshotId, long timestampMillis) {
  /** Stands for a snapshot that came before all of the table's own. */
  static final long INHERITED = 0;

  /** Stands for the snapshot that is yet to be committed. */
  static final long PENDING = -1;

  static final Comparator<Registration> BY_KEY = Comparator.comparing(Registration::key);

  /** An entry whose snapshot is filled in when it is recorded. */
  public static Registration of(String key, long length) {
    return new Registration(key, length, PENDING, 0);
  }

  Registration from(long snapshot, long timestamp) {
    return new Registration(key, length, snapshot, timestamp);
  }
}
