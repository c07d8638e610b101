package io.calve.snapshot;

import io.calve.catalog.FolderTable;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.storage.Lister.Entry;
import io.calve.text.Keywords;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.FileFormat;
import org.apache.spark.sql.types.StructField;

/** Tells the format of a Hive or Spark table, and refuses one whose files are not its rows. */
record FolderKinds(TableName name, FolderTable table) {
  private static final List<FileFormat> FORMATS =
      List.of(FileFormat.PARQUET, FileFormat.ORC, FileFormat.AVRO);
  private static final Map<String, String> BY_WORD =
      Map.of(
          "delta", "a Delta table",
          "hudi", "a Hudi table",
          "hoodie", "a Hudi table",
          "paimon", "a Paimon table",
          "symlink", "a table of symlink files");
  private static final Map<String, String> BY_FOLDER =
      Map.of(
          "_delta_log", "in the folder of a Delta table",
          ".hoodie", "in the folder of a Hudi table",
          "_spark_metadata", "the output of a Spark stream, with a log in _spark_metadata");
  private static final String TRANSACTIONAL = "a transactional Hive table";
  private static final List<String> SELECTING_OPTIONS =
      List.of("recursivefilelookup", "pathglobfilter", "modifiedbefore", "modifiedafter");
  private static final Pattern COLLATED = Pattern.compile("string collate (?!UTF8_BINARY\\b)");
  private static final String EXISTS_DEFAULT = "EXISTS_DEFAULT";

  /** Refuses by what the catalog says. */
  void check() {
    if (property("table_type").equals("iceberg") || table.provider().equalsIgnoreCase("iceberg")) {
      throw ErrorCode.UNSUPPORTED_SOURCE.exception(
          "Cannot copy %s: it is an Iceberg table, and %s is not an Iceberg catalog. Name it through"
              + " one, or set spark.sql.catalog.spark_catalog to SparkSessionCatalog.",
          name, name.catalog());
    }
    String kind =
        Keywords.normalize(
            String.join(
                " ",
                table.provider(),
                table.storage().inputFormat(),
                property("table_type"),
                property("storage_handler"),
                property("spark.sql.sources.provider")));
    BY_WORD.forEach((word, what) -> refuseIf(kind.contains(word), what));
    refuseIf(property("transactional").equals("true"), TRANSACTIONAL);
    refuseIf(!property("storage_handler").isEmpty(), "kept by " + property("storage_handler"));
    format(table.storage());
    refuseIf(StringUtils.containsAny(table.storage().location(), '*', '{'), "located by a glob");
    table
        .options()
        .forEach(
            (key, value) ->
                refuseIf(
                    SELECTING_OPTIONS.contains(Keywords.normalize(key))
                        && !"false".equalsIgnoreCase(value),
                    "read with the option " + key));
    for (StructField field : table.schema().fields()) {
      if (COLLATED.matcher(field.dataType().catalogString()).find()) {
        throw ErrorCode.UNSUPPORTED_SOURCE.exception(
            "Cannot copy %s: Iceberg has no collations, so the column %s would match and sort"
                + " differently in the copy. Copy its rows with CREATE TABLE ... AS SELECT.",
            name, field.name());
      }
      refuseIf(
          field.metadata().contains(EXISTS_DEFAULT)
              && !Keywords.normalize(field.metadata().getString(EXISTS_DEFAULT))
                  .matches("null|cast\\(null .*"),
          "read with a default for the column " + field.name());
    }
  }

  /** Refuses by what lies directly in the table's folder. */
  void check(Entry child) {
    if (child.isFolder()) {
      Optional.ofNullable(BY_FOLDER.get(child.name())).ifPresent(what -> refuseIf(true, what));
      refuseIf(child.name().matches("(base|delta|delete_delta)_\\d{7}.*"), TRANSACTIONAL);
    }
  }

  /** In a Hive table each partition has a format of its own. */
  FileFormat format(FolderTable.Storage storage) {
    String kind =
        table.provider().equalsIgnoreCase("hive")
            ? StringUtils.firstNonEmpty(
                storage.serde(), table.storage().serde(), storage.inputFormat(), "text")
            : table.provider();
    return FORMATS.stream()
        .filter(
            format ->
                Keywords.normalize(kind)
                    .matches("(.*\\.)?" + Keywords.normalize(format.name()) + "\\w*"))
        .findFirst()
        .orElseThrow(
            () ->
                ErrorCode.UNSUPPORTED_SOURCE.exception(
                    "Cannot copy %s: its files in %s are read with %s, and Iceberg reads only Parquet,"
                        + " ORC and Avro. Copy its rows with CREATE TABLE ... AS SELECT.",
                    name, storage.location(), kind));
  }

  private String property(String key) {
    return table.properties().entrySet().stream()
        .filter(entry -> entry.getKey().equalsIgnoreCase(key) && entry.getValue() != null)
        .map(entry -> Keywords.normalize(entry.getValue()))
        .findFirst()
        .orElse("");
  }

  private void refuseIf(boolean refused, String what) {
    if (refused) {
      throw ErrorCode.UNSUPPORTED_SOURCE.exception(
          "Cannot copy %s: it is %s, so the files in its folder are not its rows. Copy those with"
              + " CREATE TABLE ... AS SELECT.",
          name, what);
    }
  }
}
