package io.calve.work;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Runs a function over items on a bounded number of threads, on the driver or inside a task.
 *
 * <p>Every method returns only once no thread is working any more, also on failure, so the caller
 * can clean up. The first failure stops new items and is thrown. Calls may nest.
 */
public final class Threads implements Serializable {
  /** The setting for the most storage requests in flight, per driver or task. */
  public static final String SETTING = "spark.calve.threads";

  /** Latency sets the size of the pool, not the number of cores. */
  public static final Threads DEFAULT = new Threads(64, 256, null, null);

  /** The requests in flight with which the last run on each store has ended. */
  private static final Map<String, Integer> LAST_WINDOWS = new ConcurrentHashMap<>();

  private final int width;
  private final int ceiling;
  private final @Nullable String store;
  private final transient @Nullable Executor executor;

  private Threads(int width, int ceiling, @Nullable String store, @Nullable Executor executor) {
    this.width = width;
    this.ceiling = ceiling;
    this.store = store;
    this.executor = executor;
  }

  public static Threads of(SparkSession spark) {
    if (spark.conf().get(SETTING, null) == null) {
      return DEFAULT;
    }
    int width = (int) Math.min(4096, Settings.number(spark, SETTING, 1, DEFAULT.width));
    return new Threads(width, width, null, null);
  }

  public int width() {
    return width;
  }

  /** Fewer threads, for work that is bound by processors or memory. */
  public Threads atMost(int limit) {
    return new Threads(
        Math.max(1, Math.min(width, limit)), Math.max(1, Math.min(ceiling, limit)), null, executor);
  }

  /**
   * For a local disk, where more threads only take turns. If it proves slow, as a network mount
   * does, {@link #requests} still adds more.
   */
  public Threads forProcessors() {
    int few = 2 * Runtime.getRuntime().availableProcessors();
    return new Threads(Math.min(width, few), ceiling, null, executor);
  }

  /** Lets {@link #requests} go on from where the last run on a store has ended. */
  public Threads forStore(String name) {
    return ceiling > width ? new Threads(width, ceiling, name, executor) : this;
  }

  /** The same on a caller's executor, which is left running. Calls on it must not nest. */
  public Threads on(@Nullable Executor callers) {
    return new Threads(width, callers == null ? ceiling : width, null, callers);
  }

  /** The results, in the order of the items. */
  public <T, R> List<R> map(Collection<T> items, Function<? super T, ? extends R> function) {
    List<T> indexed = new ArrayList<>(items);
    AtomicReferenceArray<R> slots = new AtomicReferenceArray<>(indexed.size());
    AtomicInteger next = new AtomicInteger();
    CallThreads crew = new CallThreads(executor);
    crew.run(
        Math.min(width, indexed.size()),
        () -> {
          int index;
          while (crew.mayGoOn() && (index = next.getAndIncrement()) < indexed.size()) {
            slots.set(index, function.apply(indexed.get(index)));
          }
        });
    return IntStream.range(0, indexed.size()).mapToObj(slots::get).collect(Collectors.toList());
  }

  /** The same, joined into one list. */
  public <T, R> List<R> flatMap(
      Collection<T> items, Function<T, ? extends Collection<R>> function) {
    return map(items, function).stream().<R>flatMap(Collection::stream).toList();
  }

  /** The same, without the empty results. */
  public <T, R> List<R> mapPresent(Collection<T> items, Function<T, Optional<R>> function) {
    return map(items, function).stream().flatMap(Optional::stream).toList();
  }

  public <T> List<T> filter(Collection<T> items, Predicate<T> test) {
    return mapPresent(items, item -> Optional.of(item).filter(test));
  }

  /**
   * Like {@link #map}, for items that each make a request or two and may safely be repeated. The
   * number in flight follows the store, as {@link RequestWindow} says, and an item that the store
   * throttles is sent again after a pause.
   *
   * @param onFailure gives the result of an item that has failed for good, or throws
   */
  public <T, R> List<R> requests(
      Collection<T> items,
      Function<? super T, ? extends R> request,
      BiFunction<? super T, RuntimeException, ? extends R> onFailure) {
    RequestWindow window = newWindow();
    List<R> results = run(items, request, onFailure, window).run();
    remember(window);
    return results;
  }

  /** The same, where the first item that fails for good fails the call. */
  public <T, R> List<R> requests(Collection<T> items, Function<? super T, ? extends R> request) {
    return requests(items, request, Threads::fail);
  }

  /**
   * The same, and gives the results to a consumer while later requests are in flight. It gets them
   * in order and one at a time, but on any thread.
   */
  public <T, R> void requestsInto(
      Collection<T> items, Function<? super T, ? extends R> request, Consumer<R> consumer) {
    RequestWindow window = newWindow();
    this.<T, R>run(items, request, Threads::fail, window).runInto(consumer);
    remember(window);
  }

  /** Visits the roots, then the items that those gave, and so on until there are none. */
  public <T> void descend(Collection<T> roots, Function<T, ? extends Collection<T>> visit) {
    Collection<T> level = roots;
    while (!level.isEmpty()) {
      level = flatMap(level, visit);
    }
  }

  public <T> void forEach(Collection<T> items, Consumer<? super T> action) {
    map(
        items,
        item -> {
          action.accept(item);
          return Boolean.TRUE;
        });
  }

  /**
   * Does two things at once, and gives the result of the first. With a width of one they come in
   * turn. If both fail, the first one's failure is thrown.
   *
   * @param first cannot be cancelled, so it should be the shorter
   */
  public <T> T alongside(Supplier<T> first, Runnable second) {
    if (width == 1) {
      T result = first.get();
      second.run();
      return result;
    }
    CompletableFuture<T> result = CompletableFuture.supplyAsync(first, CallThreads::onNewThread);
    try {
      second.run();
    } catch (Throwable failure) {
      await(result);
      throw failure;
    }
    return await(result);
  }

  /** Like {@link #alongside}, with no result. */
  public void both(Runnable first, Runnable second) {
    alongside(
        () -> {
          first.run();
          return Boolean.TRUE;
        },
        second);
  }

  /**
   * Runs a clean-up to its end, even for a caller that was interrupted or a task that was killed.
   */
  public static void undisturbed(Runnable cleanUp) {
    await(CompletableFuture.runAsync(cleanUp, CallThreads::onNewThread));
  }

  /** Stops a long loop on the caller's thread once that thread was interrupted. */
  public static void checkCancelled() {
    if (Thread.currentThread().isInterrupted()) {
      throw CallThreads.cancelled();
    }
  }

  private <T, R> RequestRun<T, R> run(
      Collection<T> items,
      Function<? super T, ? extends R> request,
      BiFunction<? super T, RuntimeException, ? extends R> onFailure,
      RequestWindow window) {
    return new RequestRun<>(
        new ArrayList<>(items), request, onFailure, window, new CallThreads(executor));
  }

  private RequestWindow newWindow() {
    int first = store == null ? width : LAST_WINDOWS.getOrDefault(store, width);
    return new RequestWindow(width, ceiling).startingAt(first);
  }

  private void remember(RequestWindow window) {
    if (store != null) {
      // Short runs take too few samples to open a narrow window again.
      LAST_WINDOWS.put(store, Math.max(width, window.size()));
    }
  }

  private static <R> R fail(Object item, RuntimeException failure) {
    throw failure;
  }

  private static <T> T await(CompletableFuture<T> work) {
    try {
      return work.join();
    } catch (CompletionException e) {
      ExceptionUtils.rethrow(e.getCause());
      throw e;
    }
  }
}
