package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import java.nio.file.Path;
import java.util.Locale;

/** Where a benchmark's files lie. */
enum Storage {
  /** Hadoop's own local file system. */
  LOCAL(0),
  /** The simulated object store. */
  SLOW(20);

  private final int latencyMillis;

  Storage(int latencyMillis) {
    this.latencyMillis = latencyMillis;
  }

  int latencyMillis() {
    return latencyMillis;
  }

  Lake lake() {
    return this == LOCAL ? Lake.fresh() : Lake.metered();
  }

  String location(Path path) {
    return this == LOCAL ? "file:" + path : MeteredFileSystem.location(path);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
