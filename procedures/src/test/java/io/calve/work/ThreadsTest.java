package io.calve.work;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ThreadsTest {
  private static final List<Integer> ITEMS = IntStream.range(0, 500).boxed().toList();

  @Test
  void resultsKeepTheirOrderAndCallsMayNest() {
    Threads threads = Threads.DEFAULT.atMost(4);

    assertThat(threads.map(ITEMS, item -> threads.map(List.of(item, 0), same -> same).get(0)))
        .isEqualTo(ITEMS);
  }

  @Test
  void aFailureIsThrownOnlyOnceNothingRunsAnyMore() {
    AtomicInteger running = new AtomicInteger();

    assertThatThrownBy(
            () ->
                Threads.DEFAULT.forEach(
                    ITEMS,
                    item -> {
                      if (item == 20) {
                        throw new IllegalStateException("twenty");
                      }
                      running.incrementAndGet();
                      LockSupport.parkNanos(20_000_000);
                      running.decrementAndGet();
                    }))
        .hasMessage("twenty");
    assertThat(running).hasValue(0);
  }

  @Test
  void aCallersExecutorDoesTheWorkAndIsLeftRunning() {
    ExecutorService executor = Executors.newFixedThreadPool(2, work -> new Thread(work, "theirs"));

    assertThat(Threads.DEFAULT.on(executor).map(ITEMS, item -> Thread.currentThread().getName()))
        .containsOnly("theirs");
    assertThat(executor.isShutdown()).isFalse();
    executor.shutdown();
  }

  @Test
  void twoThingsAlongsideEachOtherRunAtOnce() {
    CompletableFuture<String> handedOver =
        new CompletableFuture<String>().orTimeout(1, TimeUnit.MINUTES);

    assertThat(Threads.DEFAULT.alongside(handedOver::join, () -> handedOver.complete("met")))
        .isEqualTo("met");
  }

  @Test
  void ofTwoFailuresAlongsideEachOtherTheFirstIsThrownHoweverLate() {
    assertThatThrownBy(
            () ->
                Threads.DEFAULT.alongside(
                    () -> {
                      LockSupport.parkNanos(20_000_000);
                      throw new IllegalStateException("first");
                    },
                    () -> {
                      throw new IllegalArgumentException("second");
                    }))
        .isInstanceOf(IllegalStateException.class)
        .hasMessage("first");
  }

  @Test
  void aDescentVisitsEveryItemOnce() {
    Queue<Integer> visited = new ConcurrentLinkedQueue<>();

    Threads.DEFAULT.descend(
        List.of(1),
        node -> {
          visited.add(node);
          return node < 64 ? List.of(2 * node, 2 * node + 1) : List.<Integer>of();
        });

    assertThat(visited).containsExactlyInAnyOrderElementsOf(ITEMS.subList(1, 128));
  }

  @Test
  void aCleanUpRunsDespiteAnInterruptAndKeepsIt() {
    AtomicInteger done = new AtomicInteger();
    Thread.currentThread().interrupt();

    Threads.undisturbed(() -> Threads.DEFAULT.forEach(ITEMS, item -> done.incrementAndGet()));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(done).hasValue(ITEMS.size());
  }

  @Test
  void anInterruptCancelsTheCall() {
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> Threads.DEFAULT.map(ITEMS, item -> item))
        .hasMessageStartingWith("[CALVE_CANCELLED]");
    assertThat(Thread.interrupted()).isTrue();
  }
}
