package io.calve.storage;

import java.util.Map;
import java.util.Objects;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.Snapshot;

/** Reads a snapshot's summary, which the oldest writers left out. */
public final class Summaries {
  /**
   * In a snapshot with which a restore began a new history: the time of the state that it put back.
   */
  public static final String RESTORED_STATE_MS = "calve.restored-state-ms";

  private Summaries() {}

  public static Map<String, String> of(Snapshot snapshot) {
    return Objects.requireNonNullElse(snapshot.summary(), Map.of());
  }

  /** Empty if it is absent. */
  public static String text(Snapshot snapshot, String key) {
    return of(snapshot).getOrDefault(key, "");
  }

  /** Zero if it is absent. */
  public static long number(Snapshot snapshot, String key) {
    return NumberUtils.toLong(text(snapshot, key));
  }
}
