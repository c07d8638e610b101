package io.calve.records;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.error.CalveException;
import io.calve.ledger.Ledger;
import io.calve.rows.RowPredicate;
import io.calve.storage.StateLog;
import io.calve.text.StoredRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Every kind of record that Calve keeps in a table's properties: how it is read, whose it is, and
 * what becomes of it.
 *
 * <p>Each kind names the {@link Event events} that keep it. Any other event drops it, or writes one
 * of its own. Two events are not Calve's, and keep every property. After {@code REPLACE TABLE} the
 * records are still the table's, since its UUID, its older snapshots and its copies and backups all
 * remain. A table that is made from {@code SHOW CREATE TABLE} has another UUID, so a record that
 * names its table does not count there; the other kinds are harmless in such a table, as their
 * comments say.
 */
public enum RecordKind {
  COPY("calve.copy", "uuid", CopyMark::parse),
  /**
   * It counts only with a copy's mark, and keeps a detached part from being restored over the
   * whole.
   */
  CONDITION("calve.copy-where", "", RowPredicate::parse, Event.DETACH),
  /** Like the condition, it keeps a detached copy from being restored over the real values. */
  MASK("calve.copy-mask", "", Mask::parse, Event.DETACH),
  /** It shows that what a table's properties say of its former source is about this table. */
  DETACHED("calve.detached", "uuid", stored -> stored.text("uuid")),
  PIN("calve.pin.", "source-uuid", Pin.PinRecord::parse, Event.DETACH),
  /** It is read only for a copy whose mark names this table, and goes with that copy's pin. */
  PUBLICATIONS("calve.published.", "", stored -> Publications.parse("", stored), Event.DETACH),
  BACKUP("calve.backup", "uuid", BackupMark::parse, Event.DETACH, Event.BACKUP),
  /** A property of a backup's source, as plain text. It counts only with a backup's mark. */
  SOURCE_PROPERTY("calve.source.", "", null, Event.DETACH, Event.BACKUP),
  BACKED_UP_TO(
      "calve.backed-up-to.",
      "source-uuid",
      BackupRecord::parse,
      Event.REFRESH,
      Event.DETACH,
      Event.BACKUP),
  OFFSHOOT(
      "calve.offshoot.", "source-uuid", Offshoot::parse, Event.REFRESH, Event.DETACH, Event.BACKUP),
  RESTORED("calve.restored", "uuid", RestoreMark::parse, Event.DETACH),
  /** It can only spare files. A copy gets one of its own that covers its source's. */
  BORROWED("calve.borrowed", "", BorrowedFolders::parse, Event.DETACH),
  /**
   * Plain text. It says that GC is off by Calve's doing, which is true wherever both were copied
   * to.
   */
  GC_DISABLED_BY("calve.gc-disabled-by", "", null, Event.DETACH),
  /**
   * Its file's name has the table's UUID. Until it is finished, nothing else names the files that
   * it lists.
   */
  JOURNAL(
      "calve.expiry-journal.",
      "",
      stored -> Journal.parse("", stored),
      Event.REFRESH,
      Event.DETACH),
  /** It marks snapshots by their ids, which no other table has. */
  RECOVERY_MARKS("calve.recovery-marks", "", StoredMarks::parse, Event.DETACH),
  /** It counts only as long as the commit that set it is the table's last. */
  UPKEEP("calve.upkeep", "", UpkeepMark::parse),
  /** It has only the version of the log's columns. */
  RUN_LOG("calve.run-log", "", stored -> {}, Event.DETACH, Event.BACKUP),
  /** These three name snapshots too, and end with the history. */
  EARLIER_LOG(StateLog.PROPERTY, "", StateLog::parse),
  FACTS(StateFacts.KEY, "", StateFacts::parse),
  CORRECTIONS("calve.corrections", "", BranchCorrections::parse),
  /**
   * {@link Ledger} reads it and knows whose it is. Copies, backups and restored tables get their
   * own.
   */
  LEDGER(Ledger.PROPERTY, "", null, Event.DETACH);

  /** The value of {@link #GC_DISABLED_BY}. */
  public static final String BY_REGISTER_FILES = "register_files";

  /** In a record that was {@link #madeOutTo made out to} another table than its first. */
  static final String INHERITED = "inherited";

  private static final int VERSION = 1;

  /**
   * What Calve does to a table. No record goes to a new copy, and a restore into a table keeps all
   * of that table's.
   */
  public enum Event {
    REFRESH,
    DETACH,
    /**
     * The backup stores the record, and a table that is restored in its original's place has it
     * again.
     */
    BACKUP
  }

