package io.calve.snapshot;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.rows.RowPredicate;
import io.calve.snapshot.CopyCall.RowChoice;
import io.calve.transfer.StateChoice;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.actions.SnapshotTable;
import org.jspecify.annotations.Nullable;

/** {@code snapshot_table}: makes an independent table that shares its source's data files. */
public final class SnapshotTableAction implements SnapshotTable {
  private static final Duration LONGEST_LIFE = Duration.ofDays(365_000);

  /** What to do if the copy's name is taken. */
  public enum IfExists {
    FAIL,
    SKIP,
    /** Refreshes an earlier copy. A table that is not a copy is never replaced. */
    REPLACE
  }

  /**
   * One copy.
   *
   * @param sourceSnapshotId null if the source is empty or not an Iceberg table, or after a skip
   * @param sharedBytes null if the source's snapshot does not record it
   * @param pin null if there is none
   */
  public record Result(
      String table,
      @Nullable Long sourceSnapshotId,
      long importedDataFilesCount,
      long importedDeleteFilesCount,
      @Nullable Long sharedBytes,
      @Nullable String pin,
      List<String> notes)
      implements SnapshotTable.Result {
    private Result withNotes(List<String> more) {
      return new Result(
          table,
          sourceSnapshotId,
          importedDataFilesCount,
          importedDeleteFilesCount,
          sharedBytes,
          pin,
          ListUtils.union(notes, more));
    }
  }

  private final Catalogs catalogs;
  private final String source;
  private final Map<String, String> properties = new HashMap<>();
  private final StateChoice.Given states = new StateChoice.Given();
  private @Nullable String table;
  private @Nullable String location;
  private boolean pin = true;
  private @Nullable Duration expiresIn;
  private IfExists ifExists = IfExists.FAIL;
  private @Nullable ExecutorService executor;
  private @Nullable RowPredicate where;
  private boolean views;
  private @Nullable Boolean copyFiles;

  /** Use {@code CalveActions.snapshotTable}. */
  public SnapshotTableAction(Catalogs catalogs, String source) {
    this.catalogs = catalogs;
    this.source = source;
  }

  /** The copy's name, or {@code ns.*} if the source is a namespace. Required. */
  @Override
  public SnapshotTableAction as(String name) {
    this.table = name;
    return this;
  }

  /** The copy's folder. For a namespace, the folder in which each copy gets its own. */
  @Override
  public SnapshotTableAction tableLocation(String folder) {
    this.location = folder;
    return this;
  }

  @Override
  public SnapshotTableAction tableProperties(Map<String, String> more) {
    more.forEach(this::tableProperty);
    return this;
  }

