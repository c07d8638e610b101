package io.calve.it.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.IOUtils;
import org.apache.hadoop.fs.FileUtil;
import org.apache.iceberg.catalog.ViewCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Never write these samples again. The pins and backups of {@code unowned} name no owner, and it
 * has neither positions of streaming writers nor a detached copy.
 */
@EverySparkLine
class StoredRecordsTest {
  @ParameterizedTest
  @ValueSource(strings = {"unowned", "owned"})
  void everyRecordStillDoesItsJob(String sample) throws IOException {
    Path folder = SharedSpark.root().resolve(sample);
    try (InputStream zip = getClass().getResourceAsStream("/stored/records-1-" + sample + ".zip")) {
      FileUtil.unZip(zip, folder.toFile());
    }
    Lake lake = SampleOfRecords.open(sample, folder);
    String db = sample + ".db.";
    String call = "CALL system.%s('" + db + "%s'%s)";

    assertThat(lake.sql(call.formatted("verify_table", "*", "")))
        .hasSize(sample.equals("owned") ? 7 : 6)
        .allMatch(row -> row.getAs("status").equals("ok"));
    // Column names and borrowed folders.
    lake.refused("ALTER TABLE " + db + "t ADD COLUMN extra string", "CALVE_COLUMN_NAME_IN_FILES");
    lake.refused(
        "ALTER TABLE " + db + "t SET LOCATION 'viewfs://" + sample + "/lake/landing'",
        "CALVE_UNSAFE_CHANGE",
        "borrowed");
    // A publication, a copy's condition, and a spared file.
    assertThat(status(lake, call.formatted("publish_snapshot_table", "draft", "")))
        .isEqualTo("unchanged");
    lake.sql(call.formatted("snapshot_table", "t", ", '" + db + "part', if_exists => 'replace'"));
    assertThat(lake.rows("SELECT id FROM " + db + "part")).containsExactly("2", "3", "4");
    assertThat(status(lake, call.formatted("erase_rows", "erased", ", 'id = 1'")))
        .isEqualTo("incomplete");
    // The marks of a backup and a restore, and the positions that a backup stores.
    lake.run(
        "DELETE FROM " + db + "restored",
        call.formatted("restore_table", "backup", ", '" + db + "restored'"),
        call.formatted("restore_table", "backup", ", '" + db + "anew'"));
    assertThat(lake.rows("SELECT id FROM " + db + "restored")).containsExactly("1", "2", "3", "4");
    assertThat(
            lake.rows(
                "SELECT summary['spark.sql.streaming.epochId'] FROM " + db + "anew.snapshots"))
        .containsExactly(sample.equals("owned") ? "7" : "null");
    // Pins, and the record of a backup.
    lake.sql(call.formatted("erase_rows", "t", ", 'id = 2'"));
    for (String table : List.of("t", "draft", "backup")) {
      assertThat(lake.rows("SELECT id FROM " + db + table)).containsExactly("1", "3", "4");
    }
  }

  @Test
  void aViewWithTheMarkOfVersion1IsACopy() throws IOException {
    Lake lake = Lake.fresh();
    lake.run("CREATE VIEW ${ns}.own AS SELECT 1 AS n", "CREATE VIEW ${ns}.copied AS SELECT 1 AS n");
    ViewCatalog views = (ViewCatalog) lake.iceberg();
    views
        .loadView(lake.identifier("copied"))
        .updateProperties()
        .set("calve.copy-of-view", IOUtils.resourceToString("/stored/view-mark-1.json", UTF_8))
        .commit();

    lake.sql("CALL system.drop_snapshot_table('${ns}.*')");

    assertThat(views.listViews(lake.identifier("own").namespace()))
        .containsExactly(lake.identifier("own"));
  }

  private static String status(Lake lake, String call) {
    return lake.one(call).getAs("status");
  }
}
