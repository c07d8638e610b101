package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.transfer.NewFilePaths;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/** The way in which a copy gets into its catalog. */
public sealed interface CopyDestination permits NewCopy, ReplaceInPlace, ReplaceByRename {
  /** The copy's metadata before it has a snapshot: its UUID, location, layout and properties. */
  TableMetadata empty();

  FileIO io();

  /** The table whose state the commit replaces under the same UUID, if it does. */
  Optional<TableHandle> replaced();

  /** Whether the name was free, so that dropping the table takes the commit back. */
  default boolean isNew() {
    return false;
  }

  /** Removes what the commit has set aside, once the copy is known to stand. */
  default void tidy(List<String> notes) {}

  /** Commits what was built on {@link #empty}. After a failure it may still have landed. */
  void commit(TableMetadata copy, NewFilePaths workspace, List<String> notes);
}
