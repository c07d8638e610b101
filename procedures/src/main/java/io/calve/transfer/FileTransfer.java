package io.calve.transfer;

import io.calve.ledger.Ledger;
import io.calve.ownership.Ownership;
import io.calve.records.CopyMark;
import io.calve.storage.FileSystems;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.spark.sql.SparkSession;

/**
 * Gives a table the live files of some manifests, under paths of its own and through its own
 * FileIO. It copies the bytes and checks their length, writes position deletes and deletion vectors
 * anew, and gives manifests for a {@link NewSnapshot}. It commits nothing and deletes nothing.
 *
 * <p>Its steps are in {@link io.calve.transfer.steps}. What the destination already holds is
 * recognized by its {@link FileIdentity}. The manifests and delete files have the call's id in
 * their path, and so have the copied files, unless {@link #into} names another folder.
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

  private final SparkSession spark;
  private final TransferSide from;
  private final TransferSide to;
  private final NewFilePaths paths;
  private final long snapshotId;
  private final Set<Relocation.Option> options = EnumSet.noneOf(Relocation.Option.class);
  private String folder;
  private String variant = "";
  private PathTest stays = path -> false;
  private PathTest reusable = path -> false;
  private TableMetadata holder;
  private List<ManifestFile> current = List.of();
  private List<ManifestFile> earlier = List.of();

  /**
   * A transfer that copies every file.
   *
   * @param to with the format, schema and specs that it will have; see {@link
   *     io.calve.catalog.SchemasAndSpecsReplay#merged}
   * @param snapshotId of the snapshot that will list the manifests
   */
  public FileTransfer(
      SparkSession spark, TransferSide from, TransferSide to, NewFilePaths paths, long snapshotId) {
    this.spark = spark;
    this.from = from;
    this.to = to;
    this.paths = paths;
    this.snapshotId = snapshotId;
    this.folder = paths.dataFolder();
    this.holder = to.metadata();
    option(
        Relocation.Option.PATHS_ARE_REUSED,
        hasRegisteredFiles(from.metadata()) || hasRegisteredFiles(to.metadata()));
  }

  /**
   * Copies into a folder that outlives the call, so that a later one finds what this one finished.
   */
  public FileTransfer into(String sharedFolder, FolderState state) {
    this.folder = sharedFolder;
    return option(Relocation.Option.FOLDER_IS_NEW, state == FolderState.NEW)
        .option(Relocation.Option.FOLDER_IS_DOUBTFUL, state == FolderState.BEING_CLEANED);
  }

  /** Copies files to other paths than any transfer did before a snapshot of the destination. */
  public FileTransfer withPathsSince(Snapshot snapshot) {
    this.variant = "after" + Long.toHexString(snapshot.snapshotId()) + "x";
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
   * @param table the committed state that these manifests belong to
   * @param usable which of their files may be used
   */
  public FileTransfer reusing(
      TableMetadata table,
      List<ManifestFile> ofCurrent,
      List<ManifestFile> ofOthers,
      PathTest usable) {
    this.holder = table;
    this.current = ofCurrent;
    this.earlier = ofOthers;
    this.reusable = usable;
    return this;
  }

  /**
   * For a snapshot that replaces the current one of a table in use. Its entries are ADDED and
   * DELETED as other writers and readers of changes expect. Storage is asked for each reused file,
   * and one that is lost is put back at its own path.
   */
  public FileTransfer replacing() {
    return option(Relocation.Option.REPLACES, true);
  }

  /** Counts, and writes nothing. */
  public FileTransfer dryRun(boolean only) {
    return option(Relocation.Option.DRY_RUN, only);
  }

  /**
   * How the name starts of the manifest that this transfer, or one like it, makes of a source's.
   */
  public String manifestPrefix(ManifestFile source) {
    return ManifestRewrite.prefixOf(source, to.metadata().formatVersion(), folder);
  }

  /**
   * Transfers the live files of the source's manifests.
   *
   * @param description of the Spark job, if there is one
   */
  public Transferred run(String description, List<ManifestFile> manifests) {
    List<ListedManifest> all = new ArrayList<>();
    manifests.forEach(each -> all.add(new ListedManifest(all.size(), each, Mention.Role.WANTED)));
    current.forEach(each -> all.add(new ListedManifest(all.size(), each, Mention.Role.CURRENT)));
    earlier.forEach(each -> all.add(new ListedManifest(all.size(), each, Mention.Role.EARLIER)));
    return new TransferRun(Jobs.of(spark), description, this::relocation).run(all);
  }

  private Relocation relocation(boolean forTasks) {
    // A copy waits for the slower of two stores, and FilePlacing adds threads if that is remote.
    Threads threads = FileSystems.threadsFor(to.io(), folder, Threads.of(spark));
    return new Relocation(
        forTasks ? from.taskIo().get() : from.io(),
        forTasks ? to.taskIo().get() : to.io(),
        threads.atMost(forTasks ? STREAMS_PER_TASK : STREAMS_ON_DRIVER),
        TransferSpecs.of(from.metadata(), to.metadata(), holder),
        to.metadata().formatVersion(),
        snapshotId,
        Ownership.of(to.metadata()),
        stays,
        reusable,
        folder,
        variant,
        paths.dataFolder(),
        paths.metadataFolder(),
        CopyMark.filePrefix(paths.id()),
        options);
  }

  private FileTransfer option(Relocation.Option option, boolean on) {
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
}
