package io.calve.job.watch;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.format.text.TextFormat;
import io.calve.job.Terminal;
import io.calve.job.watch.SettlingFiles.Sighting;
import io.calve.register.RegisterFiles.Result;
import io.calve.sink.IcebergSink;
import io.calve.text.Durations;
import io.calve.work.Jobs;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.TableMetadata;
import org.apache.spark.util.SignalUtils;
import org.jspecify.annotations.Nullable;

/**
 * Feeds a sink from a folder. It stores nothing: the table knows which files it has.
 *
 * @param removal null if files stay in the folder
 */
record Watcher(
    Catalogs catalogs,
    IcebergSink sink,
    String source,
    @Nullable LoadedFileRemoval removal,
    SettlingFiles sightings,
    boolean readsText,
    Watcher.StopRequest stop,
    Terminal terminal) {
  /** A stop waits for at most this many files. */
  private static final int AT_ONCE = 10_000;

  private static final Set<String> REJECTIONS =
      Set.of(ErrorCode.FILE_REJECTED.code(), ErrorCode.FILE_INCOMPLETE.code());

  LandingFolder folder() {
    return LandingFolder.open(catalogs, sink.table(), source);
  }

  /** Waits until the files that are in the folder now have had their time to settle. */
  void letSettle() {
    sightings.update(folder().list(), Instant.now());
    Duration wait = sightings.untilAllAreDue(Instant.now());
    if (!wait.isZero()) {
      terminal.tell("Waiting " + Durations.format(wait) + " for new files to settle ...");
      stop.await(wait.plusMillis(1));
    }
  }

  /** Lists the folder, and registers the files that have settled. Failures are in the result. */
  ScanResult scan() {
    ScanResult scan = new ScanResult();
    try {
      LandingFolder folder = folder();
      // Taken before the listing: a file is known to have been quiet only up to then.
      Instant start = Instant.now();
      sightings.update(folder.list(), Instant.now());
      for (List<Sighting> batch : Jobs.slices(sightings.due(start), AT_ONCE)) {
        if (!stop.isMade()) {
          handOver(batch, folder, scan);
          noteUnusedKeys(batch, folder, scan);
        }
      }
    } catch (Exception e) { // Scala code throws checked exceptions without declaring them.
      scan.fail(Failures.coded("scan " + source, e));
    }
    return scan;
  }

  private void handOver(List<Sighting> batch, LandingFolder folder, ScanResult scan) {
    List<CompletableFuture<Result>> futures =
        sink.addAll(batch.stream().map(each -> each.file().path()).toList());
    List<Sighting> accepted = new ArrayList<>();
    for (int i = 0; i < batch.size(); i++) {
      try {
        scan.add(futures.get(i).join());
        accepted.add(batch.get(i));
      } catch (CompletionException e) {
        CalveException error = Failures.coded("register files", e);
        if (REJECTIONS.contains(error.code())) {
          judge(batch.get(i), error, folder, scan);
        } else {
          scan.fail(error);
        }
      }
    }
    Set<String> again =
        removal == null || accepted.isEmpty()
            ? Set.of()
            : removal.remove(
                accepted.stream().map(Sighting::file).toList(), scan.snapshotIds(), folder, scan);
    accepted.stream().filter(each -> !again.contains(each.file().path())).forEach(Sighting::close);
  }

  /** The sink gets single paths, so only here is it known which folders were meant as columns. */
  private void noteUnusedKeys(List<Sighting> batch, LandingFolder folder, ScanResult scan) {
    List<String> keys =
        batch.stream().flatMap(each -> folder.folderKeys(each.file())).distinct().toList();
    if (keys.isEmpty()) {
      return;
    }
    catalogs
        .find(catalogs.resolve(sink.table()))
        .map(TableHandle::metadata)
        .ifPresent(
            table ->
                keys.stream()
                    .filter(key -> !hasField(table, key))
                    .forEach(
                        key ->
                            scan.note(
                                "The table has no column for the folders "
                                    + key
                                    + "=..., so their values are not in it. To keep them, give a new table partitionSpec: "
                                    + key
                                    + ".")));
  }

  private static boolean hasField(TableMetadata table, String name) {
    // Schema.caseInsensitiveFindField throws where any two columns differ only in letter case.
    return table.schema().idToName().values().stream().anyMatch(name::equalsIgnoreCase)
        || table.spec().fields().stream().anyMatch(field -> field.name().equalsIgnoreCase(name));
  }

  private void judge(
      Sighting sighting, CalveException error, LandingFolder folder, ScanResult scan) {
    LandingFolder.Kind kind;
    try {
      if (!folder.isUnchanged(sighting.file())) {
        return; // It was renamed or is growing. The next scan sees it afresh.
      }
      boolean incomplete = ErrorCode.FILE_INCOMPLETE.isCodeOf(error);
      kind = incomplete ? folder.kindOf(sighting.file(), readsText) : LandingFolder.Kind.BAD;
    } catch (RuntimeException unreadable) {
      scan.fail(error);
      return;
    }
    if (kind == LandingFolder.Kind.UNFINISHED && sighting.putOff(Instant.now())) {
      terminal.tell("Waiting for " + sighting.file().path() + ", which is not yet complete.");
      return;
    }
    sighting.close();
    if (kind == LandingFolder.Kind.NOT_DATA) {
      scan.ignore();
      TextFormat.suggestedBy(sighting.file().path())
          .ifPresent(
              format ->
                  scan.note(
                      "To load " + format + " files, add format: " + format + " to the sink."));
    } else {
      scan.reject(error);
    }
  }

  /**
   * Turns the first SIGTERM or SIGINT, or an interrupt, into a request to stop. A shutdown hook
   * would be too late: by then Iceberg's own hooks are closing the thread pools that a commit
   * needs.
   */
  static final class StopRequest implements AutoCloseable {
    private final CountDownLatch made = new CountDownLatch(1);

    StopRequest() {
      List.of("TERM", "INT").forEach(signal -> SignalUtils.register(signal, this::take));
    }

    /** Waits at most so long, and tells whether a stop was asked for. */
    boolean await(Duration longest) {
      try {
        return made.await(longest.toMillis(), TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        made.countDown();
        return true;
      }
    }

    boolean isMade() {
      return await(Duration.ZERO);
    }

    /** Spark cannot remove a handler, but from now on this one passes every signal on. */
    @Override
    public void close() {
      made.countDown();
    }

    /** False passes the signal on to the JVM, so a second one ends the process at once. */
    private Object take() {
      boolean isFirst = made.getCount() > 0;
      made.countDown();
      return isFirst;
    }
  }
}
