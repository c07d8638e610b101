package io.calve.retention;

import io.calve.error.ErrorCode;
import io.calve.text.Keywords;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/** {@code row-max-age} and {@code row-time-column}: which rows of a table are too old. */
public record RowAge(
    Setting age, Setting column, Optional<Setting> format, ZoneId zone, boolean force) {
  /**
   * The rows whose time is before a limit. A row with no time is not among them.
   *
   * @param column the full name of the time's field, as the schema spells it
   * @param limit a LocalDate, a LocalDateTime or an Instant, as the field's type asks
   * @param bound what the field's old values are below, as Iceberg stores it; null if unknown
   * @param parsed tells the old ones among those, if they must be parsed
   */
  public record Cutoff(
      Types.NestedField field,
      String column,
      Temporal limit,
      @Nullable Object bound,
      @Nullable IsOld parsed) {
    /** The same as a filter for files. Iceberg sorts a NULL partition value before every time. */
    public Expression filter() {
      return Expressions.and(
          Expressions.notNull(column),
          bound == null ? Expressions.alwaysTrue() : Expressions.lessThan(column, bound));
    }

    /** The bound as Spark takes it. */
    public @Nullable Object boundInSql() {
      return field.type() instanceof Types.TimestampType || field.type() instanceof Types.DateType
          ? limit
          : bound;
    }

    /** Completes "the rows ...". */
    public String describe() {
      return "whose " + column + " is before " + limit;
    }
  }

  /** Whether a text or a number stands for a time before the limit. A Spark task may ask. */
  public record IsOld(RowTimeFormat format, Instant limit, LocalDateTime local)
      implements Serializable {
    public boolean test(@Nullable Object value) {
      return format.isBefore(value, limit, local);
    }
  }

  /**
   * Only the table's own properties count, since rows must not go by a slip in a namespace or a
   * call.
   */
  static Optional<RowAge> of(PolicySettings settings, ZoneId zone, List<String> notes) {
    Optional<Setting> age = ofTable(settings, PolicyKey.ROW_MAX_AGE, notes);
    Optional<Setting> column = ofTable(settings, PolicyKey.ROW_TIME_COLUMN, notes);
    Optional<Setting> format = ofTable(settings, PolicyKey.ROW_TIME_FORMAT, notes);
    if (age.flatMap(Setting::durationOrNone).isEmpty()) {
      return Optional.empty();
    }
    if (column.isEmpty()) {
      throw age.get()
          .refused(
              "It needs the table property "
                  + PolicyKey.ROW_TIME_COLUMN.property()
                  + ", which names the column that holds each row's time");
    }
    return Optional.of(new RowAge(age.get(), column.get(), format, zone, settings.force()));
  }

  /** Refuses an age under one day, unless the call has {@code force}. */
  public void requireLongEnough() {
    if (!force && age.duration().compareTo(RetentionPolicy.SHORTEST_UNFORCED) < 0) {
      throw ErrorCode.MAX_AGE_TOO_SHORT.exception(
          "%s, set %s, cannot be '%s': under one day, a slip of the unit would delete nearly every"
              + " row. Give at least 1d, or pass force => true.",
          age.key(), age.place(), age.text());
    }
  }

  /** The rows that are too old at an instant. Refuses a column that is missing or holds no time. */
  public Cutoff cutoff(Schema schema, Instant now) {
    Types.NestedField field = field(schema);
    String name = schema.findColumnName(field.fieldId());
    Instant instant = now.minus(age.duration()).truncatedTo(ChronoUnit.MICROS);
    if (field.type().equals(Types.TimestampType.withZone())) {
      return new Cutoff(field, name, instant, DateTimeUtil.microsFromInstant(instant), null);
    }
    LocalDateTime local = wallClock(instant);
    if (field.type().equals(Types.TimestampType.withoutZone())) {
      return new Cutoff(field, name, local, DateTimeUtil.microsFromTimestamp(local), null);
    }
    if (field.type().equals(Types.DateType.get())) {
      // A day goes once all of it is too old.
      return new Cutoff(field, name, local.toLocalDate(), local.toLocalDate().toEpochDay(), null);
    }
    RowTimeFormat written = format.map(RowTimeFormat::of).orElse(RowTimeFormat.ISO);
    IsOld isOld = new IsOld(written, instant, local);
    if (field.type() instanceof Types.StringType) {
      return new Cutoff(
          field, name, instant, written.textAbove(local.toLocalDate()).orElse(null), isOld);
    }
    if ((field.type() instanceof Types.IntegerType || field.type() instanceof Types.LongType)
        && !written.equals(RowTimeFormat.ISO)) {
      Long count = written.asNumber(instant).orElse(null);
      return new Cutoff(field, name, instant, count, count == null ? isOld : null);
    }
    throw column.refused(
        "That column is of type %s. Name a DATE, TIMESTAMP, TIMESTAMP_NTZ or STRING column, or an INT or BIGINT with row-time-format"
            .formatted(field.type()));
  }

  /** Where the clocks go back, a row of the repeated hour may be of its second pass. */
  private LocalDateTime wallClock(Instant instant) {
    LocalDateTime local = LocalDateTime.ofInstant(instant, zone);
    ZoneOffsetTransition repeated = zone.getRules().getTransition(local);
    return repeated != null && instant.isBefore(repeated.getInstant())
        ? repeated.getDateTimeAfter()
        : local;
  }

  private Types.NestedField field(Schema schema) {
    Map<String, Integer> ids = TypeUtil.indexByName(schema.asStruct());
    String typed = column.text().strip();
    String plain = ids.containsKey(typed) ? typed : typed.replace("`", "");
    List<String> matches =
        ids.containsKey(plain)
            ? List.of(plain)
            : ids.keySet().stream().filter(plain::equalsIgnoreCase).toList();
    if (matches.size() != 1) {
      throw column.refused(
          matches.isEmpty()
              ? "The table has no such column. "
                  + Keywords.didYouMean(plain, List.copyOf(ids.keySet()))
                  + "If it was renamed, give its new name"
              : "Several columns differ from it only in letter case. Spell it exactly");
    }
    Types.NestedField field = schema.findField(matches.get(0));
    if (schema.accessorForField(field.fieldId()) == null) {
      throw column.refused(
          "It lies in an array or a map, so a row has many. Name a column, or a field of a struct");
    }
    return field;
  }

  private static Optional<Setting> ofTable(
      PolicySettings settings, PolicyKey key, List<String> notes) {
    Optional<Setting> called = settings.called(key);
    if (called.isPresent()) {
      throw called
          .get()
          .refused(
              "It is a table property only, also with force. Set %s on the table whose old rows may go"
                  .formatted(key.property()));
    }
    Optional<Setting> stored = settings.stored(key);
    if (stored.isPresent() && !settings.isOnTable(stored.get())) {
      notes.add(
          "%s, set %s, is ignored: it counts only as a property of the table itself."
              .formatted(stored.get().key(), stored.get().place()));
      return Optional.empty();
    }
    return stored;
  }
}
