package io.calve.transaction;

import io.calve.error.CalveException;
import io.calve.error.Failures;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;

/** One swap of a table's metadata: what to send, and how to tell afterwards whether it landed. */
record CommitRequest(@Nullable TableMetadata base, TableMetadata updated) {
  /**
   * The same changes in a form that a REST catalog refuses if a ref of the base has moved or gone.
   * It checks only the refs that a commit sets, so each is set to what it is. The catalog does
   * nothing for that, and so adds no line to the log that time travel goes by.
   */
  static TableMetadata assertingRefs(TableMetadata base, TableMetadata updated) {
    Map<String, SnapshotRef> refs = new HashMap<>(base.refs());
    for (MetadataUpdate change : updated.changes()) {
      if (change instanceof MetadataUpdate.SetSnapshotRef set) {
        refs.remove(set.name());
      }
    }
    // A builder records a ref only if it differs, so this one starts from a table without them.
    TableMetadata.Builder without = TableMetadata.buildFrom(base);
    refs.keySet().forEach(without::removeRef);
    TableMetadata.Builder request = TableMetadata.buildFrom(without.discardChanges().build());
    refs.forEach(request::setRef);
    updated.changes().forEach(change -> change.applyTo(request));
    return request.build();
  }

  /** Whether a state of the table has this commit, or a rival's that did the very same. */
  boolean isShownBy(TableMetadata now) {
    for (Snapshot added : updated.snapshots()) {
      Long id = added.snapshotId();
      if (base == null || base.snapshot(id) == null) {
        // A rival may have built on it, and expired it since.
        return now.snapshot(id) != null
            || now.snapshots().stream().anyMatch(each -> id.equals(each.parentId()));
      }
    }
    return Objects.equals(now.uuid(), updated.uuid())
        && (base == null
            || (shows(now, TableMetadata::properties)
                && shows(now, TableMetadata::refs)
                && shows(now, CommitRequest::otherParts)));
  }

  /**
   * A failure of a commit that the table does not show, as Iceberg's CommitFailedException for a
   * lost race, or its CommitStateUnknownException if the commit may yet land.
   *
   * @param now null if there is no such table
   */
  RuntimeException classify(RuntimeException failure, @Nullable TableMetadata now) {
    if (failure instanceof CommitStateUnknownException
        || failure instanceof CommitFailedException
        || failure instanceof CalveException) {
      return failure;
    }
    // A catalog that cannot write its metadata file has swapped nothing.
    boolean refused =
        failure instanceof CleanableFailure || failure instanceof UncheckedIOException;
    boolean moved =
        now != null
            && (base == null
                || !Objects.equals(now.metadataFileLocation(), base.metadataFileLocation()));
    // Some REST catalogs call a stale sequence number a bad request.
    if (failure instanceof AlreadyExistsException || (refused && moved)) {
      return new CommitFailedException(failure, "%s", Failures.describe(failure));
    }
    return refused ? failure : new CommitStateUnknownException(failure);
  }

  /** Whether every entry that the commit changes has its new value. */
  private boolean shows(TableMetadata now, Function<TableMetadata, Map<String, ?>> part) {
    Map<String, ?> before = part.apply(Objects.requireNonNull(base));
    Map<String, ?> after = part.apply(updated);
    Map<String, ?> present = part.apply(now);
    return Stream.concat(before.keySet().stream(), after.keySet().stream())
        .filter(key -> !Objects.equals(before.get(key), after.get(key)))
        .allMatch(key -> Objects.equals(present.get(key), after.get(key)));
  }

  private static Map<String, ?> otherParts(TableMetadata table) {
    Map<String, Object> parts =
        new HashMap<>(
            Map.of(
                "schema",
                table.currentSchemaId(),
                "spec",
                table.defaultSpecId(),
                "order",
                table.defaultSortOrderId(),
                "format",
                table.formatVersion()));
    table.snapshots().forEach(each -> parts.put("snapshot " + each.snapshotId(), true));
    table.statisticsFiles().forEach(file -> parts.put(file.path(), true));
    table.partitionStatisticsFiles().forEach(file -> parts.put(file.path(), true));
    return parts;
  }
}
