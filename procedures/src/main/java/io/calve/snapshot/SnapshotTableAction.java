package io.calve.snapshot;

import io.calve.catalog.Catalogs;
import io.calve.catalog.EachTable;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableKind;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.rows.RowPredicate;
import io.calve.snapshot.create.CopyCall;
import io.calve.snapshot.create.CopyProperties;
import io.calve.snapshot.create.RowChoice;
import io.calve.snapshot.create.SnapshotArguments;
import io.calve.snapshot.namespace.ViewCopies;
import io.calve.storage.Location;
import io.calve.transfer.StateChoice;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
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
  private final Map<String, StateChoice> states = new LinkedHashMap<>();
  private @Nullable String table;
  private @Nullable String location;
  private boolean pin = true;
  private @Nullable Duration expiresIn;
  private IfExists ifExists = IfExists.FAIL;
  private @Nullable ExecutorService executor;
  private @Nullable RowPredicate where;
  private boolean views;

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
    return Failures.coded(
        "copy " + source,
        () -> {
          if (Catalogs.isWildcard(source)) {
            return copyNamespace(
                catalogs.resolveWildcard(source), catalogs.resolveWildcard(target));
          }
          StateChoice state = state(new StateChoice.Current());
          return List.of(copy(catalogs.resolve(source), catalogs.resolve(target), location, state));
        });
  }

  private List<Result> copyNamespace(NamespaceName from, NamespaceName to) {
    if (from.equals(to)) {
      throw invalid("table cannot be " + table + ", the source's own namespace. Name another.");
    }
    catalogs.iceberg(to.catalog());
    Instant start = Instant.now();
    StateChoice chosen = state(new StateChoice.CurrentAt(start));
    StateChoice state =
        chosen instanceof StateChoice.Ref ref ? new StateChoice.RefAt(ref, start) : chosen;
    ViewCopies viewCopies = new ViewCopies(catalogs, from, to);
    if (views) {
      viewCopies.check();
    }
    if (where != null) {
      RowChoice.requireATableThatFits(catalogs, from, where);
    }
    Set<String> viewNames = ConcurrentHashMap.newKeySet();
    List<Result> copies =
        EachTable.in(
            catalogs,
            from,
            "copy",
            name -> {
              if (catalogs.kindOf(name) == TableKind.VIEW) {
                viewNames.add(name.name());
                return Optional.empty();
              }
              if (location != null && TableName.leavesFolder(name.name())) {
                throw invalid(
                    name + " has a name that is no folder's. Copy it in a call of its own.");
              }
              String folder = location == null ? null : Location.join(location, name.name());
              return Optional.of(copy(name, to.table(name.name()), folder, state));
            });
    return EachTable.notedOnFirst(
        copies,
        views ? viewCopies.copy(ifExists, viewNames) : viewCopies.leftOut(viewNames),
        Result::withNotes);
  }

  private Result copy(TableName from, TableName to, @Nullable String folder, StateChoice state) {
    return CopyCall.run(
        new SnapshotArguments(
            catalogs,
            from,
            to,
            folder,
            Map.copyOf(properties),
            state,
            pin,
            expiresIn,
            ifExists,
            executor,
            new RowChoice(where, Catalogs.isWildcard(source))));
  }

  private StateChoice state(StateChoice otherwise) {
    return states.values().stream().findFirst().orElse(otherwise);
  }

  /** Refuses arguments that cannot go together, and gives the copy's name. */
  private String check() {
    if (table == null) {
      throw invalid("The copy of " + source + " has no name. Call as(name) first.");
    }
    if (Catalogs.isWildcard(source) != Catalogs.isWildcard(table)) {
      throw invalid("Cannot copy " + source + " to " + table + ". Name two tables, or ns.* twice.");
    }
    if (states.size() > 1) {
      throw invalid(String.join(" and ", states.keySet()) + " each choose a state. Pass only one.");
    }
    if (Catalogs.isWildcard(source) && states.containsKey("snapshot_id")) {
      throw invalid("snapshot_id is that of one table, not of " + source + ". Pass as_of or ref.");
    }
    if (views && !Catalogs.isWildcard(source)) {
      throw invalid("views copies the views of a namespace. Pass ns.* twice, or leave it out.");
    }
    if (location != null && location.isBlank()) {
      throw invalid("location cannot be empty. Name a folder, or leave it out.");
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
