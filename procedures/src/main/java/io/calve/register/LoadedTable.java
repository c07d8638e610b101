package io.calve.register;

import io.calve.ledger.Ledger;
import io.calve.work.Threads;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** One version of a table, with its ledger. */
public record LoadedTable(FileIO io, TableMetadata metadata, Ledger ledger, Threads threads) {
  /** Null if the branch is empty. One that does not exist starts from main. */
  public @Nullable Snapshot head(String branch) {
    return SnapshotUtil.latestSnapshot(metadata, branch);
  }

  /** The names of the branches, main first. */
  public List<String> branches() {
    return metadata.refs().entrySet().stream()
        .filter(ref -> ref.getValue().isBranch())
        .map(Map.Entry::getKey)
        .sorted(
            Comparator.comparing((String name) -> !name.equals(SnapshotRef.MAIN_BRANCH))
                .thenComparing(name -> name))
        .toList();
  }
}
