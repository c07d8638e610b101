package io.calve.retention;

import io.calve.error.ErrorCode;
import io.calve.retention.PolicySettings.Limit;
import io.calve.text.Durations;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableProperties;

/** The policy that applies to one table in one call. Every value in it has been checked. */
public final class RetentionPolicy {
  static final Duration SHORTEST_UNFORCED = Duration.ofDays(1);
  private static final Duration DEFAULT_MAX_AGE =
      PolicySettings.byDefault(PolicyKey.MAX_AGE).duration();
  private static final int DEFAULT_MIN_SNAPSHOTS =
      PolicySettings.byDefault(PolicyKey.MIN_SNAPSHOTS).count(1);

  private final PolicySettings settings;
  private final List<String> notes = new ArrayList<>();
  private final Limit<Duration> maxAge;
  private final Limit<Integer> minSnapshots;
  private final Optional<Duration> maxRefAge;
  private final Map<Period, Integer> keep = new EnumMap<>(Period.class);
  private final ZoneId zone;
  private final Optional<Hold> hold;
  private final Duration writerGrace;
  private final Duration stagedMaxAge;
  private final Duration orphanMinAge;
  private final Map<String, String> readerCheckpoints;
  private final OptionalDouble compactDeletesAbove;
  private final boolean deletesExternalFiles;
  private final Duration recoveryWindow;
  private final Optional<RowAge> rowAge;
  private final Duration metadataMaxAge;
  private final boolean compactsSmallFiles;

  /** How far back one branch is kept. */
  record Window(Duration maxAge, int minSnapshots, List<String> notes) {}

  private RetentionPolicy(PolicySettings settings, Optional<Hold> storedHold, boolean isCopy) {
    this.settings = settings;
    maxAge =
        settings
            .limit(PolicyKey.MAX_AGE, Setting::duration)
            .withIceberg(
                settings
                    .iceberg(TableProperties.MAX_SNAPSHOT_AGE_MS, Setting::millis)
                    .orElse(null));
    minSnapshots =
        settings
            .limit(PolicyKey.MIN_SNAPSHOTS, setting -> setting.count(1))
            .withIceberg(
                settings
                    .iceberg(TableProperties.MIN_SNAPSHOTS_TO_KEEP, setting -> setting.count(0))
                    .orElse(null));
    notes.addAll(maxAge.notes());
    notes.addAll(minSnapshots.notes());
    maxRefAge =
        settings.iceberg(TableProperties.MAX_REF_AGE_MS, Setting::millis).map(Limit.Value::amount);
    for (Period period : Period.values()) {
      Limit<Integer> count = settings.limit(period.key(), setting -> setting.count(0));
      notes.addAll(count.notes());
      if (count.isSet()) {
        keep.put(period, count.orElse(0));
      }
    }
    zone = settings.nearest(PolicyKey.TIME_ZONE, Setting::zone);
    hold =
        storedHold.or(
            () -> settings.called(PolicyKey.HOLD).map(s -> Hold.of(s.text(), "the call")));
    writerGrace = duration(PolicyKey.WRITER_GRACE);
    stagedMaxAge = duration(PolicyKey.STAGED_MAX_AGE);
    orphanMinAge = duration(PolicyKey.ORPHAN_MIN_AGE);
    readerCheckpoints = checkpoints();
    compactDeletesAbove = settings.nearest(PolicyKey.COMPACT_DELETES_ABOVE, Setting::share);
    deletesExternalFiles =
        settings.nearest(PolicyKey.DELETE_EXTERNAL_FILES, setting -> external(setting, isCopy));
    Limit<Duration> window =
        settings.limit(
            PolicyKey.RECOVERY_WINDOW, setting -> setting.durationOrNone().orElse(Duration.ZERO));
    notes.addAll(window.notes());
    recoveryWindow = window.orElse(Duration.ZERO);
    rowAge = RowAge.of(settings, zone, notes);
    Limit<Duration> ofMetadata = settings.limit(PolicyKey.METADATA_MAX_AGE, Setting::duration);
    notes.addAll(ofMetadata.notes());
    metadataMaxAge = ofMetadata.orElse(maxAge());
    compactsSmallFiles = settings.nearest(PolicyKey.COMPACT_SMALL_FILES, Setting::truth);
  }

