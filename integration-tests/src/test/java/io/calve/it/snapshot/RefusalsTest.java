package io.calve.it.snapshot;

import static io.calve.it.snapshot.Copies.COPY;
import static io.calve.it.snapshot.Copies.DROP;
import static io.calve.it.snapshot.Copies.FIVE;
import static io.calve.it.snapshot.Copies.copyWith;
import static io.calve.it.snapshot.Copies.pins;
import static io.calve.it.snapshot.Copies.rows;
import static io.calve.it.snapshot.Copies.withSource;
import static io.calve.it.support.CatalogKind.HADOOP;
import static io.calve.it.support.CatalogKind.JDBC;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.junit.jupiter.api.Test;

class RefusalsTest {

  @Test
  void badNamesAreRefusedAndLeaveNothingBehind() {
    Lake lake = withSource(JDBC, "'write.data.path' = '${dir}/data'");
    lake.run(
        "CREATE VIEW ${ns}.v AS SELECT 1 AS id", "CREATE TABLE ${ns}.plain (id int) USING iceberg");
    Path home = lake.folderOf("src").getParent();
    SortedMap<Path, Long> before = Lake.files(home);
    String from = "CALL system.snapshot_table('${ns}.%s', '${ns}.copy')";
    String to = "CALL system.snapshot_table('${ns}.src', '${ns}.%s', if_exists => '%s')";

    lake.refused(from.formatted("absent"), "CALVE_TABLE_NOT_FOUND", "absent");
    lake.refused(from.formatted("v"), "CALVE_UNSUPPORTED_SOURCE", "view");
    lake.refused(from.formatted("src.files"), "CALVE_UNSUPPORTED_SOURCE", "metadata table");
    lake.refused(from.formatted("*"), "CALVE_INVALID_ARGUMENT", "ns.*");
    lake.refused(to.formatted("plain", "fail"), "CALVE_TABLE_EXISTS", "plain", "if_exists");
    lake.refused(to.formatted("plain", "replace"), "CALVE_NOT_A_COPY", "plain");
    lake.refused(to.formatted("src", "replace"), "CALVE_NOT_A_COPY", "src");
    lake.refused(to.formatted("v", "replace"), "CALVE_TABLE_EXISTS", "not a copy");
    lake.refused(to.formatted("`../out`", "fail"), "CALVE_INVALID_ARGUMENT", "folder");
    lake.refused(
        "CALL system.snapshot_table('${ns}.src', 'spark_catalog.default.t')",
        "CALVE_NOT_AN_ICEBERG_CATALOG");
    lake.refused(
        "CALL system.snapshot_table('${ns}.*', '${ns}.*')",
        "CALVE_INVALID_ARGUMENT",
        "own namespace");

    assertThat(Lake.files(home)).isEqualTo(before);
    assertThat(lake.exists("copy")).isFalse();
  }

  @Test
  void badArgumentsAreRefusedAndLeaveNothingBehind() {
    Lake lake = withSource(JDBC, "'write.data.path' = '${dir}/data'");
    Path home = lake.folderOf("src").getParent();
    SortedMap<Path, Long> before = Lake.files(home);

    for (String place :
        List.of(
            home + "/src", "file://" + home + "/src/inner/", home.toString(), "${dir}/x/../data")) {
      lake.refused(copyWith("'" + place + "'"), "CALVE_LOCATION_OVERLAP", "location");
    }
    lake.refused(
        copyWith("properties => map('write.data.path', '${dir}/data/x')"),
        "CALVE_LOCATION_OVERLAP");
    lake.refused(
        copyWith("properties => map('gc.enabled', 'TRUE')"),
        "CALVE_INVALID_ARGUMENT",
        "gc.enabled");
    lake.refused(
        copyWith("properties => map('calve.copy', '')"), "CALVE_INVALID_ARGUMENT", "calve.copy");
    lake.refused(
        copyWith("properties => map('format-version', '1')"),
        "CALVE_INVALID_ARGUMENT",
        "format-version");
    lake.refused(copyWith("snapshot_id => 7"), "CALVE_SNAPSHOT_NOT_FOUND", "7");
    lake.refused(copyWith("ref => 'nope'"), "CALVE_SNAPSHOT_NOT_FOUND", "nope");
    lake.refused(copyWith("as_of => TIMESTAMP '2001-01-01'"), "CALVE_SNAPSHOT_NOT_FOUND", "2001");
    lake.refused(
        copyWith("snapshot_id => 7, ref => 'main'"),
        "CALVE_INVALID_ARGUMENT",
        "snapshot_id",
        "ref");
    lake.refused(copyWith("expires_in => '0s'"), "CALVE_INVALID_ARGUMENT", "expires_in");
    lake.refused("CALL system.drop_snapshot_table('${ns}.src')", "CALVE_NOT_A_COPY", "src");
    lake.refused("CALL system.detach_snapshot_table('${ns}.src')", "CALVE_NOT_A_COPY", "src");
    lake.refused(DROP, "CALVE_TABLE_NOT_FOUND", "copy");
    lake.refused(
        "CALL system.release_snapshot_pin('${ns}.src', 'main', true)",
        "CALVE_PIN_NOT_FOUND",
        "main");

    assertThat(Lake.files(home)).isEqualTo(before);
    assertThat(lake.exists("copy")).isFalse();
    assertThat(rows(lake, "src")).isEqualTo(FIVE);
  }

