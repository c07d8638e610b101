package io.calve.retention;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowAgeTest {
  private static final Schema SCHEMA =
      new Schema(
          optional(1, "Day", Types.DateType.get()),
          optional(2, "at", Types.TimestampType.withZone()),
          optional(3, "local", Types.TimestampType.withoutZone()),
          optional(4, "id", Types.LongType.get()),
          optional(5, "visits", Types.ListType.ofOptional(6, Types.DateType.get())));

  @ParameterizedTest
  @CsvSource({
    "at, Asia/Tokyo, 2026-12-25T16:00:00Z, 2026-12-24T16:00:00Z",
    "local, Asia/Tokyo, 2026-12-25T16:00:00Z, 2026-12-25T01:00",
    "day, Asia/Tokyo, 2026-12-25T16:00:00Z, 2026-12-25",
    "' `Day` ', UTC, 2026-12-25T16:00:00Z, 2026-12-24",
    // The hour from 02:00 came twice, and a row of 02:15 may be of the second.
    "local, Europe/Berlin, 2026-10-26T00:30:00Z, 2026-10-25T02:00",
    "local, Europe/Berlin, 2026-10-26T01:30:00Z, 2026-10-25T02:30"
  })
  void theCutoffIsInTheColumnsTypeAndThePolicysZone(
      String column, String zone, Instant now, String limit) {
    assertThat(age(column, zone).cutoff(SCHEMA, now).limit()).hasToString(limit);
  }

  @ParameterizedTest
  @CsvSource({"id, type long", "locl, Did you mean local", "visits.element, array"})
  void aColumnThatGivesNoRowATimeIsRefused(String column, String words) {
    assertThatThrownBy(() -> age(column, "UTC").cutoff(SCHEMA, Instant.EPOCH))
        .hasMessageContainingAll("CALVE_INVALID_POLICY", "row-time-column", words);
  }

  private static RowAge age(String column, String zone) {
    Map<String, String> properties =
        Map.of(
            "retention.row-max-age",
            "1d",
            "retention.row-time-column",
            column,
            "retention.time-zone",
            zone);
    return RetentionPolicy.resolve(
            Map.of(), List.of(RetentionPolicy.Scope.table("t", properties)), false, false)
        .rowAge()
        .orElseThrow();
  }
}
