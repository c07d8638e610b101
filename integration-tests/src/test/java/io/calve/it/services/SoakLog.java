package io.calve.it.services;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;

/**
 * What one process of the soak has begun and what it was told had landed. Each line is written at
 * once, so it outlives a kill.
 */
record SoakLog(Path file) {
  /** What is known of a row: that a call on it was begun, or how that ended. */
  enum Fate {
    UNSURE,
    PRESENT,
    ABSENT
  }

  void add(Object... words) {
    try {
      Files.writeString(
          file,
          StringUtils.join(words, ' ').replace('\n', ' ') + "\n",
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs what adds or removes a row. */
  void changing(long id, Fate outcome, Runnable change) {
    add("row", id, Fate.UNSURE);
    change.run();
    add("row", id, outcome);
  }

  /** The rest of each line that starts with this word. */
  List<String> lines(String kind) {
    try {
      return (Files.exists(file) ? Files.readAllLines(file) : List.<String>of())
          .stream()
              .filter(line -> line.startsWith(kind + " "))
              .map(line -> line.substring(kind.length() + 1))
              .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Map<Long, Fate> rows() {
    Map<Long, Fate> rows = new HashMap<>();
    lines("row").stream()
        .map(line -> line.split(" "))
        .forEach(words -> rows.put(Long.valueOf(words[0]), Fate.valueOf(words[1])));
    return rows;
  }
}
