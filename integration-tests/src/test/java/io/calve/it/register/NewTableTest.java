package io.calve.it.register;

import static io.calve.it.register.Landing.assertCounts;
import static io.calve.it.register.Landing.call;
import static io.calve.it.support.Lake.notes;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.Lake;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.SchemaParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class NewTableTest {
  private final Lake lake = Lake.fresh();
  private final Landing in = new Landing(lake);

  @ParameterizedTest
  @EnumSource(CatalogKind.class)
  void oneCommitCreatesAndFillsATableInEveryCatalog(CatalogKind kind) {
    Landing landing = new Landing(Lake.fresh(kind));
    landing.file("region=eu/f.parquet", 1);

    landing.register("properties => map('team', 'orders')");

    BaseTable table = landing.lake().table("t");
    assertThat(table.operations().current().previousFiles()).isEmpty();
    assertThat(table.properties())
        .containsEntry("team", "orders")
        .containsEntry("gc.enabled", "false")
        .containsEntry("calve.gc-disabled-by", "register_files");
    assertThat(landing.ids()).containsExactly(1L);
    landing.file("region=us/f.parquet", 2);
    assertCounts(landing.register(), "added=1 already_registered=1");
    assertThat(landing.ids("WHERE region = 'us'")).containsExactly(2L);
  }

  @Test
  void theSchemaIsTheUnionOfTheFilesWidened() {
    in.row("a.parquet", "optional int32 id; optional binary name (STRING);", 1, "a");
    in.row("b.parquet", "optional int64 ID; optional int32 qty;", 5_000_000_000L, 7);

    in.register();

    assertThat(lake.rows("SELECT id, name, qty FROM ${ns}.t"))
        .containsExactly("1|a|null", "5000000000|null|7");
  }

  @Test
  void gcStaysAsTheUserSetItOrOnOverTheTablesOwnFiles() {
    in.file("f.parquet", 1);

    assertThat(notes(in.register("properties => map('gc.enabled', 'true')"))).contains("purge");
    lake.sql("CALL system.register_files('${ns}.own', '${dir}/in', location => '${dir}')");

    assertThat(lake.table("t").properties())
        .containsEntry("gc.enabled", "true")
        .doesNotContainKey("calve.gc-disabled-by");
    assertThat(lake.table("own").properties()).doesNotContainKey("gc.enabled");
  }

  @Test
  void theCallThatCreatedATableCanBeRepeated() {
    in.file("region=eu/f.parquet", 1);
    String[] arguments = {
      "schema => 'id bigint NOT NULL COMMENT \"key\", name string'",
      "partitioned_by => 'Region, bucket(4, ID)'",
      "properties => map('format-version', '1')"
    };

    in.register(arguments);
    in.file("region=us/f.parquet", 2);

    assertCounts(in.register(arguments), "added=1 already_registered=1");
    assertThat(lake.table("t").schema().findField("id").doc()).isEqualTo("key");
    assertThat(lake.table("t").operations().current().formatVersion()).isEqualTo(1);
    assertThat(in.ids("WHERE id = 2 AND region = 'us'")).containsExactly(2L);
  }

  @Test
  void argumentsThatDisagreeWithTheTableAreRefused() {
    in.withTable("PARTITIONED BY (bucket(4, id))").file("f.parquet", 1);

    lake.refused(call("schema => 'id int, name string'"), "CALVE_TABLE_MISMATCH", "`id`", "int");
    lake.refused(call("schema => 'id bigint'"), "CALVE_TABLE_MISMATCH", "`name`");
    lake.refused(call("partitioned_by => 'bucket(8, id)'"), "CALVE_TABLE_MISMATCH", "bucket(4");
    lake.refused(call("partitioned_by => ''"), "CALVE_TABLE_MISMATCH", "partitioned_by");
    assertThat(lake.table("t").snapshots()).isEmpty();

    String json = SchemaParser.toJson(lake.table("t").schema());
    assertThat(notes(in.register("schema => '" + json + "'", "properties => map('k', 'v')")))
        .contains("not set: k");
    assertThat(in.ids()).containsExactly(1L);
  }

  @Test
  void aRefusedCallLeavesNoTableAndNoFile() {
    in.file("f.parquet", 1);
    String location = "location => '${dir}/table'";

    lake.refused(call(location, "schema => 'id bigint, name int'"), "CALVE_INCOMPATIBLE_FILES");
    lake.refused(call(location, "schema => 'id bigint,'"), "CALVE_INVALID_SCHEMA");
    lake.refused(call(location, "partitioned_by => 'days(id)'"), "CALVE_INVALID_PARTITIONING");
    lake.refused(call(location, "partitioned_by => 'ts'"), "CALVE_INVALID_PARTITIONING", "`ts`");
    lake.refused(call("properties => map('format-version', '9')"), "CALVE_CANNOT_CREATE_TABLE");
    lake.refused(call("properties => map('calve.ledger', 'x')"), "CALVE_INVALID_ARGUMENT");

    assertThat(lake.exists("t")).isFalse();
    assertThat(lake.dir().resolve("table")).doesNotExist();
  }

  @Test
  void aViewIsNotReplaced() {
    in.file("f.parquet", 1);
    lake.sql("CREATE VIEW ${ns}.t AS SELECT 1 AS id");

    lake.refused(call(), "CALVE_NOT_AN_ICEBERG_TABLE", "view");
  }

  @Test
  void aFolderWithoutDataCreatesATableOnlyFromAGivenSchema() {
    in.text("_SUCCESS", "");

    assertThat(notes(in.register())).contains("not created");
    assertThat(lake.exists("t")).isFalse();

    assertThat(in.register("schema => 'id bigint'").<Long>getAs("snapshot_id")).isNull();
    assertThat(in.ids()).isEmpty();
  }
}
