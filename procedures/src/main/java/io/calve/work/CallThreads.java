package io.calve.work;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * The threads of one call. They are new each time, and so inherit the caller's Hadoop user, class
 * loader and Spark job group, which the threads of a shared pool would keep from an earlier caller.
 */
final class CallThreads {
  private final @Nullable Executor executor;
  private final @Nullable TaskContext task = TaskContext.get();
  private final Thread caller = Thread.currentThread();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

  private final Semaphore finished = new Semaphore(0);
  private final AtomicInteger started = new AtomicInteger();

  CallThreads(@Nullable Executor executor) {
    this.executor = executor;
  }

  /** False once a worker has failed, the caller was interrupted or its Spark task was killed. */
  boolean mayGoOn() {
    if (caller.isInterrupted() || (task != null && task.isInterrupted())) {
      cancel();
    }
    return failure.get() == null;
  }

  /** Runs {@code size} copies of the worker, waits for them all, and throws the first failure. */
  void run(int size, Runnable worker) {
    if (size == 1 && executor == null) {
      work(worker);
    } else {
      start(size, worker);
    }
    await();
    Throwable first = failure.get();
    if (first != null) {
      ExceptionUtils.rethrow(first);
    }
  }

  /** Starts one more, for which {@link #run} waits too. Only a running worker may ask. */
  void add(Runnable worker) {
    start(1, worker);
  }

  private void start(int size, Runnable worker) {
    for (int count = 0; count < size; count++) {
      int others = started.getAndIncrement();
      try {
        (executor == null ? (Executor) CallThreads::onNewThread : executor)
            .execute(
                () -> {
                  work(worker);
                  finished.release();
                });
      } catch (RuntimeException | OutOfMemoryError e) {
        // Those that did start share all the items between them.
        if (others == 0) {
          throw e;
        }
        finished.release();
        return;
      }
    }
  }

  private void work(Runnable worker) {
    try {
      worker.run();
    } catch (Throwable e) {
      failure.compareAndSet(null, e);
    }
  }

  private void await() {
    boolean interrupted = false;
    int ended = 0;
    while (ended < started.get()) {
      int waitingFor = started.get() - ended;
      try {
        finished.acquire(waitingFor);
        ended += waitingFor;
      } catch (InterruptedException e) {
        cancel();
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void cancel() {
    failure.compareAndSet(null, cancelled());
  }

  static CalveException cancelled() {
    return ErrorCode.CANCELLED.exception("The call was cancelled. It is safe to call again.");
  }

  static void onNewThread(Runnable work) {
    Thread thread = new Thread(work, "calve-worker");
    thread.setDaemon(true);
    thread.start();
  }
}
