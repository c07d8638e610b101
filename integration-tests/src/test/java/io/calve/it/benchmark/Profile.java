package io.calve.it.benchmark;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.calve.it.support.MeteredFileSystem.Request;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/**
 * A flight recording of some turns, and the share of its samples that each of Calve's classes has.
 * A sample counts for the innermost one on its stack, so a class answers for the libraries it
 * calls.
 */
final class Profile implements AutoCloseable {
  /** Where recordings are kept. Empty if none is wanted. */
  private static final String FOLDER = System.getProperty("calve.profile", "");

  private static final Duration PERIOD = Duration.ofMillis(5);
  private static final int LINES = 10;

  private record Span(Instant start, Instant end) {}

  private final Recording recording = new Recording();
  private final List<Span> spans = new ArrayList<>();
  private final Path file;

  Profile(String title) {
    file = Path.of(FOLDER, title.toLowerCase(Locale.ROOT).replaceAll("\\W+", "-") + ".jfr");
    recording.enable("jdk.ExecutionSample").withPeriod(PERIOD);
    recording.enable("jdk.NativeMethodSample").withPeriod(PERIOD);
    recording.start();
  }

  static boolean isWanted() {
    return !FOLDER.isEmpty();
  }

  /** Times a single run, which is also profiled if a profile is wanted and it is eligible. */
  static long once(String title, boolean eligible, Runnable action) {
    if (!eligible || !isWanted()) {
      return Race.nanos(action);
    }
    try (Profile profile = new Profile(title)) {
      return Race.nanos(() -> profile.include(action));
    }
  }

  /** What each round of requests asked for, which sets the time on a slow store. */
  static void printRounds(List<Request> requests) {
    requests.stream()
        .collect(groupingBy(Request::round, TreeMap::new, groupingBy(Profile::kindOf, counting())))
        .forEach((round, kinds) -> System.out.println("    round " + round + ": " + kinds));
  }

  private static String kindOf(Request request) {
    String name = request.path().substring(request.path().lastIndexOf('/') + 1);
    return request.verb() + " " + name.replaceAll("[-0-9a-f]*[0-9][-0-9a-f]*", "*");
  }

  /** Only what happens during such an action counts. */
  void include(Runnable action) {
    Instant start = Instant.now();
    action.run();
    spans.add(new Span(start, Instant.now()));
  }

  @Override
  public void close() {
    try (recording) {
      recording.stop();
      Files.createDirectories(file.getParent());
      recording.dump(file);
      print(RecordingFile.readAllEvents(file).stream().filter(this::counts).toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void print(List<RecordedEvent> samples) {
    System.out.printf(Locale.ROOT, "  Profile of the first, %,d samples:%n", samples.size());
    samples.stream()
        .collect(groupingBy(sample -> owner(sample).orElse("Spark and Iceberg"), counting()))
        .entrySet()
        .stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .limit(LINES)
        .forEach(
            share ->
                System.out.printf(
                    Locale.ROOT,
                    "    %3.0f%%  %s%n",
                    100.0 * share.getValue() / samples.size(),
                    share.getKey()));
  }

  // Spark's idle threads wait in native code, so that counts only below one of Calve's frames.
  private boolean counts(RecordedEvent sample) {
    Instant at = sample.getStartTime();
    return sample.getStackTrace() != null
        && spans.stream().anyMatch(span -> at.isAfter(span.start()) && at.isBefore(span.end()))
        && (sample.getEventType().getName().equals("jdk.ExecutionSample")
            || owner(sample).isPresent());
  }

  private static Optional<String> owner(RecordedEvent sample) {
    return sample.getStackTrace().getFrames().stream()
        .map(RecordedFrame::getMethod)
        .map(method -> method.getType().getName())
        .filter(type -> type.startsWith("io.calve.") && !type.startsWith("io.calve.it."))
        .map(type -> type.substring("io.calve.".length()).replaceFirst("\\$.*", ""))
        .findFirst();
  }
}
