package io.calve.snapshot;

import io.calve.call.TableAction;
import io.calve.call.TableChoice;
import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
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
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.actions.SnapshotTable;
import org.jspecify.annotations.Nullable;

/** {@code snapshot_table}: makes an independent table that shares its source's data files. */
public final class SnapshotTableAction extends TableAction.OnPatterns<SnapshotTableAction>
    implements SnapshotTable {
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
      implements SnapshotTable.Result {}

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
  private @Nullable Map<String, String> mask;

  /** Use {@code CalveActions.snapshotTable}. */
  public SnapshotTableAction(Catalogs catalogs, String source) {
    super(catalogs, "source_table", source);
    this.source = source;
  }

  /** The copy's name, or {@code ns.*} if the source is a namespace. Required. */
  @Override
  public SnapshotTableAction as(String name) {
    this.table = name;
    return with("table", name);
  }

  /** The copy's folder. For a namespace, the folder in which each copy gets its own. */
  @Override
  public SnapshotTableAction tableLocation(String folder) {
    this.location = folder;
    return with("location", folder);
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
    return with("properties", properties);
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
    return with("snapshot_id", id);
  }

  /** Copies the head of this branch, or this tag. */
  public SnapshotTableAction ref(String name) {
    states.put("ref", new StateChoice.Ref(name));
    return with("ref", name);
  }

  /** Copies the state that was current at this time. */
  public SnapshotTableAction asOf(Instant time) {
    states.put("as_of", new StateChoice.AsOf(time));
    return with("as_of", time);
  }

  /** Whether to protect the shared files from expiry on the source. True unless set. */
  public SnapshotTableAction pin(boolean protect) {
    this.pin = protect;
    return with("pin", protect);
  }

  /** After this long {@code expire_by_policy} on the copy drops it. */
  public SnapshotTableAction expiresIn(Duration life) {
    this.expiresIn = life;
    return with("expires_in", life);
  }

  public SnapshotTableAction ifExists(IfExists choice) {
    this.ifExists = choice;
    return with("if_exists", choice);
  }

  /**
   * Copies only the rows that match a Spark expression. A refresh keeps the condition of the copy
   * that it replaces, unless it is given another, such as {@code true}.
   */
  public SnapshotTableAction where(String condition) {
    this.where = RowPredicate.of(catalogs.spark(), condition);
    return with("where", condition);
  }

  /** Whether to copy the views of a namespace too, pointed at the copies. False unless set. */
  public SnapshotTableAction views(boolean copy) {
    this.views = copy;
    return with("views", copy);
  }

  /**
   * Whether the copy gets files of its own, read with the source's credentials. Unless set, a new
   * copy shares them, and a refresh does as the copy that it replaces.
   */
  public SnapshotTableAction copyFiles(boolean own) {
    this.copyFiles = own;
    return with("copy_files", own);
  }

  /**
   * Replaces the values of columns, each by those of a Spark expression. A refresh keeps the mask
   * of the copy that it replaces, unless it is given another, such as an empty one.
   */
  public SnapshotTableAction mask(Map<String, String> expressions) {
    this.mask = new TreeMap<>(expressions);
    return with("mask", expressions);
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
    return run(SnapshotProcedures.SNAPSHOT_TABLE, "copy", this::copy);
  }

  private List<Result> copy(TableRunner<Result> runner) {
    String target = check();
    runner.checkPair(target, location);
    StateChoice state = states.of(source);
    MaskChoice masks = new MaskChoice(catalogs, mask, isOnMany());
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
                    masks,
                    copyFiles));
    TableChoice choice = runner.choice();
    List<ViewCopies> viewCopies =
        choice.namespaces().stream().map(from -> new ViewCopies(catalogs, runner, from)).toList();
    boolean isMasked = isOnMany() && masks.check(runner, state, ifExists == IfExists.SKIP);
    if (views) {
      viewCopies.forEach(ViewCopies::check);
    }
    if (isMasked) {
      viewCopies.forEach(each -> each.requireNoneReadsOutside(views));
    }
    if (where != null && isOnMany()) {
      RowChoice.requireATableThatFits(catalogs, source, choice.tables(), where);
    }
    List<Result> copies = runner.onPairs(target, location, copy, copy, null);
    runner.note(masks.keepOn(viewCopies.stream().map(ViewCopies::to).toList()));
    Set<String> copied = copies.stream().map(Result::table).collect(Collectors.toSet());
    for (ViewCopies each : viewCopies) {
      List<String> viewNames =
          choice.tables().stream()
              .filter(
                  name ->
                      name.namespace().equals(each.from())
                          && !copied.contains(each.to().table(name.name()).toString()))
              .filter(name -> catalogs.kindOf(name) == TableKind.VIEW)
              .map(TableName::name)
              .toList();
      runner.note(views ? each.copy(ifExists, viewNames) : each.leftOut(viewNames));
    }
    return copies;
  }

  /** Refuses arguments that cannot go together, and gives the copy's name. */
  private String check() {
    if (table == null) {
      throw invalid("The copy of " + source + " has no name. Call as(name) first.");
    }

    if (views && !Catalogs.isWildcard(source)) {
      throw invalid(
          "views copies the views of a namespace. Pass ns.* or ns.** twice, or leave it out.");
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
