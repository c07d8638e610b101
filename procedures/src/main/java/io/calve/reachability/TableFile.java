package io.calve.reachability;

import io.calve.storage.Absence;
import io.calve.storage.Location;
import java.util.Optional;
import org.apache.iceberg.io.FileIO;

/** A file that the table named, or that lies in its folder. */
public record TableFile(Kind kind, String path, long size) {
  /** The column of the result that counts it. */
  public enum Kind {
    DATA,
    DELETES,
    METADATA,
    ORPHAN
  }

  public String key() {
    return Location.key(path);
  }

  /** With its length in storage; empty if it is gone. */
  public static Optional<TableFile> ifPresent(FileIO io, Kind kind, String path) {
    return Absence.lengthIfPresent(io, path).map(length -> new TableFile(kind, path, length));
  }
}
