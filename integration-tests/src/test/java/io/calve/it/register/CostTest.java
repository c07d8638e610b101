package io.calve.it.register;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.CalveActions;
import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import io.calve.it.support.MeteredFileSystem.Request;
import io.calve.it.support.MeteredFileSystem.Verb;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

class CostTest {
  private static final int BATCHES = Integer.getInteger("calve.batches", 120);

  private final Lake lake = Lake.metered();
  private final Landing in = new Landing(lake);

  @Test
  void aNewFileCostsOneRequestAndAKnownOneNone() {
    in.withTable("").copies("%d.parquet", 50);

    List<Request> first = register("");
    List<Request> second = register("");

    assertThat(first)
        .filteredOn(CostTest::isForData)
        .hasSize(50)
        .allMatch(r -> r.verb() == Verb.OPEN);
    assertThat(second).noneMatch(CostTest::isForData).noneMatch(r -> r.path().endsWith(".avro"));
  }

  @Test
  void storageThatListsByPrefixIsNotListedFolderByFolder() {
    in.copies("%d/f.parquet", 40);

    assertThat(register(""))
        .filteredOn(r -> r.verb() == Verb.LIST && r.path().startsWith(lake.dir().toString()))
        .hasSize(1);
    assertThat(lake.rows("SELECT count(*) FROM ${ns}.t")).containsExactly("40");
  }

  @Test
  void aLateBatchCostsLikeAnEarlyOneAndManifestsAreMerged() {
    in.copies("%d/f.parquet", BATCHES);
    List<Integer> requests = new ArrayList<>();

    for (int batch = 0; batch < BATCHES; batch++) {
      requests.add(register(String.valueOf(batch)).size());
    }

    Table table = lake.table("t");
    assertThat(requests.get(BATCHES - 1)).isLessThanOrEqualTo(requests.get(9) + 2);
    assertThat(table.currentSnapshot().allManifests(table.io())).hasSizeLessThan(100);
    assertThat(lake.rows("SELECT count(*) FROM ${ns}.t")).containsExactly(String.valueOf(BATCHES));
    Leftovers.assertNone(lake);
  }

  @Test
  void anotherWritersManifestsAreReadOnce() {
    for (int format = 1; format <= 2; format++) {
      lake.sql("DROP TABLE IF EXISTS ${ns}.t");
      in.withTable("TBLPROPERTIES ('format-version'='" + format + "')").copies("%d/f.parquet", 3);
      lake.sql("INSERT INTO ${ns}.t VALUES (5, 'e')");
      register("0");
      lake.sql("INSERT INTO ${ns}.t VALUES (6, 'f')");

      assertThat(register("1")).filteredOn(CostTest::opensManifest).hasSize(1);
      assertThat(register("2")).noneMatch(CostTest::opensManifest);
    }
  }

  @Test
  void batchesOfSeveralManifestsAreMergedToo() {
    in.withTable("TBLPROPERTIES ('commit.manifest.min-count-to-merge'='3')");
    for (int batch = 0; batch < 4; batch++) {
      in.file(batch + "a.parquet", batch);
      in.row(batch + "b.parquet", "optional int32 id (INTEGER(32,false));", batch);
      in.register("on_incompatible => 'rewrite'");
    }

    assertThat(lake.sql("SELECT path FROM ${ns}.t.manifests")).hasSizeLessThan(3);
    assertThat(in.ids()).hasSize(8);
    Leftovers.assertNone(lake);
  }

  private List<Request> register(String folder) {
    String source = MeteredFileSystem.location(in.path(folder));
    return MeteredFileSystem.record(
        () ->
            CalveActions.get(lake.spark()).registerFiles(lake.name("t")).source(source).execute());
  }

  private static boolean isForData(Request request) {
    return request.path().endsWith(".parquet");
  }

  private static boolean opensManifest(Request request) {
    return request.verb() == Verb.OPEN && request.path().matches(".*-m\\d+\\.avro");
  }
}
