package io.calve.work;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Against a simulated store and clock, so that no result depends on the machine's speed. */
class RequestWindowTest {
  private static final long MILLIS = 1_000_000;
  private static final RuntimeException SLOW_DOWN =
      new UncheckedIOException(new IOException("503 SlowDown: Please reduce your request rate."));

  @Test
  void itWidensWhileLatencyHoldsAndNeverPastItsCap() {
    assertThat(sizes(new RequestWindow(64, 256), size -> 20 * MILLIS, 999))
        .startsWith(64, 128, 256)
        .endsWith(256);
    assertThat(sizes(new RequestWindow(8, 8), size -> 20 * MILLIS, 999)).containsOnly(8);
  }

  @Test
  void itStaysAsItIsOnALocalDisk() {
    assertThat(sizes(new RequestWindow(64, 256), size -> MILLIS / 10, 999)).containsOnly(64);
  }

  @Test
  void itStopsWideningOnceRequestsOnlyQueue() {
    // A pool of 50 connections.
    assertThat(sizes(new RequestWindow(64, 256), size -> 20 * MILLIS * size / 50, 999))
        .endsWith(128);
  }

  @Test
  void itSettlesJustBelowWhatAThrottlingStoreAllows() {
    List<Integer> sizes = sizes(new RequestWindow(64, 256), size -> 20 * MILLIS, 24);

    assertThat(sizes.subList(3, sizes.size()))
        .allMatch(size -> size >= 12 && size <= 25)
        .contains(24);
  }

  @Test
  void throttledItemsAreSentAgainAndOtherFailuresAreNot() {
    List<Integer> items = IntStream.range(0, 300).boxed().toList();
    Set<Integer> refusedOnce = ConcurrentHashMap.newKeySet();
    AtomicInteger sent = new AtomicInteger();

    List<Integer> results =
        Threads.DEFAULT.requests(
            items,
            item -> {
              sent.incrementAndGet();
              if (item % 10 == 0 && refusedOnce.add(item)) {
                throw SLOW_DOWN;
              } else if (item == 7) {
                throw new IllegalStateException("denied");
              }
              return item;
            },
            (item, failure) -> -item);

    assertThat(results).isEqualTo(items.stream().map(item -> item == 7 ? -7 : item).toList());
    assertThat(sent).hasValue(330);
  }

  @Test
  void aMountThatProvesSlowGetsMoreThanTheProcessorsThreads() {
    assertThat(sizes(new RequestWindow(4, 256), size -> 20 * MILLIS, 999)).endsWith(256);
  }

  @Test
  void itGoesOnFromAKnownSizeWithinItsCap() {
    assertThat(sizes(new RequestWindow(64, 256).startingAt(999), size -> 20 * MILLIS, 999))
        .containsOnly(256);
    assertThat(sizes(new RequestWindow(64, 256).startingAt(256), size -> 20 * MILLIS, 100))
        .startsWith(256, 128, 64);
  }

  @Test
  void aConsumerGetsEveryResultInOrderWhileLaterOnesAreInFlight() {
    List<Integer> items = IntStream.range(0, 2000).boxed().toList();
    List<Integer> given = new ArrayList<>();
    CompletableFuture<Boolean> firstIsGiven = new CompletableFuture<>();

    Threads.DEFAULT.requestsInto(
        items,
        item -> item == 1999 && !firstIsGiven.orTimeout(1, TimeUnit.MINUTES).join() ? -1 : item,
        result -> firstIsGiven.complete(given.add(result)));

    assertThat(given).isEqualTo(items);
  }

  @Test
  void aCallWaitsForTheThreadsThatItHasGrown() {
    AtomicInteger working = new AtomicInteger();

    List<Integer> results =
        Threads.DEFAULT.requests(
            IntStream.range(0, 1500).boxed().toList(),
            item -> {
              working.incrementAndGet();
              LockSupport.parkNanos(20 * MILLIS);
              working.decrementAndGet();
              return item;
            });

    assertThat(working).hasValue(0);
    assertThat(results).hasSize(1500).isSorted();
  }

  /**
   * The size in each of forty waves of requests, of which the store throttles all past a number.
   */
  private static List<Integer> sizes(RequestWindow window, IntToLongFunction latency, int allowed) {
    List<Integer> sizes = new ArrayList<>();
    for (int wave = 0; wave < 40; wave++) {
      int size = window.size();
      sizes.add(size);
      long[] rounds = LongStream.generate(window::enter).limit(size).toArray();
      // A refusal comes back before the answers do.
      for (int request = size - 1; request >= 0; request--) {
        window.leave(rounds[request], latency.applyAsLong(size), request >= allowed);
      }
    }
    return sizes;
  }
}
