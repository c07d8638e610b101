package io.calve.call;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.storage.Location;
import io.calve.work.Progress;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.commons.collections4.ListUtils;
import org.jspecify.annotations.Nullable;

/**
 * Runs one call's work on each of its tables. One table's failure does not stop the others; the
 * call fails afterwards, naming each one and carrying the other results.
 */
public final class TableRunner<R> {
  /** The note of every call that only counts. */
  public static final String DRY_RUN = "This was a dry run: nothing was changed.";

  private static final int SIDE_BY_SIDE = 4;

  /** One source, the table to write to, and the folder for that if one was given. */
  public record Pair(TableName source, TableName table, @Nullable String location) {}

  private final TableAction<?> action;
  private final Catalogs catalogs;
  private final Procedure procedure;
  private final String verb;
  private final RunLog log;
  private final List<String> notes = new ArrayList<>();
  private UnaryOperator<TableName> changed = UnaryOperator.identity();
  private ToIntFunction<TableName> round = name -> 0;
  private int sideBySide = SIDE_BY_SIDE;
  private @Nullable NamespaceName destination;
  private @Nullable TableChoice choice;

  TableRunner(TableAction<?> action, Procedure procedure, String verb, RunLog log) {
    this.action = action;
    this.catalogs = action.catalogs;
    this.procedure = procedure;
    this.verb = verb;
    this.log = log;
  }

  /** The tables, which are looked up once. */
  public TableChoice choice() {
    if (choice == null) {
      choice = new TableChoice(catalogs, action.tables, action.excluded, destination);
      notes.addAll(choice.notes());
    }
    return choice;
  }

  /** Adds notes about the call as a whole, which go on its first result. */
  public void note(List<String> more) {
    notes.addAll(more);
  }

  /** Has the tables with lower numbers finish first. The results keep their order. */
  public TableRunner<R> inRounds(ToIntFunction<TableName> numbers) {
    round = numbers;
    return this;
  }

  public TableRunner<R> oneAtATime() {
    sideBySide = 1;
    return this;
  }

  /** Runs on the one table of a call that takes no more. */
  public List<R> onName(Function<TableName, R> work) {
    TableName name = catalogs.resolve(action.tables.get(0));
    return logged(name, each -> List.of(work.apply(each)));
  }

  /** Runs on each Iceberg table. */
  public List<R> onTables(Function<TableHandle, List<R>> work) {
    return onNames(
        name -> work.apply(catalogs.load(name)),
        name -> catalogs.find(name).map(work).orElse(List.of()));
  }

  /**
   * The same for work that loads its table itself.
   *
   * @param onNamed for a table that was asked for by its name
   * @param onListed for what a pattern stands for. It gives nothing for what it passes over.
   */
  public List<R> onNames(
      Function<TableName, List<R>> onNamed, Function<TableName, List<R>> onListed) {
    if (!action.isOnMany()) {
      return logged(catalogs.resolve(action.tables.get(0)), onNamed);
    }
    TableChoice chosen = choice();
    chosen.tables().stream()
        .filter(name -> chosen.isNamed(name) && catalogs.kindOf(name) == Catalogs.TableKind.MISSING)
        .forEach(catalogs::load); // A slip in a name refuses the whole call.
    Map<String, CalveException> failures = new ConcurrentSkipListMap<>(chosen.unlisted());
    failures.forEach(log::failed);
    Map<TableName, List<R>> done = new ConcurrentHashMap<>();
    Progress.tables(chosen.tables().size());
    Threads threads = Threads.of(catalogs.spark());
    Map<Integer, List<TableName>> rounds = new TreeMap<>();
    threads
        .atMost(SIDE_BY_SIDE)
        .map(chosen.tables(), name -> Map.entry(round.applyAsInt(name), name))
        .forEach(
            each ->
                rounds
                    .computeIfAbsent(each.getKey(), number -> new ArrayList<>())
                    .add(each.getValue()));
    for (List<TableName> names : rounds.values()) {
      threads
          .atMost(sideBySide)
          .forEach(
              names,
              name -> {
                try {
                  done.put(name, logged(name, chosen.isNamed(name) ? onNamed : onListed));
                } catch (CalveException e) {
                  Failures.rethrowIfCancelled(e);
                  failures.put(name.toString(), e);
                }
                Progress.tableDone();
              });
    }
    List<R> results =
        chosen.tables().stream()
            .flatMap(name -> done.getOrDefault(name, List.of()).stream())
            .toList();
    if (!failures.isEmpty()) {
      throw failure(
          failures, results, done.values().stream().filter(each -> !each.isEmpty()).count());
    }
    return results;
  }

