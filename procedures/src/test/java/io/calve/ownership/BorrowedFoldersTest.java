package io.calve.ownership;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.records.BorrowedFolders;
import io.calve.storage.Location;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class BorrowedFoldersTest {
  private static final BorrowedFolders NONE = new BorrowedFolders(List.of(), List.of());
  private static final List<Location> HOME = List.of(Location.of("s3://b/lake/t"));
  private static final String VERSION_1 =
      "{\"version\":1,\"folders\":[\"s3://b/lake\"],\"own\":[\"s3://b/lake/t\"],\"check\":\"fbd2c8cd\"}";

  @Test
  void firstVersionIsReadAndWrittenUnchanged() {
    Ownership table = Ownership.of(table(VERSION_1));

    assertThat(table.owns("s3a://b/lake/t/data/x")).isTrue();
    assertThat(table.owns("s3a://b/lake/in/x")).isFalse();
    assertThat(table.mayDelete("s3a://b/lake/in/x", true)).isTrue();
    assertThat(table.mayDelete("s3a://b/lake/t/_calve/ledger/x", true)).isFalse();
    assertThat(NONE.plus(List.of(Location.of("s3://b/lake/")), HOME).changedSince(NONE))
        .containsExactly(Map.entry("calve.borrowed", VERSION_1));
  }

  @Test
  void newerOrAlteredRecordIsRefused() {
    assertThatThrownBy(() -> Ownership.of(table(VERSION_1.replace(":1,", ":2,"))))
        .hasMessageStartingWith("[CALVE_UNSUPPORTED_FORMAT_VERSION]");
    assertThatThrownBy(() -> Ownership.of(table(VERSION_1.replace("lake\"]", "pond\"]"))))
        .hasMessageStartingWith("[CALVE_DAMAGED_RECORD]");
  }

  @Test
  void manyFilesShrinkToFewFoldersThatStillHoldThemAndNotTheTable() {
    List<Location> files =
        IntStream.range(0, 5000)
            .mapToObj(n -> Location.of("s3://b/lake/in" + n % 50 + "/f" + n))
            .toList();

    BorrowedFolders borrowed = NONE.plus(files, HOME);

    assertThat(borrowed.folders()).containsExactly(Location.of("s3://b/lake"));
    assertThat(files).allMatch(borrowed::mayHold);
    assertThat(borrowed.mayHold(Location.of("s3://b/lake/t/data/x"))).isFalse();
    assertThat(borrowed.plus(files, HOME).changedSince(borrowed)).isEmpty();
  }

  private static TableMetadata table(String record) {
    return TableMetadata.newTableMetadata(
        new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())),
        PartitionSpec.unpartitioned(),
        "s3://b/lake/t",
        Map.of("calve.borrowed", record, "write.data.path", "s3://b/lake/in"));
  }
}
