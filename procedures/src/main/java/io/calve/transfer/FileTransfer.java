package io.calve.transfer;

import io.calve.catalog.TableHandle;
import io.calve.editor.ListedManifest;
import io.calve.ledger.Ledger;
import io.calve.ownership.Ownership;
import io.calve.records.CopyMark;
import io.calve.storage.FileIdentity;
import io.calve.storage.FileSystems;
import io.calve.transaction.NewFilePaths;
import io.calve.transaction.TableTransaction;
import io.calve.transfer.TransferRun.InputManifest;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * Gives a table the live files of some manifests, under paths of its own and through its own
 * FileIO. It copies the bytes and checks their length, writes position deletes and deletion vectors
 * anew, and gives manifests for a {@link io.calve.editor.SnapshotEditor}. It commits nothing and
 * deletes nothing.
 *
 * <p>{@link TransferRun} has its steps. What the destination already holds is recognized by its
 * {@link FileIdentity}. The manifests and delete files have the call's id in their path, and so
 * have the copied files, unless {@link #into} names another folder.
 */
public final class FileTransfer {
  // Each stream to an object store buffers a whole part.
  private static final int STREAMS_ON_DRIVER = 32;
  private static final int STREAMS_PER_TASK = 8;

  /** What to make of the files that lie in a shared folder. */
  public enum FolderState {
    /** There are most likely none, which saves a request for each file. */
    NEW,
    /** One of the right name and length is taken for a finished copy. */
    IN_USE,
    /** An expiry may be about to delete them, so none is taken. */
    BEING_CLEANED
  }

  private final TableHandle source;
  private final TableMetadata from;
  private final TableTransaction transaction;
  private final TableMetadata to;
  private final NewFilePaths paths;
  private final long snapshotId;
  private final Set<TransferSettings.Option> options =
      EnumSet.noneOf(TransferSettings.Option.class);
  private String folder;
  private PathTest wanted = key -> true;
  private PathTest stays = path -> false;
  private PathTest reusable = path -> false;

  private List<ManifestFile> current = List.of();
  private List<ManifestFile> earlier = List.of();
  private List<ManifestFile> removing = List.of();

  /**
   * A transfer that copies every file of the source, as its handle has it now.
   *
   * @param next the destination with the format, schema and specs that it will have
   * @param snapshotId of the snapshot that will list the manifests
   */
  public FileTransfer(
      TableHandle source, TableTransaction transaction, TableMetadata next, long snapshotId) {
    this.source = source;
    this.from = source.metadata();
    this.transaction = transaction;
    this.to = next;
    this.paths = transaction.paths();
    this.snapshotId = snapshotId;
    this.folder = paths.dataFolder();
    option(
        TransferSettings.Option.PATHS_ARE_REUSED,
        hasRegisteredFiles(from) || hasRegisteredFiles(to));
  }

  /**
   * Copies into a folder that outlives the call, so that a later one finds what this one finished.
   */
  public FileTransfer into(String sharedFolder, FolderState state) {
    this.folder = sharedFolder;
    return option(TransferSettings.Option.FOLDER_IS_NEW, state == FolderState.NEW)
        .option(TransferSettings.Option.FOLDER_IS_DOUBTFUL, state == FolderState.BEING_CLEANED);
  }

  /** Puts no file at a path that one of these manifests of the destination marks as removed. */
  public FileTransfer avoiding(List<ManifestFile> withRemovals) {
    this.removing = withRemovals;
    return this;
  }

  /** Leaves out the source's other files. */
  public FileTransfer only(Collection<ContentFile<?>> files) {
    Set<String> keys = files.stream().map(FileEntry::keyOf).collect(Collectors.toSet());
    this.wanted = keys::contains;
    return this;
  }

  /** Leaves these files where they are, without a look at them. */
  public FileTransfer keeping(PathTest staying) {
    this.stays = staying;
    return this;
  }

  /**
   * Uses files that the destination has, instead of copying them.
   *
   * @param ofCurrent the manifests of the state that the result is compared with
   * @param usable which of their files may be used
   */
  public FileTransfer reusing(
      List<ManifestFile> ofCurrent, List<ManifestFile> ofOthers, PathTest usable) {
    this.current = ofCurrent;
    this.earlier = ofOthers;
    this.reusable = usable;
    return this;
  }

  /**
   * Compares each reused file with the source's, and puts one that is lost back at its own path.
   */
  public FileTransfer checkingReused() {
    return option(TransferSettings.Option.CHECKS_REUSED, true);
  }

  /** The same, by their lengths alone. */
  public FileTransfer checkingLengths() {
    return option(TransferSettings.Option.CHECKS_LENGTHS, true);
  }

  /** For a snapshot that begins a history: a stream or a changelog reads only ADDED entries. */
  public FileTransfer adding() {
    return option(TransferSettings.Option.ADDS, true);
  }

  /**
   * For a snapshot that continues a history: a changelog and a writer in flight learn only from a
   * DELETED entry that a current file has gone.
   *
   * @param lastDeletes whether no delete file stays. One that does may share its path with one that
   *     goes.
   */
  public FileTransfer markingRemoved(boolean lastDeletes) {
    return option(TransferSettings.Option.REMOVES_DATA, true)
        .option(TransferSettings.Option.REMOVES_DELETES, lastDeletes);
  }

  /** Counts, and writes nothing. */
  public FileTransfer dryRun(boolean only) {
    return option(TransferSettings.Option.DRY_RUN, only);
  }

  /**
   * How the name starts of the manifest that this transfer, or one like it, makes of a source's.
   */
  public String manifestPrefix(ManifestFile source) {
    return ManifestRewrite.prefixOf(source, to.formatVersion(), folder);
  }

  /**
   * Transfers the live files of the source's manifests.
   *
   * @param description of the Spark job, if there is one
   */
  public Transferred run(String description, List<ManifestFile> manifests) {
    List<InputManifest> all = new ArrayList<>();
    manifests.forEach(each -> all.add(new InputManifest(all.size(), each, FileEntry.Role.WANTED)));
    current.forEach(each -> all.add(new InputManifest(all.size(), each, FileEntry.Role.CURRENT)));
    earlier.forEach(each -> all.add(new InputManifest(all.size(), each, FileEntry.Role.EARLIER)));
    removing.forEach(each -> all.add(new InputManifest(all.size(), each, FileEntry.Role.REMOVED)));
    return new TransferRun(Jobs.of(source.spark()), description, this::settings).run(all);
  }

  private TransferSettings settings(boolean forTasks) {
    // A copy waits for the slower of two stores, and FilePlacing adds threads if that is remote.
    Threads threads = FileSystems.threadsFor(transaction.io(), folder, source.threads());
    return new TransferSettings(
        forTasks ? source.serializableIo() : source.io(),
        forTasks ? transaction.taskIo() : transaction.io(),
        threads.atMost(forTasks ? STREAMS_PER_TASK : STREAMS_ON_DRIVER),
        TransferSettings.TransferSpecs.of(from, to, transaction.base()),
        to.formatVersion(),
        snapshotId,
        Ownership.of(to),
        wanted,
        stays,
        reusable,
        folder,
        paths.dataFolder(),
        paths.metadataFolder(),
        CopyMark.filePrefix(paths.id()),
        options);
  }

  private FileTransfer option(TransferSettings.Option option, boolean on) {
    if (on) {
      options.add(option);
    } else {
      options.remove(option);
    }
    return this;
  }

  // Iceberg's own writers never use a path twice.
  private static boolean hasRegisteredFiles(TableMetadata table) {
    return table.properties().containsKey(Ledger.PROPERTY)
        || table.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING);
  }

  /** A question about a path, which a Spark task may ask. */
  @FunctionalInterface
  public interface PathTest extends Predicate<String>, Serializable {}

  /**
   * The outcome of a transfer, or of its work on one manifest.
   *
   * @param manifests none in a dry run
   */
  public record Transferred(List<ListedManifest> manifests, TransferCounts counts)
      implements Serializable {
    static Transferred sum(List<Transferred> parts) {
      return new Transferred(
          parts.stream().flatMap(part -> part.manifests.stream()).toList(),
          parts.stream()
              .map(Transferred::counts)
              .reduce(TransferCounts.NONE, TransferCounts::plus));
    }
  }
}
