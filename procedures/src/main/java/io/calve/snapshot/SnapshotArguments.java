package io.calve.snapshot;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableName;
import io.calve.transfer.StateChoice;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** The checked arguments for one copy. */
public record SnapshotArguments(
    Catalogs catalogs,
    TableName source,
    TableName table,
    @Nullable String location,
    Map<String, String> properties,
    StateChoice state,
    boolean pin,
    @Nullable Duration expiresIn,
    SnapshotTableAction.IfExists ifExists,
    @Nullable ExecutorService executor,
    RowChoice rows) {}
