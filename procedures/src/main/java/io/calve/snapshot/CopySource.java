package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.columns.SchemasAndSpecs;
import io.calve.editor.SnapshotEditor;
import io.calve.rows.RowPredicate;
import io.calve.transaction.NewFilePaths;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One state of a table that is to be copied. Opening it changes nothing. */
sealed interface CopySource permits IcebergSource, FolderSource {
  /**
   * The source's files, as the copy's first snapshot lists them.
   *
   * @param properties what the copy needs set to read them and to know them again
   */
  record Content(
      Map<String, String> properties,
      long dataFiles,
      long deleteFiles,
      @Nullable Long sharedBytes) {}

  SchemasAndSpecs layout();

  Map<String, String> properties();

  /** The source's folders, and those of its own ancestors. */
  List<String> folders();

  /** Null if it is empty or keeps no history. */
  @Nullable Long snapshotId();

  /** The table to put a pin on, if there can be one. */
  Optional<TableHandle> pinnable();

  /** One of its files outside {@link #folders} that matches. This may read every manifest. */
  Optional<String> findFile(Predicate<String> matches);

  /** From now on, gives only the rows that match. Refuses a condition that it cannot apply. */
  void keepOnly(RowPredicate where);

  /** From now on, gives the rows with a mask. Refuses if it cannot. */
  void mask(ColumnMask mask);

  /** Whether {@link #write} may write data files. */
  boolean mayRewrite();

  /** Whether the copy gets files of its own, and shares none. */
  boolean copiesFiles();

  /**
   * Reads what {@link #write} needs, and refuses a source that proves unfit, or whose files the
   * copy could not read. Changes nothing.
   */
  void prepare(CopyDestination destination, List<String> notes);

  /**
   * Gives the editor its manifests, and writes what the copy needs, but for the manifests that
   * {@link #copyManifests} brings.
   */
  Content write(CopyDestination destination, SnapshotEditor editor, List<String> notes);

  /** Puts the source's own manifests where the editor lists them. */
  default void copyManifests(NewFilePaths paths) {}
}
