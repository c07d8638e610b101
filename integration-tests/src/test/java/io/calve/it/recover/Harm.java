package io.calve.it.recover;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import io.calve.storage.Manifests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.Table;
import org.apache.spark.sql.Row;

/** What the tests of damage have in common. The table is {@code t}. */
final class Harm {
  static final String VERIFY = "CALL system.verify_table('${ns}.t')";
  static final String VERIFY_DEEP = "CALL system.verify_table('${ns}.t', deep => true)";

  private Harm() {}

  /**
   * The ids 1 to 6, two in each partition: 1 and 2 in the first commit, the others in the second.
   */
  static Lake withTable(Lake lake, int formatVersion) {
    lake.run(
        "CREATE TABLE ${ns}.t (id bigint, p int) USING iceberg PARTITIONED BY (p) TBLPROPERTIES"
            + " ('format-version'='%d', 'write.delete.mode'='merge-on-read', 'write.distribution-mode'='none')"
                .formatted(formatVersion),
        "INSERT INTO ${ns}.t SELECT id, 1 FROM range(1, 3, 1, 1)",
        "INSERT INTO ${ns}.t SELECT id, CAST((id + 1) DIV 2 AS int) FROM range(3, 7, 1, 1)");
    return lake;
  }

  static String repair(String arguments) {
    return "CALL system.repair_table('${ns}.t'"
        + (arguments.isEmpty() ? "" : ", " + arguments)
        + ")";
  }

  /** The one data file of a partition. */
  static String dataFile(Lake lake, int partition) {
    return live(lake, "t").stream()
        .filter(file -> file.content() == FileContent.DATA)
        .filter(file -> file.partition().get(0, Integer.class) == partition)
        .findAny()
        .orElseThrow()
        .location();
  }

  static String deleteFile(Lake lake) {
    return live(lake, "t").stream()
        .filter(file -> file.content() != FileContent.DATA)
        .findAny()
        .orElseThrow()
        .location();
  }

  static String manifestOf(Lake lake, String path) {
    return live(lake, "t").stream()
        .filter(file -> file.location().equals(path))
        .findAny()
        .orElseThrow()
        .manifestLocation();
  }

  static List<ContentFile<?>> live(Lake lake, String name) {
    Table table = lake.table(name);
    List<ContentFile<?>> files = new ArrayList<>();
    table
        .currentSnapshot()
        .allManifests(table.io())
        .forEach(manifest -> Manifests.forEach(table.io(), manifest, table.specs(), files::add));
    return files;
  }

  static void remove(String path) {
    assertThat(Lake.local(path).toFile().delete()).isTrue();
  }

  static void cut(String path) {
    change(path, bytes -> Arrays.copyOf(bytes, bytes.length / 2));
  }

  /** Changes eight bytes, and keeps the length. */
  static void flip(String path, int from) {
    change(
        path,
        bytes -> {
          IntStream.range(from, from + 8)
              .forEach(at -> bytes[Math.floorMod(at, bytes.length)] ^= 0x55);
          return bytes;
        });
  }

  static void change(String path, UnaryOperator<byte[]> edit) {
    try {
      Files.write(Lake.local(path), edit.apply(Files.readAllBytes(Lake.local(path))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Each as kind, problem, records and whether it is current. */
  static List<String> problems(Row verified) {
    return verified.<Row>getList(verified.fieldIndex("problems")).stream()
        .map(row -> row.get(1) + "|" + row.get(2) + "|" + row.get(3) + "|" + row.get(4))
        .toList();
  }

  /** The columns between the table's name and the last ones, which are arrays. */
  static String counts(Row row) {
    return IntStream.range(1, row.size())
        .mapToObj(row::get)
        .filter(value -> value instanceof String || value instanceof Long)
        .map(String::valueOf)
        .collect(Collectors.joining("|"));
  }

  static void assertSound(Lake lake, String table) {
    assertThat(problems(lake.one(VERIFY_DEEP.replace(".t'", "." + table + "'")))).isEmpty();
  }

  /** Asserts a refusal that leaves every file of the table as it is. */
  static void assertRefused(Lake lake, String call, String code, String... words) {
    Map<Path, Long> before = Lake.files(lake.folderOf("t"));
    lake.refused(call, code, words);
    assertThat(Lake.files(lake.folderOf("t"))).isEqualTo(before);
  }

  /** Runs a repair as a dry run, which must agree and change nothing, and then for real. */
  static Row repaired(Lake lake, String arguments) {
    Map<Path, Long> before = Lake.files(lake.folderOf("t"));
    Row dry = lake.one(repair(arguments + ", dry_run => true"));
    assertThat(Lake.files(lake.folderOf("t"))).isEqualTo(before);
    Row real = lake.one(repair(arguments));
    assertThat(counts(real)).isEqualTo(counts(dry));
    return real;
  }

  static String ids(Lake lake, String from) {
    return String.join(" ", lake.rows("SELECT id FROM ${ns}." + from));
  }
}
