package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.reachability.FilesOfSnapshots;
import io.calve.reachability.NeededBy;
import io.calve.reachability.Reachability;
import io.calve.records.Pin;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Measures what a pin keeps that no other ref's snapshot has: its cost once history has expired.
 */
final class PinnedBytes {
  private final TableHandle table;
  private @Nullable Map<String, Long> byPin;

  PinnedBytes(TableHandle table) {
    this.table = table;
  }

  /** The first call measures all of the table's pins at once. */
  long of(Pin pin) {
    if (byPin == null) {
      byPin = measure(table.metadata());
    }
    return byPin.getOrDefault(pin.name(), 0L);
  }

  private Map<String, Long> measure(TableMetadata state) {
    List<String> refs = List.copyOf(state.refs().keySet());
    Map<Long, Integer> holders = new HashMap<>();
    for (int index = 0; index < refs.size(); index++) {
      int holder = Pin.isPinTag(refs.get(index)) ? index : NeededBy.LIVE;
      holders.merge(state.ref(refs.get(index)).snapshotId(), holder, (one, other) -> NeededBy.LIVE);
    }
    Map<String, Long> bytes = new HashMap<>();
    if (holders.values().stream().anyMatch(holder -> holder >= 0)) {
      List<Snapshot> snapshots = holders.keySet().stream().map(state::snapshot).toList();
      FilesOfSnapshots files =
          Reachability.of(table)
              .trace(state, snapshots, id -> holders.getOrDefault(id, NeededBy.LIVE));
      files.forEachExclusiveFile(
          (file, holder) -> bytes.merge(refs.get(holder), file.size(), Long::sum));
    }
    return bytes;
  }
}
