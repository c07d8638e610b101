package io.calve.call;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import io.calve.reachability.RunReport;
import io.calve.reachability.TableFile;
import io.calve.text.Keywords;
import io.calve.work.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.hadoop.fs.FSError;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Records one call in the tables that {@code spark.calve.log} names: a row for each of its tables,
 * and one for each file that it deleted or rejected. Once it is open, it never fails the call.
 */
final class RunLog {
  static final String SETTING = "spark.calve.log";

  private static final Duration BETWEEN_COMMITS = Duration.ofMinutes(5);
  private static final Schema RUNS =
      schema(
          "run_id string, started_at timestamp, finished_at timestamp, user string, application_id string,"
              + " procedure string, table string, arguments string, dry_run boolean, outcome string, error_code string,"
              + " result string, notes array<string>");
  private static final Schema FILES =
      schema("run_id string, path string, kind string, size bigint, action string, reason string");

  private final Catalogs catalogs;
  private final Procedure procedure;
  private final Map<String, Object> arguments;
  private final LoggedValues values;
  private final Instant opened = Instant.now();
  private final Set<CalveException> recorded = new HashSet<>();
  private @Nullable LogTable runs;
  private @Nullable LogTable files;
  private @Nullable RuntimeException lost;
  private Instant committed = opened;

  private RunLog(Catalogs catalogs, Procedure procedure, Map<String, Object> arguments) {
    this.catalogs = catalogs;
    this.procedure = procedure;
    this.arguments = arguments;
    this.values = new LoggedValues(procedure);
  }

  /** It records nothing without the setting, or for a procedure that changes no table. */
  static RunLog open(Catalogs catalogs, Procedure procedure, Map<String, Object> arguments) {
    RunLog log = new RunLog(catalogs, procedure, arguments);
    String setting = catalogs.spark().conf().get(SETTING, "").strip();
    if (procedure.changesTables() && !setting.isEmpty()) {
      try {
        // The setting means one table, whichever catalog the call names.
        Catalogs session = Catalogs.of(catalogs.spark(), null);
        TableName name = session.resolve(setting);
        log.runs = new LogTable(session, name, RUNS);
        log.files = new LogTable(session, name.namespace().table(name.name() + "_files"), FILES);
      } catch (Exception e) { // Spark throws its checked exceptions undeclared.
        Failures.rethrowIfCancelled(e);
        throw ErrorCode.LOG_UNREACHABLE.exception(
            e,
            "Cannot run %s: its log, %s, cannot be used (%s). Nothing was changed. Mend that, or unset %s.",
            procedure.name(),
            setting,
            Failures.describe(e),
            SETTING);
      }
    }
    return log;
  }

  /** Runs the work on one table, which fails only with a coded error. */
  <R> List<R> around(TableName table, Supplier<List<R>> work) {
    if (runs == null) {
      return work.get();
    }
    Entry entry = new Entry(table.toString(), Instant.now());
    try {
      List<R> results = RunReport.during(entry, work);
      entry.end(procedure.rows(results), null);
      return results;
    } catch (CalveException e) {
      entry.end(List.of(), e);
      throw e;
    }
  }

  void failed(String table, CalveException failure) {
    new Entry(table, opened).end(List.of(), failure);
  }

  /** Ends a call that has failed, and records that unless its tables' rows tell it. */
  Optional<String> endWith(CalveException failure) {
    if (runs != null && !recorded.contains(failure) && !ErrorCode.TABLES_FAILED.isCodeOf(failure)) {
      String table = String.valueOf(arguments.getOrDefault("table", arguments.get("source_table")));
      try {
        table = catalogs.resolve(table).toString();
      } catch (CalveException notOneTable) {
        // It stays as it was typed.
      }
      failed(table, failure);
    }
    return end();
  }

  /** Commits the rows. Gives a note if some are lost. */
  Optional<String> end() {
    if (runs != null) {
      Threads.undisturbed(this::commit);
    }
    return Optional.ofNullable(lost)
        .map(e -> "The log lacks some or all of this call: " + Failures.describe(e));
  }

  private synchronized void commit() {
    write(files, LogTable::commit);
    write(runs, LogTable::commit);
    committed = Instant.now();
  }

  private synchronized void write(@Nullable LogTable table, Consumer<LogTable> step) {
    try {
      Optional.ofNullable(table).ifPresent(step);
    } catch (RuntimeException | FSError e) {
      lost = Failures.coded("write the log", e);
    }
  }

  private boolean isDryRun() {
    return String.valueOf(arguments.get("dry_run")).strip().equalsIgnoreCase("true");
  }

  private static Schema schema(String ddl) {
    return SparkSchemaUtil.convert(StructType.fromDDL(ddl.replaceAll("(^|, )(\\w+) ", "$1`$2` ")));
  }

  /**
   * The work on one table. An erasure's reaches other tables too, each of which gets its own row.
   */
  private final class Entry implements RunReport.Listener {
    private final String table;
    private final Instant started;
    private final Map<String, String> ids = new ConcurrentHashMap<>();
    private volatile Map<String, String> policy = Map.of();
    private volatile boolean ended;

    Entry(String table, Instant started) {
      this.table = table;
      this.started = started;
    }

    @Override
    public void files(
        @Nullable String of, RunReport.Action action, String reason, List<TableFile> some) {
      if (ended || isDryRun() || some.isEmpty()) {
        return;
      }
      String id = idOf(of == null ? table : of);
      String why = Secrets.redact(reason);
      write(
          files,
          log ->
              some.forEach(
                  file ->
                      log.add(
                          id,
                          values.text(file.path()),
                          Keywords.normalize(file.kind().name()),
                          file.size() < 0 ? null : file.size(),
                          Keywords.normalize(action.name()),
                          why)));
    }

    @Override
    public void policy(Map<String, String> applied) {
      policy = applied;
    }

    void end(List<Row> results, @Nullable CalveException failure) {
      ended = true;
      Map<String, @Nullable Row> rows = new LinkedHashMap<>();
      results.forEach(row -> rows.put(results.size() == 1 ? table : row.getString(0), row));
      ids.keySet().forEach(each -> rows.putIfAbsent(each, null));
      synchronized (RunLog.this) {
        if (failure != null) {
          recorded.add(failure);
          rows.putIfAbsent(table, null);
        }
        rows.forEach((name, row) -> write(runs, log -> add(log, name, row, failure)));
        if (Instant.now().isAfter(committed.plus(BETWEEN_COMMITS))) {
          commit();
        }
      }
    }

    private void add(
        LogTable log, String name, @Nullable Row result, @Nullable CalveException failure) {
      log.add(
          idOf(name),
          DateTimeUtil.microsFromInstant(started),
          DateTimeUtil.microsFromInstant(Instant.now()),
          catalogs.spark().sparkContext().sparkUser(),
          catalogs.spark().sparkContext().applicationId(),
          procedure.name(),
          Secrets.redact(name),
          values.arguments(arguments),
          isDryRun(),
          failure == null ? "done" : "failed",
          failure == null ? null : failure.code(),
          values.result(result, policy),
          result == null ? List.of() : values.notes(result));
    }

    private String idOf(String name) {
      return ids.computeIfAbsent(name, key -> UUID.randomUUID().toString());
    }
  }
}
