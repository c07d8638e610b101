package io.calve.it.recover;

import static io.calve.it.recover.Harm.VERIFY;
import static io.calve.it.recover.Harm.VERIFY_DEEP;
import static io.calve.it.recover.Harm.counts;
import static io.calve.it.recover.Harm.problems;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.job.Outcome;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import io.calve.it.support.MeteredFileSystem.Request;
import io.calve.it.support.MeteredFileSystem.Verb;
import io.calve.ledger.Ledger;
import io.calve.records.Pin;
import io.calve.transfer.ByteCopy;
import io.calve.work.Jobs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VerifyTableTest {
  @Test
  @EverySparkLine
  void everyKindOfLossIsNamedOnThreadsAndInAJob() throws Exception {
    Lake lake = Harm.withTable(Lake.fresh(), 2);
    lake.run("DELETE FROM ${ns}.t WHERE id = 3");
    String gone = Harm.dataFile(lake, 1);
    lake.table("t").newDelete().deleteFile(gone).commit();
    assertThat(counts(lake.one(VERIFY))).isEqualTo("ok|12|0|0");

    Harm.remove(gone);
    Harm.cut(Harm.dataFile(lake, 3));
    Harm.remove(Harm.deleteFile(lake));
    Harm.flip(lake.table("t").snapshots().iterator().next().manifestListLocation(), 0);

    Row result = lake.one(VERIFY);
    assertThat(counts(result)).isEqualTo("damaged|12|4|4");
    assertThat(problems(result))
        .containsExactly(
            "deletes|missing|1|true",
            "data|wrong_size|2|true",
            "data|missing|2|false",
            "manifest_list|unreadable|2|false");
    lake.spark().conf().set(Jobs.THRESHOLD_SETTING, 0);
    try {
      assertThat(lake.jobsOf(() -> assertThat(lake.one(VERIFY_DEEP)).isEqualTo(result)))
          .anyMatch(job -> job.startsWith("Calve: check"));
    } finally {
      lake.spark().conf().unset(Jobs.THRESHOLD_SETTING);
    }
  }

  @Test
  void aNamespaceGetsARowForEachTableAndTheJobExitsWithThree() {
    Lake lake = Harm.withTable(Lake.fresh(), 1);
    lake.run(
        "CREATE TABLE ${ns}.empty (id int) USING iceberg",
        "CREATE TABLE ${ns}.lost (id int) USING iceberg");
    Harm.cut(Harm.manifestOf(lake, Harm.dataFile(lake, 1)));
    Harm.remove(lake.table("lost").operations().current().metadataFileLocation());

    assertThat(lake.sql("CALL system.verify_table('${ns}.*')"))
        .extracting(Harm::problems)
        .containsExactly(
            List.of(), List.of("record|missing|null|true"), List.of("manifest|wrong_size|2|true"));
    assertThat(Outcome.of("verify_table", "--table", lake.name("t")).status()).isEqualTo(3);
    assertThat(Outcome.of("verify_table", "--table", lake.name("empty")).status()).isZero();
  }

  @Test
  void aMetadataFileThatIsCutShortIsReported() {
    Lake lake = Lake.fresh(CatalogKind.HADOOP);
    lake.run("CREATE TABLE ${ns}.t (id int) USING iceberg");
    Harm.cut(lake.table("t").operations().current().metadataFileLocation());

    assertThat(problems(lake.one(VERIFY))).containsExactly("record|unreadable|null|true");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro"})
  void aDeepLookPassesEveryTypeAndFindsChangedBytes(String format) {
    Lake lake = Lake.fresh();
    lake.run(
        """
        CREATE TABLE ${ns}.t USING iceberg TBLPROPERTIES ('write.format.default'='%s') AS SELECT
          CAST(id AS int) AS id, repeat(md5(CAST(id AS string)), 2) || 'é😀' AS text,
          IF(id = 1, NULL, IF(id = 2, double('NaN'), -0.0D * id)) AS d, CAST(id / 7 AS float) AS f,
          CAST(id - 9.5 AS decimal(20, 3)) AS n, date_add(DATE '1500-01-01', CAST(id AS int)) AS day,
          timestamp_micros(id * 1000001 - 5000000) AS at, CAST(timestamp_micros(id * 7) AS timestamp_ntz) AS wall,
          unhex(sha2(CAST(id AS string), 256)) AS bytes, id > 5 AS flag, CAST(NULL AS int) AS nothing,
          IF(id = 3, NULL, named_struct('x', id, 'y', IF(id = 4, NULL, 0.5D))) AS point,
          array(id, NULL) AS list, map('k', id) AS counts
        FROM range(0, 300, 1, 1)"""
            .formatted(format),
        "ALTER TABLE ${ns}.t ALTER COLUMN id TYPE bigint",
        "ALTER TABLE ${ns}.t DROP COLUMN flag");
    Harm.assertSound(lake, "t");

    ContentFile<?> file = Harm.live(lake, "t").get(0);
    Harm.flip(file.location(), format.equals("parquet") ? 100 : -8);

    assertThat(problems(lake.one(VERIFY))).isEmpty();
    assertThat(problems(lake.one(VERIFY_DEEP))).containsExactly("data|unreadable|300|true");
  }

  @Test
  void rowsOutsideTheirBoundsOrCountsAreWrongMetrics() {
    Lake lake = Harm.withTable(Lake.fresh(), 3);
    lake.run("DELETE FROM ${ns}.t WHERE id = 3");
    Table table = lake.table("t");
    DataFile real =
        (DataFile)
            Harm.live(lake, "t").stream()
                .filter(DataFile.class::isInstance)
                .findAny()
                .orElseThrow();
    Map<Integer, ByteBuffer> high = Map.of(1, Conversions.toByteBuffer(Types.LongType.get(), 99L));
    AppendFiles append = table.newAppend();
    for (Metrics metrics :
        List.of(
            new Metrics(3L, null, null, null, null),
            new Metrics(2L, null, null, Map.of(1, 1L), null),
            new Metrics(2L, null, null, null, null, high, high))) {
      String path = real.location() + UUID.randomUUID();
      ByteCopy.copy(
          table.io().newInputFile(real), real.fileSizeInBytes(), table.io().newOutputFile(path));
      append.appendFile(
          DataFiles.builder(table.spec()).copy(real).withPath(path).withMetrics(metrics).build());
    }
    append.commit();
    Harm.flip(Harm.deleteFile(lake), 20);

    assertThat(problems(lake.one(VERIFY_DEEP)))
        .containsExactlyInAnyOrder(
            "deletes|unreadable|1|true",
            "data|wrong_metrics|3|true",
            "data|wrong_metrics|2|true",
            "data|wrong_metrics|2|true");
  }

  @Test
  void statisticsAndCalvesOwnRecordsAreChecked() {
    Lake lake = Lake.fresh();
    lake.spark().range(0, 2, 1, 1).write().parquet(lake.dir() + "/in");
    lake.run(
        "CALL system.register_files('${ns}.t', '${dir}/in')",
        "CALL ${catalog}.system.compute_table_stats('${ns}.t')",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')");
    Harm.assertSound(lake, "t");
    BaseTable table = lake.table("t");

    Harm.remove(table.statisticsFiles().get(0).path());
    Harm.remove(Ledger.files(table.operations().current()).get(0));
    table.manageSnapshots().removeTag(Pin.all(table.operations().current()).get(0).name()).commit();

    Row result = lake.one(VERIFY);
    assertThat(problems(result))
        .containsExactlyInAnyOrder(
            "statistics|missing|null|true", "record|missing|null|true", "record|missing|null|true");
    assertThat(Lake.notes(result)).contains("ledger is lost", lake.name("c"));

    Row repaired = Harm.repaired(lake, "drop_lost => true");
    assertThat(counts(repaired)).isEqualTo("repaired|0|1|0|0");
    assertThat(Lake.notes(repaired)).contains("Not mended");
    assertThat(problems(lake.one(VERIFY))).hasSize(2).allMatch(each -> each.startsWith("record"));
  }

  @Test
  void manyFilesAreListedAndOnlyTheMissingOnesAreAskedFor() throws IOException {
    Lake lake = Lake.metered();
    lake.run("CREATE TABLE ${ns}.t (id bigint, p int) USING iceberg PARTITIONED BY (p)");
    Table table = lake.table("t");
    AppendFiles append = table.newAppend();
    List<String> paths = new ArrayList<>();
    for (int n = 0; n < 1200; n++) {
      String path = table.location() + "/data/p=" + n % 100 + "/" + n + ".parquet";
      paths.add(path);
      Files.createDirectories(Lake.local(path).getParent());
      Files.write(Lake.local(path), new byte[1]);
      append.appendFile(
          DataFiles.builder(table.spec())
              .withPath(path)
              .withPartitionPath("p=" + n % 100)
              .withFileSizeInBytes(1)
              .withRecordCount(1)
              .build());
    }
    append.commit();
    Harm.remove(paths.get(7));

    List<Request> requests =
        MeteredFileSystem.record(
            () -> assertThat(counts(lake.one(VERIFY))).isEqualTo("damaged|1202|1|1"));

    assertThat(requests).hasSizeLessThan(20);
    assertThat(requests)
        .filteredOn(request -> request.verb() == Verb.STAT && request.path().endsWith(".parquet"))
        .extracting(Request::path)
        .containsExactly(Lake.local(paths.get(7)).toString());

    paths.subList(8, 1200).forEach(Harm::remove);
    Row result = lake.one(VERIFY);
    assertThat(counts(result)).isEqualTo("damaged|1202|1193|1");
    assertThat(problems(result)).hasSize(1000);
  }
}
