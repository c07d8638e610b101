package io.calve.job.watch;

import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a watcher knows of the files now in its folder. A file that changes starts afresh. */
final class SettlingFiles {
  /** How long an unfinished file may lie unchanged before its writer counts as dead. */
  static final Duration PATIENCE = Duration.ofHours(1);

  private static final Duration SETTLE_WITH_FOOTER = Duration.ofSeconds(2);

  /** An Avro file looks complete after each block, so only its silence tells. */
  private static final Duration SETTLE_WITHOUT_FOOTER = Duration.ofSeconds(30);

  /** One file, at one length and time of change. */
  static final class Sighting {
    private final Entry file;
    private final Instant quietSince;
    private @Nullable Instant due;

    private Sighting(Entry file, Instant quietSince, Duration settle) {
      this.file = file;
      this.quietSince = quietSince;
      this.due = settle.isZero() ? Instant.EPOCH : quietSince.plus(settle);
    }

    Entry file() {
      return file;
    }

    /** It is not handed over again, unless it changes. */
    void close() {
      due = null;
    }

    /** Puts an unfinished file off until patience ends. False if that is past. */
    boolean putOff(Instant now) {
      due = quietSince.plus(PATIENCE);
      return now.isBefore(due);
    }
  }

  private final @Nullable Duration settle;
  private Map<String, Sighting> byPath = new LinkedHashMap<>();

  /** {@code settle} is how long a file must lie unchanged; if null, that goes by its kind. */
  SettlingFiles(@Nullable Duration settle) {
    this.settle = settle;
  }

  /** Takes in a whole listing, and forgets the files that are gone. */
  void update(List<Entry> listing, Instant now) {
    Map<String, Sighting> current = new LinkedHashMap<>();
    for (Entry file : listing) {
      Sighting known = byPath.get(file.path());
      if (known == null || !known.file.equals(file)) {
        Instant modified = Instant.ofEpochMilli(file.modifiedMillis());
        // A change that was seen counts for more than the storage's clock.
        boolean credible = known == null && file.modifiedMillis() > 0 && modified.isBefore(now);
        known = new Sighting(file, credible ? modified : now, settleOf(file));
      }
      current.put(file.path(), known);
    }
    byPath = current;
  }

  List<Sighting> due(Instant now) {
    return byPath.values().stream().filter(it -> it.due != null && !it.due.isAfter(now)).toList();
  }

  /** The files that are neither in the table nor given up. */
  long openCount() {
    return dueTimes().count();
  }

  /** The time until every open file is due, if none changes. */
  Duration untilAllAreDue(Instant now) {
    Instant last = dueTimes().max(Comparator.naturalOrder()).orElse(now);
    return last.isAfter(now) ? Duration.between(now, last) : Duration.ZERO;
  }

  private Stream<Instant> dueTimes() {
    return byPath.values().stream().flatMap(it -> Stream.ofNullable(it.due));
  }

  private Duration settleOf(Entry file) {
    if (settle != null) {
      return settle;
    } else if (Location.of(file.path()).isObjectStore()) {
      return Duration.ZERO; // An object appears whole, or not at all.
    }
    return LandingFolder.hasFooter(file) ? SETTLE_WITH_FOOTER : SETTLE_WITHOUT_FOOTER;
  }
}
