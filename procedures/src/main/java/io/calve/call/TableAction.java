package io.calve.call;

import io.calve.catalog.Catalogs;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.commons.collections4.ListUtils;

/**
 * What the Java actions share: their catalogs, their arguments as the log has them, and a runner.
 */
public abstract class TableAction<A extends TableAction<A>> {
  protected final Catalogs catalogs;
  final List<String> tables = new ArrayList<>();
  final List<String> excluded = new ArrayList<>();
  final String subject;
  private final Map<String, Object> arguments = new LinkedHashMap<>();

  /**
   * @param subject the argument that names the tables
   */
  protected TableAction(Catalogs catalogs, String subject, String table) {
    this.catalogs = catalogs;
    this.subject = subject;
    tables.add(Objects.requireNonNull(table, subject));
    arguments.put(subject, table);
  }

  /** Notes an argument for the log. */
  @SuppressWarnings("unchecked")
  protected final A with(String argument, Object value) {
    arguments.put(argument, value);
    return (A) this;
  }

  /** Whether the call may have any number of tables. */
  protected final boolean isOnMany() {
    return tables.size() > 1 || !excluded.isEmpty() || Catalogs.isWildcard(tables.get(0));
  }

  /** Refuses many tables where only one will do, and names the way out. */
  protected final void requireOneTable(String wayOut) {
    if (isOnMany()) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "%s stands for many tables, and this call takes one table. %s",
          String.join(", ", tables), wayOut);
    }
  }

  /**
   * Runs the call, which then fails only with a coded error, and logs it if it can change a table.
   *
   * @param verb completes "Cannot ... a table", such as "expire"
   */
  protected final <R> List<R> run(
      Procedure procedure, String verb, Function<TableRunner<R>, List<R>> call) {
    RunLog log = RunLog.open(catalogs, procedure, arguments);
    TableRunner<R> runner = new TableRunner<>(this, procedure, verb, log);
    List<R> results;
    try {
      results = Failures.coded(verb + " " + String.join(", ", tables), () -> call.apply(runner));
    } catch (CalveException e) {
      log.endWith(e).ifPresent(note -> e.addSuppressed(new IllegalStateException(note)));
      throw e;
    }
    return Results.notedOnFirst(
        results, ListUtils.union(runner.notes(), log.end().stream().toList()));
  }

  /** An action that takes {@code ns.*} and {@code ns.**}. */
  public abstract static class OnPatterns<A extends OnPatterns<A>> extends TableAction<A> {
    protected OnPatterns(Catalogs catalogs, String subject, String table) {
      super(catalogs, subject, table);
    }

    /** Leaves tables out, by their names or by patterns. Each must name something that exists. */
    public A exclude(List<String> names) {
      excluded.addAll(names);
      return with("exclude", List.copyOf(excluded));
    }
  }

  /** One that also takes several names and patterns. */
  public abstract static class OnLists<A extends OnLists<A>> extends OnPatterns<A> {
    protected OnLists(Catalogs catalogs, String subject, String table) {
      super(catalogs, subject, table);
    }

    /** Adds more names or patterns. A table counts once. */
    public A and(List<String> names) {
      tables.addAll(names);
      return with(subject, tables.size() == 1 ? tables.get(0) : List.copyOf(tables));
    }
  }
}
