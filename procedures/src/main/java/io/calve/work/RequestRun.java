package io.calve.work;

import io.calve.error.CalveException;
import io.calve.error.CloudErrors;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@link Threads#requests}: its items, its window, and the threads that it has grown.
 */
final class RequestRun<T, R> {
  private static final int MOST_ATTEMPTS = 8;
  private static final long FIRST_PAUSE_MILLIS = 25;

  private final List<T> items;
  private final Function<? super T, ? extends R> request;
  private final BiFunction<? super T, RuntimeException, ? extends R> onFailure;
  private final RequestWindow window;
  private final CallThreads crew;
  private final AtomicReferenceArray<R> results;
  private final AtomicInteger next = new AtomicInteger();
  private final AtomicInteger workers;
  private final Lock giving = new ReentrantLock();
  private @Nullable Consumer<? super R> inOrder;
  private int given;

  RequestRun(
      List<T> items,
      Function<? super T, ? extends R> request,
      BiFunction<? super T, RuntimeException, ? extends R> onFailure,
      RequestWindow window,
      CallThreads crew) {
    this.items = items;
    this.request = request;
    this.onFailure = onFailure;
    this.window = window;
    this.crew = crew;
    this.results = new AtomicReferenceArray<>(items.size());
    this.workers = new AtomicInteger(Math.min(window.size(), items.size()));
  }

  /**
   * Has the workers hand on each result, which must not be null, once the earlier ones are there.
   */
  void runInto(Consumer<? super R> consumer) {
    inOrder = consumer;
    crew.run(workers.get(), this::work);
    giveResults();
  }

  private void giveResults() {
    // What a worker cannot give now, the next one or the caller will.
    if (inOrder != null && giving.tryLock()) {
      try {
        while (given < items.size() && results.get(given) != null) {
          inOrder.accept(results.getAndSet(given++, null));
        }
      } finally {
        giving.unlock();
      }
    }
  }

  List<R> run() {
    crew.run(workers.get(), this::work);
    return IntStream.range(0, items.size()).mapToObj(results::get).collect(Collectors.toList());
  }

  private void work() {
    int index;
    while (crew.mayGoOn() && (index = next.getAndIncrement()) < items.size()) {
      results.set(index, send(items.get(index)));
      // Each thread adds a few, so that none spends long on starting others.
      for (int added = 0; added < 2 && next.get() < items.size(); added++) {
        int running = workers.get();
        if (running < window.size() && workers.compareAndSet(running, running + 1)) {
          crew.add(this::work);
        }
      }
      giveResults();
    }
  }

  private R send(T item) {
    for (int attempt = 1; ; attempt++) {
      long round = window.enter();
      long start = System.nanoTime();
      RuntimeException failure = null;
      try {
        return request.apply(item);
      } catch (RuntimeException e) {
        failure = e;
      } finally {
        window.leave(
            round, System.nanoTime() - start, failure != null && CloudErrors.isThrottling(failure));
      }
      // A coded error has had its own retries.
      boolean again = CloudErrors.isThrottling(failure) && !(failure instanceof CalveException);
      if (!again || attempt == MOST_ATTEMPTS || !crew.mayGoOn()) {
        return onFailure.apply(item, failure);
      }
      long longest = FIRST_PAUSE_MILLIS << attempt;
      LockSupport.parkNanos(
          TimeUnit.MILLISECONDS.toNanos(
              ThreadLocalRandom.current().nextLong(longest / 2, longest)));
    }
  }
}
