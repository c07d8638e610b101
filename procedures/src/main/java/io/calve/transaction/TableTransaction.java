package io.calve.transaction;

import io.calve.catalog.Attempts;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableFormat;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.records.CallIntent;
import io.calve.records.CopyMark.SourcePin;
import io.calve.storage.TableStorage;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.TableCommit;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * One change of one table, which exists or is created by it. Every commit of Calve goes through
 * here.
 *
 * <pre>{@code
 * table.retrying(what, base -> {
 *   try (TableTransaction transaction = TableTransaction.on(table, base, what)) {
 *     // Write files at transaction.paths(), and build the new metadata on the base.
 *     transaction.commit(updated);
 *   }
 * });
 * }</pre>
 *
 * <p>Closing it takes back all that it wrote, unless its commit has landed or may yet land. A
 * change that writes much first stores a {@link CallIntent}, so that the next call can do the same
 * for one that died.
 */
public final class TableTransaction implements AutoCloseable {
  private enum Outcome {
    OPEN,
    DONE,
    MAY_YET_LAND
  }

  private final Catalogs catalogs;
  private final TableName name;
  private final @Nullable TableHandle existing;
  private final @Nullable StagedTable staged;
  private final UncommittedFiles files;
  private final List<UncommittedFiles> alsoCommitted = new ArrayList<>();
  private TableMetadata base;
  private @Nullable NewFilePaths paths;
  private @Nullable CallLeftovers leftovers;
  private @Nullable CallIntent intent;
  private Outcome outcome = Outcome.OPEN;
  private boolean isTransfer;

  private TableTransaction(
      Catalogs catalogs,
      TableName name,
      @Nullable TableHandle existing,
      @Nullable StagedTable staged,
      TableMetadata base) {
    this.catalogs = catalogs;
    this.name = name;
    this.existing = existing;
    this.staged = staged;
    this.base = base;
    this.files = new UncommittedFiles(io());
  }

  /**
   * Begins a change of one state of a table. Refuses a format that Calve does not know.
   *
   * @param what completes "Cannot ..."
   */
  public static TableTransaction on(TableHandle table, TableMetadata base, String what) {
    TableFormat.requireKnown(table.name(), base, what, ErrorCode.UNSUPPORTED_TABLE_FORMAT);
    return new TableTransaction(table.catalogs(), table.name(), table, null, base);
  }

  /** Begins a table, which is to have this name in the end. */
  public static TableTransaction creating(Catalogs catalogs, TableName name, StagedTable table) {
    TableFormat.requireKnown(
        name, table.metadata(), "create " + name, ErrorCode.UNSUPPORTED_TABLE_FORMAT);
    return new TableTransaction(catalogs, name, null, table, table.metadata());
  }

  /**
   * Makes a small change that writes no file and is safe to make twice, such as a tag or a
   * property. It is asked again after a lost race, and on a REST catalog it does not fail for a
   * rival's commit.
   */
  public static void update(
      TableHandle table, String what, BiConsumer<TableMetadata, TableMetadata.Builder> change) {
    update(table, table.attempts(), what, change);
  }

  static void update(
      TableHandle table,
      Attempts attempts,
      String what,
      BiConsumer<TableMetadata, TableMetadata.Builder> change) {
    table.retrying(
        attempts,
        what,
        base -> {
          TableMetadata.Builder builder = TableMetadata.buildFrom(base);
          change.accept(base, builder);
          TableMetadata updated = builder.build();
          if (!updated.changes().isEmpty()) {
            try {
              send(table, base, updated);
            } finally {
              table.catalogs().invalidate(table.name());
            }
          }
          return updated;
        });
  }

  public TableName name() {
    return name;
  }

  /** The state that the commit is built on. That of a new table has no snapshot. */
  public TableMetadata base() {
    return base;
  }

  /** The table, unless the commit creates it. */
  public Optional<TableHandle> existing() {
    return Optional.ofNullable(existing);
  }

  public FileIO io() {
    return existing == null ? staged().io() : existing.io();
  }

  /** The FileIO in a form that a Spark task may capture. */
  public FileIO taskIo() {
    return existing == null ? staged().serializableIo() : existing.serializableIo();
  }

  /** Moves on to the table's present state, for another attempt with the same files. */
  public TableMetadata catchUp() {
    base = existing().orElseThrow().refresh();
    return base;
  }

  /** The files that go unless the commit lands. */
  public UncommittedFiles files() {
    return files;
  }

  /** Has the commit take over files that are written once for several attempts. */
  public TableTransaction committing(UncommittedFiles ofPlan) {
    alsoCommitted.add(ofPlan);
    return this;
  }

  /** Where it writes: in the folders of its base, unless {@link #writingAs} came first. */
  public NewFilePaths paths() {
    return paths == null ? writingAs(base) : paths;
  }

  /** Writes into the folders of the state that the commit will make. */
  public NewFilePaths writingAs(TableMetadata next) {
    paths = NewFilePaths.in(next, TableStorage.of(catalogs.spark(), io()), files);
    return paths;
  }

  /**
   * Looks for the calls that died in the table's folders, or are still running. That must come
   * before the commit: one that begins later may be the one that wins.
   *
   * @param notes is told of all that cannot be cleaned up
   */
  public CallLeftovers findEarlierCalls(List<String> notes) {
    leftovers = new CallLeftovers(catalogs, paths().storage(), notes);
    Stream.of(paths().location(), base.location()).distinct().forEach(leftovers::lookIn);
    leftovers.intents().removeIf(found -> found.id().equals(paths().id()));
    return leftovers;
  }

