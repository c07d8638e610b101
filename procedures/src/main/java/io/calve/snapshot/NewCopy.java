package io.calve.snapshot;

import io.calve.catalog.NewTable;
import io.calve.catalog.TableHandle;
import io.calve.records.RecordKind;
import io.calve.transfer.NewFilePaths;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;

/** Creates a copy under a free name. */
public record NewCopy(NewTable table, TableMetadata empty) implements CopyDestination {

  public static NewCopy of(NewTable table, Map<String, String> records) {
    TableMetadata empty = table.empty();
    // A catalog's overriding properties must not turn GC on.
    Map<String, String> noGc = Map.of(TableProperties.GC_ENABLED, "false");
    return new NewCopy(
        table,
        TableMetadata.buildFrom(empty)
            .setProperties(RecordKind.madeOutTo(empty.uuid(), records))
            .setProperties(noGc)
            .discardChanges()
            .build());
  }

  @Override
  public FileIO io() {
    return table.staged().io();
  }

  @Override
  public Optional<TableHandle> replaced() {
    return Optional.empty();
  }

  @Override
  public boolean isNew() {
    return true;
  }

  @Override
  public void commit(TableMetadata copy, NewFilePaths workspace, List<String> notes) {
    table.commit(copy, workspace.firstMetadataFile());
  }
}
