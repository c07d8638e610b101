package io.calve.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.error.CalveException;
import io.calve.ledger.Registration.Placement;
import io.calve.storage.Location;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.commons.collections4.IterableUtils;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class SegmentTest {
  private final InMemoryFileIO io = new InMemoryFileIO();
  private final Random random = new Random(7);

  @Test
  void aLargeSegmentFindsEveryKeyAndNoOther() {
    List<Registration> entries = entries(30_000);
    SegmentReader reader = new SegmentReader(io, Segment.of(entries, io.newOutputFile("f")));

    entries.sort(Registration.BY_KEY);

    assertThat(reader.segment().content()).as("too large to be read at once").isNull();
    assertThat(entries)
        .allMatch(entry -> entry.equals(reader.find(entry.key())))
        .allMatch(entry -> reader.find(entry.key() + "x") == null);
    assertThat(reader.find("")).isNull();
    assertThat(IterableUtils.toList(reader)).isEqualTo(entries);
  }

  @Test
  void damageGivesACodedErrorOrNoChange() {
    List<Registration> entries = entries(5);
    Segment whole = Segment.of(entries, null);
    byte[] bytes = whole.content();
    for (int at = 0; at < bytes.length; at++) {
      byte[] flipped = bytes.clone();
      flipped[at] ^= (byte) (1 << random.nextInt(8));
      io.addFile("flipped", flipped);
      io.addFile("cut", Arrays.copyOf(bytes, at));

      assertThatThrownBy(() -> read("cut", whole)).hasMessageStartingWith("[CALVE_LEDGER_LOST]");
      try {
        assertThat(read("flipped", whole)).containsExactlyInAnyOrderElementsOf(entries);
      } catch (CalveException e) {
        assertThat(e.code()).isIn("CALVE_LEDGER_LOST", "CALVE_UNSUPPORTED_FORMAT_VERSION");
      }
    }
  }

  @Test
  void manyRevisionsLeaveFewSegmentsThatKnowTheLatestLengths() {
    Schema schema = new Schema(Types.NestedField.optional(1, "id", Types.LongType.get()));
    TableMetadata table =
        TableMetadata.newTableMetadata(schema, PartitionSpec.unpartitioned(), "/t", Map.of());
    TreeMap<String, Long> model = new TreeMap<>();
    for (int batch = 0; batch < 200; batch++) {
      List<Registration> added = entries(1 + random.nextInt(300));
      added.removeIf(Registration::forgotten);
      added.add(Registration.of("file:///again/" + random.nextInt(50), batch));
      added.forEach(entry -> model.put(entry.key(), entry.length()));
      LedgerRevision revision = open(table).revise();
      table =
          TableMetadata.buildFrom(table)
              .setProperties(revision.write(List.of(Segment.of(added, null)), null))
              .build();

      assertThat(Ledger.files(table)).hasSizeBetween(1, 4);
    }

    KnownFiles.Finder finder = open(table).everHeld("main").finder(io);
    assertThat(model.entrySet())
        .allMatch(e -> finder.find(e.getKey()).entry().length() == e.getValue());
  }

  @Test
  void spellingsOfAPathShareAKey() {
    PathKeys keys = new PathKeys(Location.of("hdfs://nn:8020"));

    assertThat(List.of("/a/f", "hdfs:/a/f", "hdfs://NN/a//f", "hdfs://nn:8020/a/b/../f"))
        .extracting(keys::key)
        .containsOnly("hdfs://nn/a/f");
    assertThat(List.of("s3://b/f", "s3a://b/f", "S3N://b/f"))
        .extracting(keys::key)
        .containsOnly("s3://b/f");
    assertThat(List.of("/f", "file:/f", "hdfs://other/f", "s3://b/f", "s3://c/f", "s3://b/F"))
        .extracting(keys::key)
        .doesNotHaveDuplicates();
  }

  private Ledger open(TableMetadata table) {
    return Ledger.open(io, table, Threads.DEFAULT, () -> null);
  }

  private List<Registration> read(String file, Segment like) {
    List<Registration> entries = new ArrayList<>();
    new SegmentReader(io, Segment.stored(file, "", like.length(), like.entries(), false))
        .forEach(entries::add);
    return entries;
  }

  private List<Registration> entries(int count) {
    List<Registration> entries = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      UUID name = new UUID(random.nextLong(), random.nextLong());
      Placement placement = Placement.values()[random.nextInt(Placement.values().length)];
      Registration.Content content = new Registration.Content(random.nextLong(), random.nextLong());
      entries.add(
          Registration.of(
                  "file:///in/\uD83E\uDDCA/" + name,
                  random.nextInt(1 << 30),
                  placement,
                  i % 3,
                  content)
              .forgotten(i == 4));
    }
    return entries;
  }
}
