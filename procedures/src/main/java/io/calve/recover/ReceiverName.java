package io.calve.recover;

import io.calve.catalog.Attempts;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableKind;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.storage.Absence;
import io.calve.storage.Entry;
import io.calve.storage.MetadataFiles;
import io.calve.storage.TableStorage;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.jspecify.annotations.Nullable;

/**
 * The name that a call writes to, and what it stands for as an attempt begins: a table, nothing, or
 * a lost table. That is one which its catalog still lists although its folder is gone. No engine
 * can load such a table, and Spark cannot even drop it.
 *
 * @param what completes "Cannot ..."
 * @param lostMetadataFolder null unless the table is lost
 */
public record ReceiverName(
    Catalogs catalogs,
    TableName name,
    String what,
    Optional<TableHandle> table,
    @Nullable String lostMetadataFolder) {

  // Every FileIO ends its message with the path.
  private static final Pattern METADATA_FILE =
      Pattern.compile("(?:^|\\s)((?:\\w+:)?/.*)/[^/]*\\.metadata\\.json(\\.gz)?\\b");

  /** Runs attempts as the table's {@code commit.retry.*} say, and gives a missing file its code. */
  public static <T> T retrying(
      Catalogs catalogs, TableName name, String what, Function<ReceiverName, T> attempt) {
    try {
      ReceiverName first = lookUp(catalogs, name, what);
      return first
          .table
          .map(TableHandle::attempts)
          .orElseGet(() -> Attempts.of(Map.of()))
          .commit(
              what,
              number -> {
                try {
                  return attempt.apply(number == 0 ? first : lookUp(catalogs, name, what));
                } catch (AlreadyExistsException e) {
                  throw new CommitFailedException(e, "%s", e.getMessage());
                }
              });
    } catch (Exception e) { // Spark throws its checked exception undeclared.
      if (Absence.caused(e) && !(e instanceof CalveException)) {
        throw ErrorCode.SOURCE_FILE_MISSING.exception(
            e,
            "Cannot %s: a file is missing (%s). Nothing was committed. verify_table lists the"
                + " damage, and repair_table mends it.",
            what,
            Failures.describe(e));
      }
      throw Failures.coded(what, e);
    }
  }

  /**
   * Stages a new table. A lost one is first taken out of its catalog, if nothing is left that could
   * bring it back with its history, pins and hold.
   *
   * @param isRelated whether the source knows a table of this name as its backup or its original
   * @param stage stages the table under a given name
   */
  public Receiver staged(
      boolean isRelated, boolean dryRun, List<String> notes, Function<TableName, Receiver> stage) {
    if (lostMetadataFolder != null) {
      if (!isRelated) {
        throw ErrorCode.UNRELATED_TABLE.exception(
            "Cannot %s: the metadata of %s is lost, and nothing shows that the two belong together."
                + " Choose another name.",
            what, name);
      }
      // A catalog stages nothing under a name that it lists, and only a staged table has a FileIO.
      Receiver standIn = stage.apply(name.namespace().table(name.name() + "__calve_new"));
      requireNoMetadata(TableStorage.of(catalogs.spark(), standIn.side().io()), lostMetadataFolder);
      notes.add("The table's folder is lost, so it is created anew, without its history.");
      if (dryRun) {
        return standIn;
      }
      try {
        catalogs.iceberg(name.catalog()).dropTable(name.identifier(), false);
      } finally {
        catalogs.invalidate(name);
      }
    }
    return stage.apply(name);
  }

  private void requireNoMetadata(TableStorage storage, String folder) {
    Optional<String> newest =
        storage.list(folder, subfolder -> false).stream()
            .filter(file -> MetadataFiles.isNamedLikeOne(file.path()))
            .max(Comparator.comparingLong(Entry::modifiedMillis))
            .map(Entry::path);
    if (newest.isPresent()) {
      throw ErrorCode.METADATA_LOST.exception(
          "Cannot %s: the current metadata file of %s is gone, but %s remains, with a history that"
              + " a new table would lose. Pass that file to register_table under another name. To"
              + " give it up, remove the folder %s and call again.",
          what, name, newest.get(), folder);
    }
  }

  private static ReceiverName lookUp(Catalogs catalogs, TableName name, String what) {
    catalogs.iceberg(name.catalog());
    Optional<TableHandle> table;
    try {
      table = catalogs.find(name);
    } catch (RuntimeException failure) {
      String message = String.valueOf(failure.getMessage());
      Matcher file = METADATA_FILE.matcher(message);
      // A REST catalog passes on the name of what its server threw.
      if ((Absence.caused(failure) || message.contains("NotFoundException")) && file.find()) {
        return new ReceiverName(catalogs, name, what, Optional.empty(), file.group(1));
      }
      throw failure;
    }
    TableKind kind = table.isPresent() ? TableKind.ICEBERG : catalogs.kindOf(name);
    // Spark's cache may still show an Iceberg table that another application has dropped.
    if (kind != TableKind.MISSING && kind != TableKind.ICEBERG) {
      throw ErrorCode.TABLE_EXISTS.exception(
          "Cannot %s: %s exists, and is not an Iceberg table. Choose another name.", what, name);
    }
    return new ReceiverName(catalogs, name, what, table, null);
  }
}
