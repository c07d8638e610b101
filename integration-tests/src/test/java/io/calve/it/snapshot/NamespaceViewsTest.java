package io.calve.it.snapshot;

import static io.calve.it.snapshot.Copies.FIVE;
import static io.calve.it.snapshot.Copies.rows;
import static io.calve.it.snapshot.Copies.withSource;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import java.util.List;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class NamespaceViewsTest {
  private final Lake prod = withSource(CatalogKind.JDBC);

  @EverySparkLine
  @Test
  void copiedViewsReadTheCopiesHoweverTheyNameTheTables() {
    Lake test = Lake.fresh(CatalogKind.REST);
    Lake other = withSource(CatalogKind.JDBC);
    String bare = prod.ns().substring("lake.".length());
    prod.run(
        "CREATE VIEW ${ns}.a_outer (n) AS SELECT count(*) FROM ${ns}.src -- ${ns}.src",
        "CREATE VIEW ${ns}.mixed AS WITH src AS (SELECT ${ns}.src.* FROM ${ns}.`src`)"
            + " SELECT 'ü😀 ${ns}.src' AS text, (SELECT n FROM ${ns}.a_outer) AS n, count(*) AS ours,"
            + " (SELECT count(*) FROM "
            + other.name("src")
            + ") AS theirs, (SELECT count(*) FROM ${ns}.src.snapshots) AS commits FROM src");
    prod.sql("USE ${ns}");
    try {
      prod.sql(
          "CREATE VIEW short AS SELECT %s.src.id FROM %s.src WHERE id IN (SELECT id FROM src)"
              .formatted(bare, bare));
    } finally {
      prod.sql("USE spark_catalog.default");
    }

    List<Row> result = prod.sql(copy(test, ", views => true"));
    test.sql("INSERT INTO ${ns}.src VALUES (6, 'test')");

    assertThat(Lake.notes(result.get(0))).contains("a_outer, mixed, short");
    assertThat(rows(test, "mixed")).containsExactly("ü😀 " + prod.name("src") + "|6|6|5|2");
    assertThat(rows(test, "short")).hasSize(6);
    assertThat(rows(prod, "short")).hasSize(5);
  }

  @Test
  void onlyACopiedViewIsReplacedOrDropped() {
    Lake test = Lake.fresh();
    prod.run(
        "CREATE VIEW ${ns}.v AS SELECT id FROM ${ns}.src",
        "CREATE VIEW ${ns}.own AS SELECT 1 AS x");
    test.sql("CREATE VIEW ${ns}.own AS SELECT 2 AS x");

    assertThat(Lake.notes(prod.one(copy(test, "")))).contains("own, v", "views => true");
    String refresh = copy(test, ", views => true, if_exists => 'replace'");
    prod.refused(refresh, "CALVE_VIEW_NOT_COPIED", "own", "no copy");
    assertThat(rows(test, "v")).hasSize(5);

    prod.run(
        "DROP VIEW ${ns}.own",
        "CREATE OR REPLACE VIEW ${ns}.v AS SELECT max(id) AS id FROM ${ns}.src");
    prod.sql(refresh);
    assertThat(rows(test, "v")).containsExactly("5");

    test.sql("CALL system.drop_snapshot_table('${ns}.*')");
    assertThat(views(test)).containsExactly("own");
    assertThat(rows(test, "own")).containsExactly("2");
  }

  @Test
  void viewsThatCannotFollowAreRefused() {
    Lake hadoop = Lake.fresh(CatalogKind.HADOOP);
    Lake test = Lake.fresh();
    prod.sql("CREATE VIEW ${ns}.v AS SELECT id FROM IDENTIFIER('${ns}' || '.src')");

    prod.refused(copy(hadoop, ", views => true"), "CALVE_VIEW_NOT_COPIED", "holds no");
    assertThat(hadoop.exists("src")).isFalse();

    prod.refused(copy(test, ", views => true"), "CALVE_VIEW_NOT_COPIED", "IDENTIFIER");
    assertThat(views(test)).isEmpty();
    assertThat(rows(test, "src")).isEqualTo(FIVE);
  }

  private static List<String> views(Lake lake) {
    return lake.sql("SHOW VIEWS IN ${ns}").stream()
        .filter(row -> !row.<Boolean>getAs("isTemporary"))
        .map(row -> row.getString(1))
        .toList();
  }

  private static String copy(Lake to, String more) {
    return "CALL system.snapshot_table('${ns}.*', '" + to.ns() + ".*'" + more + ")";
  }

  @Test
  void aViewOfAnExcludedTableIsNamed() {
    Lake test = Lake.fresh();
    prod.run(
        "CREATE TABLE ${ns}.big USING iceberg AS SELECT 1 AS id",
        "CREATE VIEW ${ns}.v AS SELECT * FROM ${ns}.big");

    List<Row> result = prod.sql(copy(test, ", views => true, exclude => '${ns}.big'"));

    assertThat(Lake.notes(result.get(0)))
        .contains("v cannot be read: it needs " + prod.name("big"));
  }
}
