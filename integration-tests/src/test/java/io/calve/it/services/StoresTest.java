package io.calve.it.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.stores.Store;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Map;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The procedures on HDFS, and over the clouds' real clients. {@link S3Test} has the tour on S3. */
@Tag("clouds")
class StoresTest {
  private static final String EXPIRE =
      "CALL system.expire_by_policy('${ns}.t', map('max-age', '0s'), force => true)";

  @ParameterizedTest
  @EnumSource(names = {"HDFS", "GCS", "ADLS"})
  void everyProcedureWorksOn(Store store) throws Exception {
    Lake lake = store.lake();

    Tour.run(lake.spark(), lake.ns(), store.newFolder(), lake.dir());
  }

  @Test
  void everyProcedureWorksInAHadoopCatalogOnHdfs() throws Exception {
    Map<String, String> options = Map.of("type", "hadoop", "warehouse", Store.HDFS.newFolder());
    Lake lake = Lake.in(SharedSpark.plain(), "hadoop_on_hdfs", options);

    Tour.run(lake.spark(), lake.ns(), Store.HDFS.newFolder(), lake.dir());
  }

  @ParameterizedTest
  @EnumSource(names = {"HDFS", "S3", "GCS", "ADLS"})
  void aRefusedDeleteKeepsTheJournalForTheNextCall(Store store) {
    Lake lake = store.lake();
    lake.run("CREATE TABLE ${ns}.t USING iceberg AS SELECT 1 AS id");
    String old = lake.one("SELECT file_path FROM ${ns}.t.files").getString(0);
    lake.run("INSERT OVERWRITE ${ns}.t VALUES (2)");

    store.refusing(
        Store.Access.DELETE,
        ".parquet",
        () -> {
          Row refused = lake.one(EXPIRE);
          assertThat(refused.<Long>getAs("deleted_data_files_count")).isZero();
          assertThat(Lake.notes(refused)).contains(old);
        });

    assertThat(lake.one(EXPIRE).<Long>getAs("deleted_data_files_count")).isOne();
    assertThat(store.io().newInputFile(old).exists()).isFalse();
  }

  @ParameterizedTest
  @EnumSource(names = {"HDFS", "GCS", "ADLS"})
  void aGlobFindsItsFiles(Store store) throws IOException {
    Lake lake = store.lake();
    lake.run("CREATE TABLE ${ns}.t USING iceberg AS SELECT 1 AS id");
    String file = lake.one("SELECT file_path FROM ${ns}.t.files").getString(0);
    String landing = store.newFolder();
    FileIO io = store.io();
    for (String name : new String[] {"/a1/x.parquet", "/a2/y.parquet", "/b/z.parquet"}) {
      try (InputStream in = io.newInputFile(file).newStream();
          OutputStream out = io.newOutputFile(landing + name).create()) {
        in.transferTo(out);
      }
    }

    lake.run("CALL system.register_files('${ns}.t', '" + landing + "/a*/*.parquet')");

    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("1", "1", "1");
  }
}