  /**
   * Combines a call's policy with the stored one, or refuses a bad key or value.
   *
   * @param scopes the table, then its namespaces from the nearest outwards
   * @param force lets the call keep less than the stored policy
   * @param isCopy whether the table shares another table's files
   */
  public static RetentionPolicy resolve(
      Map<String, String> call, List<Scope> scopes, boolean force, boolean isCopy) {
    return new RetentionPolicy(new PolicySettings(call, scopes, force), Hold.find(scopes), isCopy);
  }

  /** Refuses the keys and values of a call that would be wrong for any table. */
  public static void checkCall(Map<String, String> call, boolean force) {
    RetentionPolicy policy = resolve(call, List.of(Scope.table("", Map.of())), force, false);
    if (policy.needsForce()) {
      throw ErrorCode.MAX_AGE_TOO_SHORT.exception(
          "max-age, set in the call, cannot be '%s': under one day, expiry can break running queries"
              + " and writes. Give at least 1d, or pass force => true.",
          policy.settings.called(PolicyKey.MAX_AGE).orElseThrow().text());
    }
  }

  /** Refuses a {@code retention.*} key or value among properties that are about to be set. */
  public static void checkProperties(Scope scope) {
    PolicySettings settings = new PolicySettings(Map.of(), List.of(scope), false);
    Stream.of(PolicyKey.values()).forEach(key -> settings.stored(key).ifPresent(key::check));
  }

  /** The same for the argument {@code properties}. */
  public static void checkProperties(Map<String, String> given) {
    checkProperties(new Scope("the argument properties", given));
  }

  /** The value that counts for {@code max-age}, {@code min-snapshots} and each key that is set. */
  public Map<String, String> applied() {
    Map<String, String> texts = new TreeMap<>();
    for (PolicyKey key : PolicyKey.values()) {
      settings
          .called(key)
          .or(() -> settings.stored(key))
          .ifPresent(set -> texts.put(key.key(), set.text().strip()));
    }
    keep.forEach((period, count) -> texts.put(period.key().key(), count.toString()));
    Map.of(
            PolicyKey.WRITER_GRACE,
            writerGrace,
            PolicyKey.STAGED_MAX_AGE,
            stagedMaxAge,
            PolicyKey.ORPHAN_MIN_AGE,
            orphanMinAge,
            PolicyKey.RECOVERY_WINDOW,
            recoveryWindow,
            PolicyKey.METADATA_MAX_AGE,
            metadataMaxAge)
        .forEach((key, age) -> texts.replace(key.key(), Durations.format(age)));
    texts.replace(PolicyKey.READER_CHECKPOINTS.key(), String.join(",", readerCheckpoints.keySet()));
    texts.keySet().removeIf(key -> key.startsWith("row-") && rowAge.isEmpty());
    texts.put(PolicyKey.MAX_AGE.key(), Durations.format(maxAge()));
    texts.put(PolicyKey.MIN_SNAPSHOTS.key(), minSnapshots.orElse(DEFAULT_MIN_SNAPSHOTS).toString());
    return texts;
  }

  public Duration metadataMaxAge() {
    return metadataMaxAge;
  }

  public boolean compactsSmallFiles() {
    return compactsSmallFiles;
  }

  /** Whether the call's own {@code max-age} is too short to be carried out without force. */
  public boolean needsForce() {
    return !settings.force()
        && settings
            .called(PolicyKey.MAX_AGE)
            .filter(setting -> setting.duration().compareTo(SHORTEST_UNFORCED) < 0)
            .isPresent();
  }

  public Optional<Hold> hold() {
    return hold;
  }

  /** Each checkpoint folder, with a phrase that says where it was set. */
  public Map<String, String> readerCheckpoints() {
    return readerCheckpoints;
  }

  /** The share of deleted rows, from 0 to 1, above which a partition is compacted. */
  public OptionalDouble compactDeletesAbove() {
    return compactDeletesAbove;
  }

  public boolean deletesExternalFiles() {
    return deletesExternalFiles;
  }

  public Duration orphanMinAge() {
    return orphanMinAge;
  }

