package io.calve.it.recover;

import static io.calve.it.recover.Backups.filesOf;
import static io.calve.it.recover.Backups.ids;
import static io.calve.it.recover.Backups.remove;
import static io.calve.it.recover.Backups.withTable;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.it.support.Lake;
import java.io.IOException;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The tag {@code earlier} is from before the partition column was widened. */
class WidenedPartitionsTest {
  private static final String TAGGED = "SELECT id, p FROM ${ns}.t VERSION AS OF 'earlier'";

  private final Lake lake = withTable(Lake.fresh());

  @BeforeEach
  void widen() {
    lake.run(
        "ALTER TABLE ${ns}.t CREATE TAG earlier",
        "ALTER TABLE ${ns}.t ALTER COLUMN p TYPE bigint",
        "INSERT INTO ${ns}.t VALUES (5, 5, 'b')");
  }

  @Test
  void theTagIsReadableAfterAnErasure() {
    lake.sql("CALL system.erase_rows('${ns}.t', 'id = 1')");

    assertThat(lake.rows(TAGGED)).containsExactly("2|0", "3|1", "4|0");
    assertThat(lake.rows(TAGGED + " WHERE p = 1")).containsExactly("3|1");
    assertThat(ids(lake, "t")).containsExactly("2", "3", "4", "5");
  }

  @Test
  void theTagIsReadableAfterARepair() {
    remove(filesOf(lake, "t", 1).get(0));

    lake.sql("CALL system.repair_table('${ns}.t', drop_lost => true)");

    assertThat(lake.rows(TAGGED)).containsExactly("2|0", "4|0");
    assertThat(verified().<String>getAs("status")).isEqualTo("ok");
  }

  @Test
  void verifyTableReportsATagThatItsOwnSchemaCannotRead() throws IOException {
    Table table = lake.table("t");
    table.rewriteManifests().clusterBy(file -> "all").commit();
    // As an earlier erasure left it: today's manifests, under the schema of the tag.
    ObjectNode json =
        (ObjectNode) new ObjectMapper().readTree(SnapshotParser.toJson(table.currentSnapshot()));
    TableOperations operations = lake.table("t").operations();
    TableMetadata base = operations.current();
    json.put("snapshot-id", 7)
        .put("schema-id", 0)
        .put("sequence-number", base.lastSequenceNumber() + 1);
    operations.commit(
        base,
        TableMetadata.buildFrom(base)
            .addSnapshot(SnapshotParser.fromJson(json.toString()))
            .setRef("earlier", SnapshotRef.tagBuilder(7).build())
            .build());

    Row result = verified();

    assertThat(result.<String>getAs("status")).isEqualTo("damaged");
    assertThat(Lake.notes(result)).contains("The tag earlier cannot be read");
  }

  private Row verified() {
    return lake.one("CALL system.verify_table('${ns}.t')");
  }
}
