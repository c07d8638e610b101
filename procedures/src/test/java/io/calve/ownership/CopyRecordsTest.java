package io.calve.ownership;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.catalog.TableName;
import io.calve.records.CopyMark;
import io.calve.records.CopyMark.SourcePin;
import io.calve.records.Pin;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class CopyRecordsTest {
  private static final String ID = "0123456789abcdef";
  private static final String MARK_V1 =
      "{\"version\":1,\"uuid\":\"u1\",\"id\":\"0123456789abcdef\",\"ancestors\""
          + ":[\"s3://b/prod/t\"],\"pins\":[{\"source\":[\"lake\",\"prod\",\"a.b\"],\""
          + "source-uuid\":\"u0\",\"name\":\"calve-pin-0123456789abcdef\"}],\"exp"
          + "ires-at-ms\":2000,\"check\":\"f5d203dd\"}";
  private static final String PIN_V1 =
      "{\"version\":1,\"copy\":[\"lake\",\"test\",\"t\"],\"copy-uuid\":\"u1\",\"me"
          + "tadata-folder\":\"s3://b/test/t/metadata\",\"snapshot-id\":7,\"cre"
          + "ated-at-ms\":1000,\"expires-at-ms\":2000,\"check\":\"3b816a74\"}";

  @Test
  void firstVersionOfAMarkIsReadAndWrittenUnchanged() {
    CopyMark mark = CopyMark.of(table("u1", Map.of("calve.copy", MARK_V1))).orElseThrow();

    assertThat(mark.pins())
        .containsExactly(
            new SourcePin(TableName.of(List.of("lake", "prod", "a.b")), "u0", "calve-pin-" + ID));
    assertThat(mark.isDue(Instant.ofEpochMilli(1999))).isFalse();
    assertThat(mark.isDue(Instant.ofEpochMilli(2000))).isTrue();
    assertThat(mark.toJson()).isEqualTo(MARK_V1);
  }

  @Test
  void aPinThatNamesNoSourceIsReadAndThenCountsOnlyForItsOwn() {
    Pin pin = Pin.all(table("u0", Map.of("calve.pin." + ID, PIN_V1))).get(0);

    assertThat(pin.name()).isEqualTo("calve-pin-" + ID);
    assertThat(pin.copyLabel()).isEqualTo("lake.test.t");
    assertThat(pin.tagLost()).isTrue();
    Map<String, String> stored = pin.record().toProperties(pin.name(), table("u0", Map.of()));
    assertThat(Pin.all(table("u0", stored))).containsExactly(pin);
    assertThat(Pin.all(table("another", stored))).isEmpty();
  }

  @Test
  void markOfAnotherTableMakesNoCopy() {
    assertThat(CopyMark.of(table("u2", Map.of("calve.copy", MARK_V1)))).isEmpty();
  }

  @Test
  void changeOfAnyCharacterIsNoticed() {
    for (int index = 0; index < MARK_V1.length(); index++) {
      StringBuilder altered = new StringBuilder(MARK_V1);
      altered.setCharAt(index, (char) (MARK_V1.charAt(index) ^ 1));
      TableMetadata table = table("u1", Map.of("calve.copy", altered.toString()));

      assertThatThrownBy(() -> Ownership.of(table))
          .hasMessageStartingWith("[CALVE_DAMAGED_RECORD]");
    }
  }

  @Test
  void damagedPinStillCounts() {
    assertThat(Pin.all(table("u0", Map.of("calve.pin." + ID, "{"))))
        .singleElement()
        .satisfies(pin -> assertThat(pin.fault()).contains("not JSON"));
  }

  @Test
  void copyOwnsItsFoldersInAnySpellingButNothingOfItsAncestors() {
    Ownership copy =
        Ownership.of(table("u1", Map.of("calve.copy", MARK_V1, "write.data.path", "s3://b/prod")));

    assertThat(List.of("s3a://b/test/t/x", "s3://b/prod/other/x", "s3://b/prod/t2/x"))
        .allMatch(copy::owns);
    assertThat(
            List.of(
                "s3n://b/prod/t/x", "s3://b/test/t2/x", "s3://c/test/t/x", "s3://b/test/t/../u/x"))
        .noneMatch(copy::owns);
  }

  private static TableMetadata table(String uuid, Map<String, String> properties) {
    Schema schema = new Schema(Types.NestedField.optional(1, "id", Types.LongType.get()));
    return TableMetadata.buildFrom(
            TableMetadata.newTableMetadata(
                schema, PartitionSpec.unpartitioned(), "s3://b/test/t", properties))
        .assignUUID(uuid)
        .build();
  }
}
