package io.calve.it.safety;

import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.calve.error.CalveException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;

/** Makes seeded inputs by mangling valid ones. */
final class Fuzzer {
  /** Multiplies the number of inputs. */
  static final int SCALE = Trials.FULL ? 10 : 1;

  // No slash and no colon, so that no input names another place than the one that a test gives.
  private static final List<String> NOISE =
      List.of(
          "'",
          "\"",
          "`",
          "\\",
          "(",
          ")",
          "[",
          "]",
          "{",
          "}",
          ",",
          ";",
          "=",
          "%",
          "%zz",
          "%00",
          "*",
          "?",
          "-",
          "+",
          " ",
          "\t",
          "\n",
          "\0",
          "0",
          "-1",
          "9".repeat(20),
          "1e999",
          "é",
          "表",
          "😀",
          "\ud83d",
          "İ",
          "\u202e",
          "null");

  private static final Duration HANG = Duration.ofMinutes(5);

  private final Random random = new Random(Long.getLong("calve.safety.seed", 0));

  Random random() {
    return random;
  }

  <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** One of the samples after a few edits, which may put in some of the words. */
  String mangle(List<String> samples, List<String> words) {
    StringBuilder text = new StringBuilder(any(samples));
    for (int edits = random.nextBoolean() ? 0 : random.nextInt(4); edits >= 0; edits--) {
      int from = random.nextInt(text.length() + 1);
      int to = Math.min(text.length(), from + random.nextInt(6));
      switch (random.nextInt(8)) {
        case 0 -> text.delete(from, to);
        case 1 -> text.setLength(from);
        case 2 -> text.insert(from, text.substring(from, to).repeat(repeats()));
        case 3 -> text.replace(from, to, any(NOISE));
        case 4 -> text.insert(from, any(NOISE));
        case 5 -> text.replace(from, to, any(words));
        default -> text.insert(from, any(words));
      }
    }
    return text.toString();
  }

  /** Always differs from the original. */
  byte[] mangle(byte[] original) {
    byte[] bytes = original.clone();
    int at = random.nextInt(bytes.length);
    switch (random.nextInt(5)) {
      case 0 -> bytes = Arrays.copyOf(bytes, at);
      case 1 -> bytes = Arrays.copyOf(bytes, bytes.length + 1 + at);
      case 2 -> Arrays.fill(bytes, at, Math.min(bytes.length, at + 8), (byte) 0xff);
      case 3 -> Arrays.fill(bytes, at, Math.min(bytes.length, at + 4), (byte) 0x7f);
      default -> bytes[at] ^= (byte) (1 << random.nextInt(8));
    }
    return Arrays.equals(bytes, original) ? mangle(original) : bytes;
  }

  /** Each input must give a result or a coded error, and both must occur. */
  void run(
      String name, int inputs, List<String> samples, List<String> words, Consumer<String> use) {
    Trials trials = new Trials("fuzz, " + name);
    AtomicReference<String> current = new AtomicReference<>();
    assertTimeoutPreemptively(
        HANG,
        () -> {
          for (int count = 0; count < inputs * SCALE; count++) {
            String input = count < samples.size() ? samples.get(count) : mangle(samples, words);
            current.set(StringUtils.abbreviate(input, 300));
            trials.run("<" + current + ">", () -> trials.tally(outcome(input, use)));
          }
        },
        () -> "It hangs on <" + current + ">");
    trials.assertAllPassed();
    trials.assertSaw("results");
    trials.assertSaw("coded errors");
  }

  private int repeats() {
    return random.nextInt(40) == 0 ? 1000 : 2;
  }

  private static String outcome(String input, Consumer<String> use) {
    try {
      use.accept(input);
      return "results";
    } catch (CalveException e) {
      // This code wraps any stray exception, and no storage or catalog fails here.
      if (e.code().equals("CALVE_CALL_FAILED")) {
        throw e;
      }
      return "coded errors";
    } catch (StackOverflowError e) {
      throw new AssertionError("The stack overflowed", e);
    }
  }
}
