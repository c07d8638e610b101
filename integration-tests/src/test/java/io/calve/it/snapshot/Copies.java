package io.calve.it.snapshot;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.Lake;
import io.calve.records.Pin;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.DataWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;

/**
 * What the tests of copies have in common. The source is {@code src}, and its copy {@code copy}.
 */
public final class Copies {
  static final String COPY = "CALL system.snapshot_table('${ns}.src', '${ns}.copy')";
  static final String REPLACE = copyWith("if_exists => 'replace'");
  static final String DROP = "CALL system.drop_snapshot_table('${ns}.copy')";
  static final String DETACH = "CALL system.detach_snapshot_table('${ns}.copy')";
  static final String LIST = "CALL system.list_snapshot_tables('${ns}.src')";
  static final List<String> FIVE = List.of("1|a", "2|a", "3|a", "4|a", "5|a");

  private Copies() {}

  static String copyWith(String arguments) {
    return "CALL system.snapshot_table('${ns}.src', '${ns}.copy', " + arguments + ")";
  }

  /** Creates {@code src} with the rows {@link #FIVE} in one file. */
  static Lake withSource(Lake lake, String... properties) {
    String clause =
        properties.length == 0 ? "" : " TBLPROPERTIES (" + String.join(", ", properties) + ")";
    lake.sql("CREATE TABLE ${ns}.src (id bigint, note string) USING iceberg" + clause);
    lake.sql("INSERT INTO ${ns}.src SELECT id, 'a' FROM range(1, 6, 1, 1)");
    return lake;
  }

  static Lake withSource(CatalogKind kind, String... properties) {
    return withSource(Lake.fresh(kind), properties);
  }

  static List<String> rows(Lake lake, String table) {
    return lake.rows("SELECT * FROM ${ns}." + table);
  }

  public static List<String> pins(Lake lake, String table) {
    return Pin.all(lake.table(table).operations().current()).stream().map(Pin::name).toList();
  }

  public static List<Path> files(Path folder, String suffix) {
    return Lake.files(folder).keySet().stream()
        .filter(file -> file.toString().endsWith(suffix))
        .toList();
  }

  /** Stock expiry of all that no ref keeps. */
  public static void expire(Lake lake, String table) {
    lake.table(table).expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    lake.refresh(table);
  }

  /** The catalog's own purge, which no guard stops. */
  public static void purge(Lake lake, String table) {
    lake.iceberg().dropTable(lake.identifier(table), true);
    lake.refresh(table);
  }

  public static void rename(Lake lake, String from, String to) {
    lake.iceberg().renameTable(lake.identifier(from), lake.identifier(to));
    lake.refresh(from);
  }

  /** Commits an equality delete of one id, which Spark never writes. */
  public static void deleteByEquality(Lake lake, String name, long id) throws IOException {
    Table table = lake.table(name);
    Schema ids = table.schema().select("id");
    EqualityDeleteWriter<Record> writer =
        Avro.writeDeletes(
                table.io().newOutputFile(table.location() + "/data/equality-" + id + ".avro"))
            .withSpec(table.spec())
            .rowSchema(ids)
            .equalityFieldIds(ids.findField("id").fieldId())
            .createWriterFunc(DataWriter::create)
            .buildEqualityWriter();
    try (writer) {
      writer.write(GenericRecord.create(ids).copy("id", id));
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
    lake.refresh(name);
  }
}