  @Test
  void siblingFolderWithTheSamePrefixDoesNotOverlap() {
    Lake lake = withSource(JDBC);

    lake.sql(copyWith("'" + lake.folderOf("src") + "_copy'"));

    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
  }

  @Test
  void locationThatHoldsASourcesOutsideFilesIsRefused() {
    Lake lake = Lake.fresh();
    lake.spark().range(0, 3, 1, 1).write().parquet(lake.dir() + "/landing");
    lake.sql("CALL system.register_files('${ns}.src', '${dir}/landing')");

    lake.refused(copyWith("'${dir}'"), "CALVE_LOCATION_OVERLAP", "landing");

    assertThat(pins(lake, "src")).isEmpty();
  }

  @Test
  void encryptedTableIsRefused() {
    Lake lake = withSource(JDBC, "'format-version' = '3'");
    TableOperations source = lake.table("src").operations();
    source.commit(
        source.current(),
        TableMetadata.buildFrom(source.current())
            .setProperties(Map.of("encryption.key-id", "k1"))
            .build());

    lake.refused(COPY, "CALVE_ENCRYPTED_SOURCE", "encrypted");

    assertThat(pins(lake, "src")).isEmpty();
    assertThat(lake.exists("copy")).isFalse();
  }

  @Test
  void sourceThatTakesNoCommitCanOnlyBeCopiedWithoutAPin() throws IOException {
    Lake lake = withSource(JDBC);
    lake.sql("ALTER TABLE ${ns}.src SET TBLPROPERTIES ('write.metadata.path' = '${dir}/metadata')");
    TableOperations source = lake.table("src").operations();
    // The next metadata file is to go below a plain file.
    Path file = Lake.local(source.current().metadataFileLocation());
    Files.writeString(lake.dir().resolve("blocked"), "");
    Files.writeString(
        file,
        Files.readString(file).replace(lake.dir() + "/metadata\"", lake.dir() + "/blocked/x\""));

    lake.refused(COPY, "CALVE_CANNOT_PIN", "src", "pin => false");

    assertThat(Lake.files(lake.folderOf("src").resolveSibling("copy"))).isEmpty();
    lake.sql(copyWith("pin => false"));
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
  }

  @Test
  void missingNamespaceLeavesNoPin() {
    Lake lake = withSource(JDBC);
    String copy = Lake.fresh(CatalogKind.HIVE).catalog() + ".nowhere.copy";

    lake.refused(
        "CALL system.snapshot_table('${ns}.src', '" + copy + "')",
        "CALVE_NAMESPACE_NOT_FOUND",
        "nowhere");

    assertThat(pins(lake, "src")).isEmpty();
  }

  @Test
  void hadoopCatalogTakesNoOtherLocation() {
    Lake lake = withSource(HADOOP);

    lake.refused(copyWith("'${dir}/x'"), "CALVE_INVALID_ARGUMENT", "location", "Hadoop");

    assertThat(pins(lake, "src")).isEmpty();
  }
}
