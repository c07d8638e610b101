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

  String key() {
    return Location.key(path);
  }
}
