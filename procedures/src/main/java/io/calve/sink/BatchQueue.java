package io.calve.sink;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.register.RegisterFiles.Result;
import io.calve.sink.BatchCommit.BatchOutcome;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The bounded queue, and the one thread that empties it. The thread lives only while there is work
 * and is no daemon: a program that forgets to close neither hangs nor loses what it handed over.
 */
final class BatchQueue {
  private record Waiting(String path, CompletableFuture<Result> future) {}

  private final String table;
  private final int capacity;
  private final BatchCommit batches;
  private final Consumer<? super CalveException> handler;
  private final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();

  // All guarded by this.
  private List<Waiting> queue = new ArrayList<>();
  private @Nullable Thread thread;
  private long accepted;
  private long settled;
  private boolean closed;

  BatchQueue(
      String table, int capacity, BatchCommit batches, Consumer<? super CalveException> handler) {
    this.table = table;
    this.capacity = capacity;
    this.batches = batches;
    this.handler = handler;
  }

  List<CompletableFuture<Result>> accept(List<String> paths) {
    List<Waiting> all =
        paths.stream().map(path -> new Waiting(path, new CompletableFuture<>())).toList();
    for (int from = 0; from < all.size(); ) {
      int count = Math.min(capacity, all.size() - from);
      enqueue(all.subList(from, from + count));
      from += count;
    }
    return all.stream().map(Waiting::future).toList();
  }

  synchronized void flush() {
    if (isWriter()) {
      throw ErrorCode.SINK_DEADLOCK.exception(
          "Cannot flush the sink of %s from its handler or a future's callback, which it waits"
              + " for. Flush from another thread.",
          table);
    }
    long due = accepted;
    while (settled < due) {
      await();
    }
  }

  synchronized void close() {
    closed = true;
    notifyAll();
    boolean interrupted = false;
    while (thread != null && !isWriter()) {
      try {
        wait();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized void enqueue(List<Waiting> files) {
    // A handler that hands a file over again cannot wait for room, which only its thread makes.
    while (!closed && files.size() > capacity - queue.size() && !isWriter()) {
      await();
    }
    if (closed) {
      throw ErrorCode.SINK_CLOSED.exception(
          "Cannot take %s: the sink of %s is closed. Hand the file to a new sink.",
          files.get(0).path(), table);
    }
    if (thread == null) {
      // It inherits no thread-locals, so the job group of whoever came first cannot cancel it.
      Thread writer = new Thread(null, this::work, "calve-sink " + table, 0, false);
      writer.setDaemon(false);
      writer.setContextClassLoader(loader);
      writer.start();
      thread = writer;
    }
    queue.addAll(files);
    accepted += files.size();
  }

  private void work() {
    for (List<Waiting> batch = next(0); !batch.isEmpty(); batch = next(batch.size())) {
      settle(batch);
    }
  }

  /** Counts the last batch as settled and takes the next. An empty one ends the thread. */
  private synchronized List<Waiting> next(int done) {
    settled += done;
    List<Waiting> batch = queue;
    queue = new ArrayList<>();
    if (batch.isEmpty()) {
      thread = null;
    }
    notifyAll();
    return batch;
  }

  private void settle(List<Waiting> batch) {
    Set<String> paths = new LinkedHashSet<>();
    batch.forEach(file -> paths.add(file.path()));
    BatchOutcome outcome = new BatchOutcome();
    try {
      // A callback may have left the flag set, which would cancel every later batch.
      Thread.interrupted();
      batches.register(paths, outcome);
    } catch (Throwable failure) { // Even an Error must reach the futures, or they wait for ever.
      outcome.fail(outcome.open(paths), Failures.coded("register files into " + table, failure));
    }
    outcome.errors().forEach(this::report);
    batch.forEach(file -> outcome.complete(file.path(), file.future()));
  }

  private void report(CalveException error) {
    try {
      handler.accept(error);
    } catch (Throwable failure) {
      LoggerFactory.getLogger(IcebergSink.class)
          .error("The handler threw {} on {}", Failures.describe(failure), error.getMessage());
    }
  }

  private boolean isWriter() {
    return Thread.currentThread() == thread;
  }

  private void await() {
    try {
      wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorCode.CANCELLED.exception(
          "The wait for the sink of %s was interrupted. It is safe to call again.", table);
    }
  }
}
