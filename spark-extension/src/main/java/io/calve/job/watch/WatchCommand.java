package io.calve.job.watch;

import io.calve.catalog.Catalogs;
import io.calve.error.ErrorCode;
import io.calve.job.Command;
import io.calve.job.Flags;
import io.calve.job.ResultPrinter;
import io.calve.job.SinkSettings;
import io.calve.job.Terminal;
import io.calve.job.watch.Watcher.StopRequest;
import io.calve.sink.IcebergSink;
import io.calve.text.Durations;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/** {@code watch}: feeds the sink of a YAML file from a landing folder. */
public final class WatchCommand implements Command {
  private static final String CONFIG = "--config";
  private static final String SOURCE = "--source";
  private static final String INTERVAL = "--interval";
  private static final String ONCE = "--once";
  private static final String SETTLE = "--settle";
  private static final String MOVE_TO = "--move-to";
  private static final String DELETE = "--delete";

  @Override
  public String name() {
    return "watch";
  }

  @Override
  public String description() {
    return "Registers the files that arrive in a folder, until SIGTERM.";
  }

  @Override
  public void declare(CommandSpec spec) {
    spec.addOption(Flags.single(CONFIG, "FILE", "The sink, as YAML. Required.").build());
    spec.addOption(Flags.single(SOURCE, "FOLDER", "The landing folder. Required.").build());
    spec.addOption(
        Flags.single(INTERVAL, "DURATION", "The pause between scans. Default: 1m.").build());
    spec.addOption(Flags.toggle(ONCE, "Register what is there now, and exit.").build());
    spec.addOption(
        Flags.single(
                SETTLE,
                "DURATION",
                "How long a file must lie unchanged. Default: 2s for Parquet and ORC, 30s for"
                    + " others, none on object stores.")
            .build());
    spec.addOption(
        Flags.single(
                MOVE_TO, "FOLDER", "Move each file here after its commit. Needs copyFiles: true.")
            .build());
    spec.addOption(
        Flags.toggle(DELETE, "Delete each file after its commit. Needs copyFiles: true.").build());
  }

  @Override
  public Task prepare(Flags flags) {
    if (flags.has(ONCE) && flags.has(INTERVAL)) {
      throw ErrorCode.DUPLICATE_ARGUMENT.exception(
          "%s and %s are both given. Pass one.", ONCE, INTERVAL);
    }
    if (flags.has(MOVE_TO) && flags.has(DELETE)) {
      throw ErrorCode.DUPLICATE_ARGUMENT.exception(
          "%s and %s are both given. Pass one.", MOVE_TO, DELETE);
    } else if (flags.has(MOVE_TO)) {
      LoadedFileRemoval.requireApart(required(flags, SOURCE), required(flags, MOVE_TO));
    }
    Duration interval = Durations.parse(INTERVAL, flags.value(INTERVAL).orElse("1m"));
    if (interval.toMillis() == 0) {
      throw ErrorCode.INVALID_ARGUMENT.exception("%s cannot be zero. Pass 1s or more.", INTERVAL);
    }
    Duration settle = flags.value(SETTLE).map(text -> Durations.parse(SETTLE, text)).orElse(null);
    return new Watch(
        Path.of(required(flags, CONFIG)), required(flags, SOURCE), interval, settle, flags);
  }

  private static String required(Flags flags, String flag) {
    return flags
        .value(flag)
        .filter(text -> !text.isBlank())
        .orElseThrow(
            () -> ErrorCode.MISSING_ARGUMENT.exception("watch needs %s. See watch --help.", flag));
  }

  private record Watch(
      Path file, String source, Duration interval, @Nullable Duration settle, Flags flags)
      implements Task {
    @Override
    public int run(Supplier<SparkSession> session, Terminal terminal) {
      SinkSettings config = new SinkSettings(file);
      boolean removes = flags.has(MOVE_TO) || flags.has(DELETE);
      if (removes && !config.copiesFiles()) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "%s would take away files that the table reads. Add copyFiles: true to %s.",
            flags.has(DELETE) ? DELETE : MOVE_TO, file);
      }
      try (StopRequest stop = new StopRequest()) {
        SparkSession spark = session.get();
        // The watcher takes errors from the futures, as an unfinished file is none.
        try (IcebergSink sink = config.open(spark, error -> {})) {
          Catalogs catalogs = Catalogs.of(spark, null);
          LoadedFileRemoval removal =
              removes
                  ? new LoadedFileRemoval(catalogs, sink.table(), flags.value(MOVE_TO).orElse(null))
                  : null;
          Watcher watcher =
              new Watcher(
                  catalogs,
                  sink,
                  source,
                  removal,
                  new SettlingFiles(settle),
                  config.readsText(),
                  stop,
                  terminal);
          watcher.folder().require();
          terminal.tell("Watching " + source + " for " + sink.table() + ".");
          return flags.has(ONCE) ? once(watcher) : repeatedly(watcher, config.stopsAtError());
        }
      }
    }

    private int once(Watcher watcher) {
      watcher.letSettle();
      return scan(watcher, true) ? OK : FAILED;
    }

    private int repeatedly(Watcher watcher, boolean stopsAtError) {
      do {
        if (!scan(watcher, false) && stopsAtError) {
          return FAILED;
        }
      } while (!watcher.stop().await(interval));
      watcher.terminal().tell("Stopped.");
      return OK;
    }

    /** Tells whether all went well. */
    private boolean scan(Watcher watcher, boolean printsAlways) {
      ScanResult scan = watcher.scan();
      if (printsAlways || scan.hasNews()) {
        ResultPrinter.of(watcher.catalogs().spark(), flags, watcher.terminal())
            .report(ScanResult.COLUMNS, List.of(scan.row(watcher.sightings().openCount())));
      }
      scan.errors().forEach(error -> watcher.terminal().tell(error, flags.has(Flags.VERBOSE)));
      return scan.errors().isEmpty();
    }
  }
}
