package io.calve.work;

import java.util.Arrays;

/**
 * How many requests may be in flight. The number doubles while the store answers as fast as it did,
 * shrinks when the answers slow down, and halves when the store throttles. Thread-safe.
 */
final class RequestWindow {
  /**
   * Faster requests wait for a processor and not for a store, so more threads would gain nothing.
   */
  private static final long REMOTE_NANOS = 2_000_000;

  /** Slow answers may only be large files, so they alone never close the window further. */
  private static final int LEAST_WHEN_SLOW = 16;

  private static final int SAMPLES = 16;

  private final int start;
  private final int most;
  private final long[] samples = new long[SAMPLES];
  private int sampled;
  private int size;
  private int inFlight;
  private long bestNanos = Long.MAX_VALUE;

  /** Counts the changes of size. A request tells only of the size under which it was sent. */
  private long round;

  private long roundOfLastCut = -1;

  RequestWindow(int start, int most) {
    this.start = start;
    this.most = most;
    this.size = start;
  }

  /** With a size that an earlier run on the same store has found. */
  synchronized RequestWindow startingAt(int known) {
    resize(known);
    return this;
  }

  synchronized int size() {
    return size;
  }

  /** Waits for room, and gives the round to leave with. */
  synchronized long enter() {
    while (inFlight >= size) {
      try {
        wait();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw CallThreads.cancelled();
      }
    }
    inFlight++;
    return round;
  }

  synchronized void leave(long entered, long nanos, boolean throttled) {
    int before = size;
    inFlight--;
    if (throttled && entered > roundOfLastCut) {
      roundOfLastCut = round;
      resize(size / 2);
    } else if (!throttled && entered == round) {
      samples[sampled++] = nanos;
      if (sampled == SAMPLES) {
        Arrays.sort(samples);
        judge(samples[SAMPLES / 2]);
      }
    }
    if (size > before) {
      notifyAll();
    } else {
      notify();
    }
  }

  private void judge(long median) {
    bestNanos = Math.min(bestNanos, median);
    boolean isRemote = bestNanos >= REMOTE_NANOS;
    int wider = roundOfLastCut < 0 ? 2 * size : size + 1;
    if (!isRemote) {
      resize(Math.min(wider, start));
    } else if (median <= bestNanos * 3 / 2) {
      resize(wider);
    } else if (median > bestNanos * 3) {
      resize(Math.max(size * 3 / 4, Math.min(size, LEAST_WHEN_SLOW)));
    } else {
      resize(size);
    }
  }

  private void resize(int wanted) {
    size = Math.max(1, Math.min(wanted, most));
    sampled = 0;
    round++;
  }
}
