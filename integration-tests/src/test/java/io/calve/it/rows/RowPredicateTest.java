package io.calve.it.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.rows.RowPredicate;
import io.calve.rows.RowPredicate.FileFilters;
import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.expressions.StrictMetricsEvaluator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The table has one row in each file, so that bounds can tell all that a filter expresses. */
@EverySparkLine
class RowPredicateTest {
  private static Lake lake;
  private static Table table;
  private static Dataset<Row> rows;
  private static final Map<Integer, DataFile> FILES = new HashMap<>();

  @BeforeAll
  static void create() {
    lake = Lake.fresh();
    lake.run(
        "CREATE TABLE ${ns}.t (id int, n bigint, s string, day date, ts timestamp, x double,"
            + " d decimal(5,2), ok boolean, p struct<a:int>) USING iceberg PARTITIONED BY (id)",
        "INSERT INTO ${ns}.t VALUES"
            + " (1, 5, 'ab', DATE '2026-01-01', TIMESTAMP '2026-01-01 23:30:00', 1, 1.5, true, struct(1)),"
            + " (2, 9, 'b', DATE '2026-02-01', TIMESTAMP '2026-02-01 10:00:00', double('NaN'), 2.5, false, struct(2)),"
            + " (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)");
    table = lake.table("t");
    rows = lake.spark().table(lake.name("t"));
    table
        .newScan()
        .includeColumnStats()
        .planFiles()
        .forEach(task -> FILES.put(task.partition().get(0, Integer.class), task.file()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          n < 7                                 | [1]       | [1]       | [1]
          NOT (7 > N)                           | [2]       | [2]       | [2]
          n <> 5 OR n IS NULL                   | [2, 3]    | [2, 3]    | [2, 3]
          n NOT IN (5, 6)                       | [2]       | [2]       | [2]
          n IN (1,2,3,4,5,6,7,8,10,11,12,13)    | [1]       | [1]       | [1]
          n NOT IN (5, NULL)                    | []        | [1, 2, 3] | []
          day >= "2026-01-15"                   | [2]       | [2]       | [2]
          d = 2.5 AND NOT ok                    | [2]       | [2]       | [2]
          s LIKE 'a%'                           | [1]       | [1]       | []
          x > 5                                 | [2]       | [1, 2]    | []
          p.a = 2                               | [2]       | [1, 2, 3] | []
          n % 2 = 1 AND ts < '2026-01-20'       | [1]       | [1]       | []
          1 = 1                                 | [1, 2, 3] | [1, 2, 3] | [1, 2, 3]
          1 = 0                                 | []        | []        | []
          """)
  void filtersEncloseTheMatchingRows(String text, String matching, String atMost, String atLeast) {
    RowPredicate predicate = RowPredicate.of(lake.spark(), text);
    FileFilters filters = predicate.filters(lake.spark(), table.schema());
    Set<Integer> possible = new TreeSet<>();
    Set<Integer> certain = new TreeSet<>();
    FILES.forEach(
        (id, file) -> {
          if (new InclusiveMetricsEvaluator(table.schema(), filters.possible()).eval(file)) {
            possible.add(id);
          }
          if (new StrictMetricsEvaluator(table.schema(), filters.certain()).eval(file)) {
            certain.add(id);
          }
        });

    assertThat(matching(predicate)).hasToString(matching).containsAll(certain).isSubsetOf(possible);
    assertThat(possible).allSatisfy(id -> assertThat(atMost).contains(id.toString()));
    assertThat(FILES.keySet())
        .filteredOn(id -> atLeast.contains(id.toString()))
        .isSubsetOf(certain);
  }

  @Test
  void keepsItsOwnTimeAndZone() {
    Instant now = Instant.parse("2026-01-02T08:00:00Z");
    String text = "CAST(ts AS date) = current_date() AND ts < now() AND ts > '2026-01-02 00:00:00'";

    assertThat(matching(new RowPredicate(text, now, ZoneId.of("Europe/Berlin"))))
        .containsExactly(1);
    assertThat(matching(new RowPredicate(text, now, ZoneId.of("UTC")))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        " ",
        "rand() < 0.5",
        "id IN (SELECT 1)",
        "nothing = 1",
        "id + 1",
        "max(id) = 1",
        "true; DROP TABLE t",
        "true) OR (true",
        "input_file_name() = 'a'"
      })
  void refusesWhatIsNoFixedConditionOnTheColumns(String text) {
    assertThatThrownBy(
            () -> RowPredicate.of(lake.spark(), text).filters(lake.spark(), table.schema()))
        .hasMessageStartingWith("[CALVE_INVALID_ARGUMENT]")
        .hasMessageContaining("condition");
  }

  private static List<Integer> matching(RowPredicate predicate) {
    return rows.filter(predicate.on(rows)).select("id").collectAsList().stream()
        .map(row -> row.getInt(0))
        .sorted()
        .toList();
  }
}
