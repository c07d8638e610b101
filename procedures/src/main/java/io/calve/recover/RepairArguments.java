package io.calve.recover;

import io.calve.catalog.TableName;
import org.jspecify.annotations.Nullable;

/** What the caller of one repair asked for. */
public record RepairArguments(
    @Nullable TableName backup, boolean dropLost, boolean force, boolean dryRun, boolean deep) {}
