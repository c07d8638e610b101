package io.calve.expire;

import io.calve.call.ViewName;
import io.calve.catalog.TableName;
import io.calve.reachability.RunReport;
import io.calve.reachability.SpooledFileList;
import io.calve.reachability.TableFile;
import io.calve.text.Keywords;
import io.calve.work.Jobs;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** The temporary view of the files that go. The driver holds them compressed. */
final class ExpiredFilesView {
  private static final StructType COLUMNS =
      StructType.fromDDL("`table` string, path string, kind string, size bigint, reason string");
  private static final int FILES_PER_PART = 50_000;

  private record Part(String table, String reason, byte[] files) implements Serializable {}

  private final String name;
  private final List<Part> parts = Collections.synchronizedList(new ArrayList<>());

  ExpiredFilesView(String name) {
    this.name = ViewName.of(name);
  }

  /** Notes the files of the work on one table. */
  <T> T during(TableName of, Supplier<T> work) {
    return RunReport.during(
        (given, action, reason, files) -> add(of.toString(), reason, files), work);
  }

  void create(SparkSession spark) {
    JavaRDD<Row> rows =
        Jobs.of(spark)
            .distribute(Jobs.slices(parts, part -> part.files().length, 1 << 20))
            .flatMap(packed -> Jobs.<List<Part>>unpack(packed).iterator())
            .flatMap(part -> rowsOf(part).iterator());
    spark.createDataFrame(rows, COLUMNS).createOrReplaceTempView(name);
  }

  private void add(String of, String reason, List<TableFile> files) {
    for (List<TableFile> some : Jobs.slices(files, FILES_PER_PART)) {
      try (SpooledFileList list = SpooledFileList.create()) {
        some.forEach(list::add);
        try (InputStream bytes = list.bytes()) {
          parts.add(new Part(of, reason, bytes.readAllBytes()));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static List<Row> rowsOf(Part part) throws IOException {
    List<Row> rows = new ArrayList<>();
    try (SpooledFileList list = SpooledFileList.copyOf(new ByteArrayInputStream(part.files()))) {
      list.forEachChunk(
          chunk ->
              chunk.forEach(
                  file ->
                      rows.add(
                          RowFactory.create(
                              part.table(),
                              file.path(),
                              Keywords.normalize(file.kind().name()),
                              file.size() < 0 ? null : file.size(),
                              part.reason()))));
    }
    return rows;
  }
}
