package io.calve.work;

import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How far the call on this thread has come, for whoever watches it. Its threads inherit it. */
public final class Progress {
  private static final InheritableThreadLocal<@Nullable Progress> WATCHED =
      new InheritableThreadLocal<>();

  private final AtomicLong tablesDone = new AtomicLong();
  private final Map<String, Long> files = new ConcurrentSkipListMap<>();
  private volatile String phase = "";
  private volatile long tables;

  /** Runs a call, and learns how far it has come. */
  public <T> T watch(Supplier<T> call) {
    WATCHED.set(this);
    try {
      return call.get();
    } finally {
      WATCHED.remove();
    }
  }

  /** Such as "expire prod.orders". */
  public static void phase(String text) {
    tell(progress -> progress.phase = text);
  }

  public static void tables(long count) {
    tell(progress -> progress.tables = count);
  }

  public static void tableDone() {
    tell(progress -> progress.tablesDone.incrementAndGet());
  }

  /**
   * @param done such as "deleted"
   */
  public static void files(String done, long count) {
    tell(progress -> progress.files.merge(done, count, Long::sum));
  }

  /** Empty until a procedure has begun. */
  public List<String> describe() {
    List<String> parts = new ArrayList<>();
    if (!phase.isEmpty()) {
      parts.add(phase);
      if (tables > 1) {
        parts.add(tablesDone.get() + " of " + Sizes.count(tables, "table") + " done");
      }
      files.forEach((done, count) -> parts.add(Sizes.files(count) + " " + done));
    }
    return parts;
  }

  private static void tell(Consumer<Progress> change) {
    Optional.ofNullable(WATCHED.get()).ifPresent(change);
  }
}
