package io.calve.storage;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot's ancestry as Calve knows it. That goes on where a load has hidden it from other
 * clients.
 */
public final class Ancestry {
  /** In the summary of a snapshot whose parent does not exist: the one that it was built on. */
  public static final String BUILT_ON = "calve.built-on";

  private Ancestry() {}

  public static @Nullable Long parentOf(Snapshot snapshot) {
    return Summaries.of(snapshot).containsKey(BUILT_ON)
        ? Long.valueOf(Summaries.number(snapshot, BUILT_ON))
        : snapshot.parentId();
  }

  /**
   * The snapshot and its ancestors, the newest first, as far as the table has them. None for null.
   */
  public static List<Snapshot> of(TableMetadata table, @Nullable Snapshot head) {
    return Stream.iterate(
            head,
            Objects::nonNull,
            each -> Optional.ofNullable(parentOf(each)).map(table::snapshot).orElse(null))
        .toList();
  }
}
