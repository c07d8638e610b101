package io.calve.expire;

import io.calve.storage.Location;

/** A file that the table named, or that lies in its folder. */
record TableFile(Kind kind, String path, long size) {
  /** The column of the result that counts it. */
  enum Kind {
    DATA,
    DELETES,
    METADATA,
    ORPHAN
  }

  /**
   * What two spellings of one file have in common. It leaves out the scheme and the authority, so
   * where identity is in doubt a file counts as reachable.
   */
  static String key(String path) {
    return Location.of(path).path();
  }

  String key() {
    return key(path);
  }
}