  private final String key;
  private final String ownerField;
  private final @Nullable Consumer<StoredRecord> codec;
  private final Set<Event> keptBy;

  /**
   * @param key ends in a dot if a table can have many, whose keys go on with an id
   * @param ownerField holds the UUID of its table; empty if there is none
   */
  RecordKind(
      String key, String ownerField, @Nullable Consumer<StoredRecord> codec, Event... keptBy) {
    this.key = key;
    this.ownerField = ownerField;
    this.codec = codec;
    this.keptBy = Set.of(keptBy);
  }

  /** The kind of a property, unless it is a user's or that of a later Calve. */
  public static Optional<RecordKind> of(String property) {
    return Stream.of(values()).filter(kind -> kind.covers(property)).findFirst();
  }

  /** The records of a table that an event keeps. */
  public static Map<String, String> keptBy(Event event, TableMetadata table) {
    Map<String, String> kept = new HashMap<>(table.properties());
    kept.keySet()
        .removeIf(
            key ->
                of(key).filter(kind -> kind.keptBy.contains(event)).isEmpty()
                    || isAnothers(table, key));
    return kept;
  }

  /** Properties for the table that takes another's place, with each record made out to it. */
  public static Map<String, String> madeOutTo(String uuid, Map<String, String> properties) {
    Map<String, String> result = new HashMap<>(properties);
    result.replaceAll(
        (key, json) ->
            of(key)
                .filter(kind -> !kind.ownerField.isEmpty())
                .flatMap(
                    kind ->
                        kind.ifIntact(json)
                            .map(
                                stored ->
                                    kind.write(
                                        stored
                                            .fields()
                                            .put(kind.ownerField, uuid)
                                            .put(INHERITED, true))))
                .orElse(json));
    return result;
  }

  /** Whether a property is an intact record that names another table as its own. */
  public static boolean isAnothers(TableMetadata table, String property) {
    return of(property)
        .filter(
            kind ->
                !kind.ownerField.isEmpty()
                    && kind.ifIntact(table.property(property, ""))
                        .filter(stored -> !kind.isOf(table, stored))
                        .isPresent())
        .isPresent();
  }

  /** The property of a copy that is being detached. */
  public static Map<String, String> detached(TableMetadata copy) {
    return Map.of(DETACHED.key, DETACHED.write(create().put(DETACHED.ownerField, copy.uuid())));
  }

  /** A record to fill in. */
  static ObjectNode create() {
    return StoredRecord.create(VERSION);
  }

  /** A record of this kind with nothing but its version. */
  public String bare() {
    return write(create());
  }

  public String key() {
    return key;
  }

  boolean covers(String property) {
    return key.endsWith(".") ? property.startsWith(key) : property.equals(key);
  }

  /** The table's properties of this kind in order, whoever's they are. */
  public List<String> keysIn(TableMetadata table) {
    return table.properties().keySet().stream().filter(this::covers).sorted().toList();
  }

  /** Reads a property of this kind as the procedure that needs it would. */
  public void check(TableMetadata table, String property) {
    if (codec != null) {
      read(table, property).ifPresent(codec);
    }
  }

  /** The table's own record, if it has one. One that is damaged or too new is a coded error. */
  Optional<StoredRecord> read(TableMetadata table) {
    return read(table, key);
  }

  Optional<StoredRecord> read(TableMetadata table, String property) {
    return Optional.ofNullable(table.properties().get(property))
        .map(
            json ->
                parse("the property " + property + " of the table at " + table.location(), json))
        .filter(stored -> isOf(table, stored));
  }

  StoredRecord parse(String subject, String json) {
    return isSealed()
        ? StoredRecord.parseSealed(subject, json, VERSION)
        : StoredRecord.parse(subject, json, VERSION);
  }

  String write(ObjectNode record) {
    return isSealed() ? StoredRecord.sealed(record) : record.toString();
  }

  private boolean isSealed() {
    return this != CONDITION && this != JOURNAL && this != EARLIER_LOG;
  }

  /**
   * The first pins and records of backups named no owner. For those, only the other end can tell.
   */
  private boolean isOf(TableMetadata table, StoredRecord stored) {
    String owner = ownerField.isEmpty() ? null : stored.optionalText(ownerField);
    return StringUtils.isEmpty(owner) || owner.equals(table.uuid());
  }

  Optional<StoredRecord> ifIntact(String json) {
    try {
      return Optional.of(parse(key, json));
    } catch (CalveException refusedWhenItIsNeeded) {
      return Optional.empty();
    }
  }
}