  /** Sets a property over those that the copy inherits. A later value replaces an earlier one. */
  @Override
  public SnapshotTableAction tableProperty(String key, String value) {
    if (key == null || value == null) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "properties cannot set %s to %s. Pass a key and a value.", key, value);
    }
    properties.put(key, value);
    return this;
  }

  /** Copies manifests, or reads a Hive table's files, on this executor, which is left running. */
  @Override
  public SnapshotTableAction executeWith(ExecutorService service) {
    this.executor = service;
    return this;
  }

  /** Copies this snapshot. At most one of this, {@link #ref} and {@link #asOf} may be set. */
  public SnapshotTableAction snapshotId(long id) {
    states.put("snapshot_id", new StateChoice.Id(id));
    return this;
  }

  /** Copies the head of this branch, or this tag. */
  public SnapshotTableAction ref(String name) {
    states.put("ref", new StateChoice.Ref(name));
    return this;
  }

  /** Copies the state that was current at this time. */
  public SnapshotTableAction asOf(Instant time) {
    states.put("as_of", new StateChoice.AsOf(time));
    return this;
  }

  /** Whether to protect the shared files from expiry on the source. True unless set. */
  public SnapshotTableAction pin(boolean protect) {
    this.pin = protect;
    return this;
  }

  /** After this long {@code expire_by_policy} on the copy drops it. */
  public SnapshotTableAction expiresIn(Duration life) {
    this.expiresIn = life;
    return this;
  }

  public SnapshotTableAction ifExists(IfExists choice) {
    this.ifExists = choice;
    return this;
  }

  /**
   * Copies only the rows that match a Spark expression. A refresh keeps the condition of the copy
   * that it replaces, unless it is given another, such as {@code true}.
   */
  public SnapshotTableAction where(String condition) {
    this.where = RowPredicate.of(catalogs.spark(), condition);
    return this;
  }

  /** Whether to copy the views of a namespace too, pointed at the copies. False unless set. */
  public SnapshotTableAction views(boolean copy) {
    this.views = copy;
    return this;
  }

  /**
   * Whether the copy gets files of its own, read with the source's credentials. Unless set, a new
   * copy shares them, and a refresh does as the copy that it replaces.
   */
  public SnapshotTableAction copyFiles(boolean own) {
    this.copyFiles = own;
    return this;
  }

  /** Makes the copy. For a namespace it gives the sums of {@link #executeAll}. */
  @Override
  public Result execute() {
    List<Result> each = executeAll();
    if (!Catalogs.isWildcard(source)) {
      return each.get(0);
    }
    List<Long> bytes = each.stream().map(Result::sharedBytes).filter(Objects::nonNull).toList();
    return new Result(
        Objects.requireNonNull(table),
        null,
        each.stream().mapToLong(Result::importedDataFilesCount).sum(),
        each.stream().mapToLong(Result::importedDeleteFilesCount).sum(),
        bytes.size() < each.size() ? null : bytes.stream().mapToLong(Long::longValue).sum(),
        null,
        each.stream()
            .flatMap(copy -> copy.notes().stream().map(note -> copy.table() + ": " + note))
            .toList());
  }

  /** Makes the copies, and gives a result for each table. */
  public List<Result> executeAll() {
    String target = check();
    TableRunner runner = new TableRunner(catalogs, "copy");
    runner.checkPair(source, target, location);
    StateChoice state = states.of(source);
    Function<TableRunner.Pair, Result> copy =
        pair ->
            CopyCall.run(
                new CopyCall.SnapshotArguments(
                    catalogs,
                    pair.source(),
                    pair.table(),
                    pair.location(),
                    Map.copyOf(properties),
                    state,
                    pin,
                    expiresIn,
                    ifExists,
                    executor,
                    new RowChoice(where, Catalogs.isWildcard(source)),
                    copyFiles));
    Supplier<List<Result>> copyTables = () -> runner.onPairs(source, target, location, copy, copy);
    return Catalogs.isWildcard(source)
        ? Failures.coded("copy " + source, () -> withViews(target, copyTables))
        : copyTables.get();
  }

  private List<Result> withViews(String target, Supplier<List<Result>> copyTables) {
    NamespaceName from = catalogs.resolveWildcard(source);
    NamespaceName to = catalogs.resolveWildcard(target);
    catalogs.iceberg(to.catalog());
    ViewCopies viewCopies = new ViewCopies(catalogs, from, to);
    if (views) {
      viewCopies.check();
    }
    if (where != null) {
      RowChoice.requireATableThatFits(catalogs, from, where);
    }
    List<Result> copies = copyTables.get();
    Set<String> copied = copies.stream().map(Result::table).collect(Collectors.toSet());
    List<String> viewNames =
        catalogs.list(from).stream()
            .filter(name -> !copied.contains(to.table(name.name()).toString()))
            .filter(name -> catalogs.kindOf(name) == TableKind.VIEW)
            .map(TableName::name)
            .toList();
    return TableRunner.notedOnFirst(
        copies,
        views ? viewCopies.copy(ifExists, viewNames) : viewCopies.leftOut(viewNames),
        Result::withNotes);
  }

  /** Refuses arguments that cannot go together, and gives the copy's name. */
  private String check() {
    if (table == null) {
      throw invalid("The copy of " + source + " has no name. Call as(name) first.");
    }

    if (views && !Catalogs.isWildcard(source)) {
      throw invalid("views copies the views of a namespace. Pass ns.* twice, or leave it out.");
    }

    if (expiresIn != null
        && (expiresIn.isNegative()
            || expiresIn.isZero()
            || expiresIn.compareTo(LONGEST_LIFE) > 0)) {
      throw invalid("expires_in must be above zero and under 1,000 years. Leave it out for never.");
    }
    CopyProperties.check(properties);
    return table;
  }

  private static RuntimeException invalid(String text) {
    return ErrorCode.INVALID_ARGUMENT.exception("%s", text);
  }
}