  /** How old the table's rows may get, if it says. */
  public Optional<RowAge> rowAge() {
    return rowAge;
  }

  /** Where the stored policy overrules the call. */
  public List<String> notes() {
    return List.copyOf(notes);
  }

  public Duration maxAge() {
    return maxAge.orElse(DEFAULT_MAX_AGE);
  }

  Window window(String branch, SnapshotRef ref) {
    String place = "on branch " + branch;
    Limit<Duration> age = maxAge;
    Limit<Integer> count = minSnapshots;
    if (ref.maxSnapshotAgeMs() != null) {
      Duration own = Duration.ofMillis(ref.maxSnapshotAgeMs());
      Setting setting = new Setting("snapshot retention", Durations.format(own), place);
      age = age.withIceberg(new Limit.Value<>(own, setting));
    }
    if (ref.minSnapshotsToKeep() != null) {
      int own = ref.minSnapshotsToKeep();
      Setting setting = new Setting("snapshot retention", own + " snapshots", place);
      count = count.withIceberg(new Limit.Value<>(own, setting));
    }
    List<String> overruled = new ArrayList<>(age.notes());
    overruled.addAll(count.notes());
    overruled.removeAll(notes);
    return new Window(age.orElse(DEFAULT_MAX_AGE), count.orElse(DEFAULT_MIN_SNAPSHOTS), overruled);
  }

  Optional<Duration> maxRefAge(SnapshotRef ref) {
    return Optional.ofNullable(ref.maxRefAgeMs()).map(Duration::ofMillis).or(() -> maxRefAge);
  }

  OptionalInt keep(Period period) {
    Integer count = keep.get(period);
    return count == null ? OptionalInt.empty() : OptionalInt.of(count);
  }

  ZoneId zone() {
    return zone;
  }

  /** Zero if there is none. */
  Duration recoveryWindow() {
    return recoveryWindow;
  }

  Duration writerGrace() {
    return writerGrace;
  }

  Duration stagedMaxAge() {
    return stagedMaxAge;
  }

  private Duration duration(PolicyKey key) {
    Limit<Duration> limit = settings.limit(key, Setting::duration);
    notes.addAll(limit.notes());
    return limit.orElse(PolicySettings.byDefault(key).duration());
  }

  private Map<String, String> checkpoints() {
    Map<String, String> folders = new LinkedHashMap<>();
    Optional<Setting> called = settings.called(PolicyKey.READER_CHECKPOINTS);
    Optional<Setting> stored = settings.stored(PolicyKey.READER_CHECKPOINTS);
    called.ifPresent(setting -> addFolders(setting, folders));
    if (stored.isPresent() && !(called.isPresent() && settings.force())) {
      if (addFolders(stored.get(), folders) && called.isPresent()) {
        notes.add(stored.get().overrules(called.get()));
      }
    }
    return folders;
  }

  private static boolean addFolders(Setting setting, Map<String, String> folders) {
    int before = folders.size();
    String origin = setting.key() + ", set " + setting.place();
    setting.folders().forEach(folder -> folders.putIfAbsent(folder, origin));
    return folders.size() > before;
  }

  private boolean external(Setting setting, boolean isCopy) {
    boolean wanted = setting.truth();
    if (wanted && !settings.isOnTable(setting)) {
      throw setting.refused(
          "It is a table property only. Set %s on the table whose outside files may go"
              .formatted(PolicyKey.DELETE_EXTERNAL_FILES.property()));
    }
    if (wanted && isCopy) {
      throw setting.refused(
          "The table is a copy, and its outside files are its source's. Unset it");
    }
    return wanted;
  }

  /**
   * A table or a namespace, as a place where a policy can be stored.
   *
   * @param description how a message names it, such as {@code namespace lake.prod}
   */
  public record Scope(String description, Map<String, String> properties) {
    /** The scope of a table with these properties. */
    public static Scope table(String name, Map<String, String> properties) {
      return new Scope("table " + name, properties);
    }

    /** The scope of a namespace with these properties. */
    public static Scope namespace(String name, Map<String, String> properties) {
      return new Scope("namespace " + name, properties);
    }
  }
}