  /**
   * For a new table: takes the UUID of one that an earlier call never created, and so its files.
   */
  void resumeCreation(String uuid) {
    if (!staged().hasFixedUuid()) {
      base = TableMetadata.buildFrom(base).assignUUID(uuid).discardChanges().build();
    }
  }

  /**
   * Stores the intent of a change that makes, refreshes or detaches a copy. It stays until {@link
   * #settle}.
   *
   * @param pins those that it sets and those that it makes needless
   */
  public void announce(List<SourcePin> pins, boolean writesData) {
    store(pins, writesData, existing == null ? null : base.metadataFileLocation());
  }

  /**
   * Stores the intent of a change that copies into the {@link SharedFolder}. Its pin ends with it,
   * whatever happens.
   */
  public CallIntent announceTransfer(List<SourcePin> pins) {
    isTransfer = true;
    return store(pins, true, null);
  }

  /**
   * Makes one attempt to commit, which fails if the table has changed since the base. A REST
   * catalog can only be made to check its refs, so for the rest that holds as of a moment before.
   *
   * <p>It returns if the commit landed, also if the catalog's answer was lost. It throws Iceberg's
   * CommitFailedException for a lost race, and CommitStateUnknownException if the commit may yet
   * land. After any other failure nothing has landed.
   */
  public void commit(TableMetadata updated) {
    CommitRequest request = request(updated);
    outcome = Outcome.MAY_YET_LAND;
    try {
      if (existing == null) {
        staged().create(updated, () -> paths().firstMetadataFile());
      } else {
        send(existing, Objects.requireNonNull(request.base()), asSent(updated));
      }
      outcome = Outcome.DONE;
    } catch (RuntimeException failure) {
      confirm(request, failure);
    } finally {
      afterSending();
    }
  }

  public boolean hasLanded() {
    return outcome == Outcome.DONE;
  }

  /** This change as a part of a {@link JointCommit}. */
  TableCommit asPart(TableMetadata updated) {
    return TableCommit.create(name.identifier(), base, asSent(updated));
  }

  void mayYetLand() {
    outcome = Outcome.MAY_YET_LAND;
    afterSending();
  }

  /** Takes the answer to a {@link JointCommit}, and fails as {@link #commit} does. */
  void answered(CommitRequest request, @Nullable RuntimeException failure) {
    outcome = failure == null ? Outcome.DONE : Outcome.MAY_YET_LAND;
    try {
      if (failure != null) {
        confirm(request, failure);
      }
    } finally {
      afterSending();
    }
  }

  CommitRequest request(TableMetadata updated) {
    Threads.checkCancelled();
    TableMetadata present = existing == null ? null : existing.refresh();
    if (present != null
        && !Objects.equals(present.metadataFileLocation(), base.metadataFileLocation())) {
      throw new CommitFailedException("%s changed during the call", name);
    }
    return new CommitRequest(present, updated);
  }

  private TableMetadata asSent(TableMetadata updated) {
    return existing().orElseThrow().swapsWholeMetadata()
        ? updated
        : CommitRequest.assertingRefs(base, updated);
  }

  private void afterSending() {
    if (outcome != Outcome.OPEN) {
      files.keep();
      alsoCommitted.forEach(UncommittedFiles::keep);
    }
    catalogs.invalidate(committedName());
  }

  private TableName committedName() {
    return existing == null ? staged().name() : name;
  }

  /** The table after the commit; empty if a rival has dropped or renamed it already. */
  Optional<TableHandle> reload() {
    return catalogs.find(name).filter(now -> Objects.equals(now.metadata().uuid(), base.uuid()));
  }

  /**
   * After the commit: removes what it has replaced, and what the earlier calls left. A failure
   * becomes a note.
   */
  public void settle(TableHandle now) {
    Objects.requireNonNull(leftovers)
        .settle(now, isTransfer ? Optional.empty() : Optional.ofNullable(intent));
  }

  @Override
  public void close() {
    boolean discarded = files.discard();
    CallIntent own = intent;
    if (own == null || leftovers == null) {
      return;
    }
    if (outcome == Outcome.OPEN) {
      leftovers.takeBack(own, isTransfer, discarded);
    } else if (isTransfer) {
      leftovers.endTransfer(own, outcome == Outcome.DONE);
    }
  }

  /**
   * Whatever a commit threw, the table knows best: a client may have lost the answer, or have
   * retried and met its own first try.
   */
  private void confirm(CommitRequest request, RuntimeException failure) {
    TableMetadata now;
    try {
      now = catalogs.find(committedName()).map(TableHandle::metadata).orElse(null);
    } catch (RuntimeException unreadable) {
      throw new CommitStateUnknownException(failure);
    }
    if (now != null && request.isShownBy(now)) {
      outcome = Outcome.DONE;
      return;
    }
    RuntimeException known = request.classify(failure, now);
    outcome = known instanceof CommitStateUnknownException ? Outcome.MAY_YET_LAND : Outcome.OPEN;
    throw known;
  }

  private CallIntent store(List<SourcePin> pins, boolean writesData, @Nullable String replaced) {
    NewFilePaths to = paths();
    CallIntent own =
        new CallIntent(
            to.id(),
            name,
            Objects.requireNonNullElse(base.uuid(), ""),
            to.location(),
            to.metadataFolder(),
            writesData ? to.dataFolder() : null,
            replaced,
            pins);
    intent = own;
    own.store(to.storage());
    return own;
  }

  private StagedTable staged() {
    return Objects.requireNonNull(staged);
  }

  private static void send(TableHandle table, TableMetadata base, TableMetadata updated) {
    try {
      table.operations().commit(base, updated);
    } catch (RuntimeException e) {
      table.doubt();
      throw e;
    }
  }
}
