package io.calve.it.job;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.calve.Procedures;
import io.calve.it.sink.Samples;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.List;
import org.junit.jupiter.api.Test;

@EverySparkLine
class ProcedureJobTest {
  private final Lake lake = Lake.fresh();
  private final String table = lake.name("t");

  @Test
  void jsonIsOneObjectARowWithEveryColumnAndExactNumbers() {
    String first = Samples.land(lake.dir().resolve("a,b"), 1);
    String second = Samples.land(lake.dir().resolve("c d"), 2);
    String third = Samples.land(lake.dir().resolve("${e}"), 3);

    JsonNode row =
        Outcome.of(
                "register_files",
                "--table",
                table,
                "--source",
                first,
                second,
                "--source=" + third,
                "--properties",
                "comment=a=1, 20%",
                "--properties",
                "x=@y",
                "--json")
            .row();

    assertThat(row.fieldNames())
        .toIterable()
        .containsExactly(Procedures.find("register_files").orElseThrow().schema().fieldNames());
    assertThat(row.get("snapshot_id").longValue())
        .isEqualTo(lake.table("t").currentSnapshot().snapshotId());
    assertThat(row.get("added_bytes").longValue())
        .isEqualTo(Lake.files(lake.dir()).values().stream().mapToLong(size -> size).sum());
    assertThat(lake.table("t").properties())
        .containsEntry("comment", "a=1, 20%")
        .containsEntry("x", "@y");
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("1", "2", "3");
  }

  @Test
  void oneWideRowIsListedDownwardsWithHumanSizesAndItsFilesAndNotesBelow() {
    List.of(1, 2, 3).forEach(id -> Samples.land(lake.dir(), id));
    String bad = Samples.land(lake.dir().resolve("bad.parquet"), new byte[] {1, 2, 3});

    Outcome outcome =
        Outcome.of("register_files", "--dry-run", "--table", table, "--source", "" + lake.dir());

    assertThat(outcome.status()).isZero();
    assertThat(outcome.out())
        .containsPattern("^added_files_count +3\n")
        .containsPattern("\nadded_bytes +\\d\\.\\d KiB\n")
        .containsPattern("\nsnapshot_id +NULL\n")
        .containsPattern("\nrejected: \\S*" + Path.of(bad).getFileName() + ": ")
        .contains("\nnote: ")
        .doesNotContain("Running");
    assertThat(outcome.err()).contains("Running register_files");
    assertThat(lake.exists("t")).isFalse();
  }

  @Test
  void mapsSwitchesAndTheCatalogReachTheProcedure() {
    lake.run(
        "CREATE TABLE ${ns}.t AS SELECT 1 AS id",
        "INSERT OVERWRITE ${ns}.t VALUES (2)",
        "INSERT OVERWRITE ${ns}.t VALUES (3)");
    String policy = " --policy max-age=0s --policy min-snapshots=2 --force";
    String inCatalog = " --catalog lake --table " + table.substring("lake.".length());

    List<JsonNode> plan = run("--json explain_retention" + inCatalog + policy).rows();
    assertThat(plan)
        .extracting(row -> row.get("decision").asText())
        .containsExactly("expire", "keep", "keep");
    assertThat(
            OffsetDateTime.parse(plan.get(2).get("committed_at").asText())
                .toInstant()
                .toEpochMilli())
        .isEqualTo(lake.table("t").currentSnapshot().timestampMillis());
    assertThat(run("explain_retention" + inCatalog + policy).out())
        .containsPattern("^ *snapshot_id +committed_at +decision +reasons +exclusive_bytes\n-");

    run("expire_by_policy --dry-run false --json" + inCatalog + policy).row();
    assertThat(lake.table("t").snapshots()).hasSize(2);

    JsonNode copy =
        run("snapshot_table --no-pin --json --source-table " + table + " --table " + table + "2")
            .row();
    assertThat(copy.get("pin").isNull()).isTrue();
    assertThat(lake.rows("SELECT id FROM ${ns}.t2")).containsExactly("3");
  }

  @Test
  void aFailureExitsWithOneAndPrintsOnlyItsCodedError() {
    Outcome outcome = run("expire_by_policy --json --table " + table);

    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.err()).contains("\n[CALVE_TABLE_NOT_FOUND]").doesNotContain("\tat ");
    assertThat(run("expire_by_policy --verbose --table " + table).err()).contains("\tat io.calve");
  }

  private static Outcome run(String line) {
    return Outcome.of(line.split(" "));
  }
}
