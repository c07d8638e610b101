package io.calve.records;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.reachability.SpooledFileList;
import io.calve.reachability.TableFile;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.storage.OutputFiles;
import io.calve.text.StoredRecord;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * The files that one commit makes deletable, kept until they are all gone.
 *
 * <p>The commit sets a table property that names the journal by the digest of its bytes. So a later
 * run finds it with no listing, never acts on one whose commit did not land, and notices any change
 * to it. A run that is repeated after a crash writes the same file again.
 *
 * @param run tells this run's commit from that of a rival with the same plan
 * @param base the table's metadata file before the commit
 * @param removedRefs the refs that the commit was meant to remove
 * @param lostRefs the refs that it was found to have removed besides
 */
public record Journal(
    String digest, String run, String base, List<String> removedRefs, List<String> lostRefs) {
  /** Where journals lie, below the table's location. */
  public static final String FOLDER = "_calve/expiry";

  private static final String SUFFIX = ".journal";

  private static final int DIGEST_LENGTH = 32;
  private static final Pattern DIGEST = Pattern.compile("[0-9a-f]{" + DIGEST_LENGTH + "}");

  /** An empty list with a journal's header. */
  public static SpooledFileList start(TableMetadata table, Collection<Long> expired) {
    ObjectNode header = RecordKind.create().put("table-uuid", table.uuid());
    expired.forEach(header.putArray("snapshots")::add);
    return SpooledFileList.create(header.toString());
  }

  /** The journal that would hold these files. */
  public static Journal of(SpooledFileList files) {
    String digest = files.digest().substring(0, DIGEST_LENGTH);
    return new Journal(digest, UUID.randomUUID().toString(), "", List.of(), List.of());
  }

  /** The journals that the table's properties name. Those that are finished no longer exist. */
  public static List<Journal> namedBy(TableMetadata table) {
    return RecordKind.JOURNAL.keysIn(table).stream().map(key -> parse(table, key)).toList();
  }

  /** Whether a path is a journal of this table that no commit names, as a crash can leave. */
  public static boolean isAbandoned(TableMetadata table, String path) {
    String digest = Location.of(path).name().replace(table.uuid() + "-", "").replace(SUFFIX, "");
    return DIGEST.matcher(digest).matches()
        && Location.of(path).equals(Location.of(path(table, digest)))
        && !table.properties().containsKey(RecordKind.JOURNAL.key() + digest);
  }

  public String property() {
    return RecordKind.JOURNAL.key() + digest;
  }

  public String propertyValue() {
    ObjectNode json = RecordKind.create().put("run", run).put("base", base);
    removedRefs.forEach(json.putArray("removed-refs")::add);
    lostRefs.forEach(json.putArray("lost-refs")::add);
    return json.toString();
  }

  public String path(TableMetadata table) {
    return path(table, digest);
  }

  /** The record of a commit that makes these changes to a base. */
  public Journal committedOn(TableMetadata before, TableMetadata changed) {
    String file = Optional.ofNullable(before.metadataFileLocation()).orElse("");
    List<String> removed =
        before.refs().keySet().stream().filter(ref -> changed.ref(ref) == null).sorted().toList();
    return new Journal(digest, run, file, removed, lostRefs);
  }

  /** This journal as a state that names it records it. */
  public Journal asNamedBy(TableMetadata table) {
    return parse(table, property());
  }

  /** The record of a loss, with the last metadata file that had the refs as its base. */
  public Journal withLost(List<String> refs, String lastSeenIn) {
    return new Journal(digest, run, lastSeenIn, removedRefs, refs);
  }

  public boolean isNamedBy(TableMetadata table) {
    return table.properties().containsKey(property());
  }

  public void write(FileIO io, TableMetadata table, SpooledFileList files) {
    try (InputStream in = files.bytes();
        OutputStream out = OutputFiles.of(io, path(table)).createOrOverwrite()) {
      in.transferTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write the journal " + path(table), e);
    }
  }

  /**
   * Lends out the files, unless a rival has just finished the journal.
   *
   * @param notes gets a note instead if the bytes cannot be read, or are not those that were
   *     committed
   */
  public void read(
      FileIO io, TableMetadata table, Consumer<SpooledFileList> use, Consumer<String> notes) {
    Optional<SpooledFileList> files;
    try {
      files = fetch(io, table);
    } catch (RuntimeException e) {
      notes.accept(unusable(table, Failures.describe(ExceptionUtils.getRootCause(e))));
      return;
    }
    if (files.isPresent() && !lend(files.get(), use)) {
      notes.accept(unusable(table, "its content is not what was committed"));
    }
  }

  /**
   * The same for a caller that has no next run, and so fails if storage does.
   *
   * @return false if the bytes are not those that were committed
   */
  public boolean readOrFail(FileIO io, TableMetadata table, Consumer<SpooledFileList> use) {
    return fetch(io, table).map(files -> lend(files, use)).orElse(true);
  }

  private Optional<SpooledFileList> fetch(FileIO io, TableMetadata table) {
    try (InputStream in = io.newInputFile(path(table)).newStream()) {
      return Optional.of(SpooledFileList.copyOf(in));
    } catch (IOException | RuntimeException e) {
      if (Absence.caused(e)) {
        return Optional.empty();
      }
      throw ErrorCode.STORAGE_FAILURE.exception(
          e,
          "Cannot read the journal %s: %s. Call again, or delete it and leave its files behind.",
          path(table),
          Failures.describe(e));
    }
  }

  private boolean lend(SpooledFileList files, Consumer<SpooledFileList> use) {
    try (files) {
      boolean intact = files.digest().startsWith(digest) && files.isWellFormed();
      if (intact) {
        use.accept(files);
      }
      return intact;
    }
  }

  /** Those of a journal's files that an earlier call has not deleted. */
  public static List<TableFile> existing(FileIO io, Threads threads, List<TableFile> files) {
    return threads
        .requests(files, file -> Optional.of(file).filter(each -> mayExist(io, each)))
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  private static boolean mayExist(FileIO io, TableFile file) {
    try {
      return io.newInputFile(file.path()).exists();
    } catch (RuntimeException e) {
      return true; // Deleting it is tried, and a failure is reported then.
    }
  }

  private String unusable(TableMetadata table, String fault) {
    return ("The journal %s of an earlier run is damaged or cannot be read (%s), so none of its files is"
            + " deleted. If that lasts, delete it and call once with remove_orphans.")
        .formatted(path(table), fault);
  }

  private static String path(TableMetadata table, String digest) {
    return Location.join(table.location(), FOLDER + "/" + table.uuid() + "-" + digest + SUFFIX);
  }

  private static Journal parse(TableMetadata table, String property) {
    StoredRecord stored = RecordKind.JOURNAL.read(table, property).orElseThrow();
    String digest = property.substring(RecordKind.JOURNAL.key().length());
    if (!DIGEST.matcher(digest).matches()) {
      throw stored.damaged("its name does not end in a digest");
    }
    return parse(digest, stored);
  }

  static Journal parse(String digest, StoredRecord stored) {
    return new Journal(
        digest,
        stored.text("run"),
        stored.text("base"),
        stored.texts("removed-refs"),
        stored.texts("lost-refs"));
  }
}