  /**
   * Refuses a source and a destination that cannot go together. It comes before {@link #choice}.
   */
  public void checkPair(String table, @Nullable String location) {
    String source = action.tables.get(0);
    String fault = "";
    if (Catalogs.isWildcard(source) != Catalogs.isWildcard(table)
        || Catalogs.isTree(source) != Catalogs.isTree(table)) {
      fault = "Name two tables, or ns.* twice, or ns.** twice";
    } else if (location != null && location.isBlank()) {
      fault = "The location cannot be empty. Name a folder, or leave it out";
    } else if (Catalogs.isWildcard(source)) {
      destination = catalogs.resolveWildcard(table);
      catalogs.iceberg(destination.catalog());
      fault =
          catalogs.resolveWildcard(source).equals(destination)
              ? "That is the source's own namespace. Name another"
              : "";
    } else if (action.isOnMany()) {
      fault = "exclude needs ns.* or ns.**";
    }
    if (!fault.isEmpty()) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "Cannot %s %s with table => '%s'. %s.", verb, source, table, fault);
    }
  }

  /** Where a namespace of the source has its namesake, after {@link #checkPair}. */
  public NamespaceName namesakeOf(NamespaceName source) {
    NamespaceName to = Objects.requireNonNull(destination);
    return new NamespaceName(to.catalog(), ListUtils.union(to.levels(), below(source)));
  }

  /**
   * Runs on a source and a destination, or on each table of a pattern and its namesake. Views are
   * passed over. The namespaces of a tree are created.
   *
   * @param location the destination's folder; for a pattern, the one in which each gets its own
   * @param notIceberg the work for a listed table of another kind
   * @param withoutNamespace for a dry run, the result of a table whose namespace it would create
   */
  public List<R> onPairs(
      String table,
      @Nullable String location,
      Function<Pair, R> work,
      Function<Pair, R> notIceberg,
      @Nullable Function<Pair, R> withoutNamespace) {
    checkPair(table, location);
    if (destination == null) {
      TableName to = catalogs.resolve(table);
      changed = name -> to;
      return onName(from -> work.apply(new Pair(from, to, location)));
    }
    changed = name -> namesakeOf(name.namespace()).table(name.name());
    Set<NamespaceName> missing = new HashSet<>();
    if (Catalogs.isTree(table)) {
      List<NamespaceName> tree = choice().namespaces().stream().map(this::namesakeOf).toList();
      if (withoutNamespace == null) {
        tree.forEach(catalogs::create);
      } else {
        tree.stream().filter(each -> !catalogs.exists(each)).forEach(missing::add);
      }
    }
    Function<TableName, List<R>> each =
        name -> {
          Function<Pair, R> chosen =
              switch (catalogs.kindOf(name)) {
                case ICEBERG ->
                    missing.contains(namesakeOf(name.namespace())) ? withoutNamespace : work;
                case OTHER -> notIceberg;
                case VIEW, METADATA_TABLE, MISSING -> null;
              };
          return chosen == null ? List.of() : List.of(chosen.apply(namesakes(name, location)));
        };
    return onNames(each, each);
  }

  List<String> notes() {
    return notes;
  }

  private List<R> logged(TableName name, Function<TableName, List<R>> work) {
    String what = verb + " " + name;
    Progress.phase(what);
    return log.around(changed.apply(name), () -> Failures.coded(what, () -> work.apply(name)));
  }

  private CalveException failure(Map<String, CalveException> failures, List<R> results, long done) {
    CalveException all =
        ErrorCode.TABLES_FAILED.exception(
            "Cannot %s %d of the tables in %s; the other %d are done. Mend these and call again:%s",
            verb,
            failures.size(),
            String.join(", ", action.tables),
            done,
            failures.entrySet().stream()
                .map(failure -> "\n- " + failure.getKey() + ": " + failure.getValue().getMessage())
                .collect(Collectors.joining()));
    failures.values().forEach(all::addSuppressed);
    return all.withResults(procedure.name(), Results.notedOnFirst(results, notes));
  }

  private List<String> below(NamespaceName source) {
    int depth = catalogs.resolveWildcard(action.tables.get(0)).levels().size();
    return source.levels().subList(depth, source.levels().size());
  }

  private Pair namesakes(TableName source, @Nullable String location) {
    List<String> path = ListUtils.union(below(source.namespace()), List.of(source.name()));
    if (location != null && path.stream().anyMatch(TableName::leavesFolder)) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "Cannot %s %s: it has a name that is no folder's. Name it in a call of its own.",
          verb, source);
    }
    return new Pair(
        source,
        changed.apply(source),
        location == null ? null : Location.join(location, String.join("/", path)));
  }
}
