package io.calve.format;

import io.calve.format.content.FileLayout;
import io.calve.format.content.PerSchemaCache;
import io.calve.format.names.NameMappings;
import io.calve.format.names.NamesInFiles;
import io.calve.format.schema.FieldsByName;
import io.calve.format.schema.SchemaBinder;
import io.calve.format.schema.SchemaBinder.SchemaBinding;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.MetricsModes.MetricsMode;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The table that files are checked against, and what is already known of each file schema. */
public record TableRules(
    PartitionSpec spec,
    Map<String, String> properties,
    TableRules.Options options,
    FieldsByName names,
    NamesInFiles namesInFiles,
    MetricsConfig metrics,
    Partitioner partitioner,
    PerSchemaCache<FileLayout, SchemaBinding> bindings) {
  /**
   * @param sessionZone for timestamps in folder names
   * @param driverZone for ORC's timestamps, which Spark reads in the JVM's zone
   * @param sparkColumns if the files are those of a Spark or Hive table, its data columns
   */
  public record Options(
      boolean ignoreExtraColumns,
      ZoneId sessionZone,
      ZoneId driverZone,
      @Nullable List<String> sparkColumns)
      implements Serializable {}

  /** For a table that is never committed. */
  public static final Schema NO_COLUMNS =
      new Schema(Types.NestedField.optional(1, "_calve_no_columns", Types.StringType.get()));

  static TableRules of(
      PartitionSpec spec, MetricsConfig metrics, Map<String, String> properties, Options options) {
    FieldsByName stored = new FieldsByName(NameMappings.of(properties));
    NamesInFiles inFiles = NamesInFiles.of(properties);
    return new TableRules(
        spec,
        properties,
        options,
        new FieldsByName(stored.completed(spec.schema(), List.of(), inFiles)),
        inFiles,
        metrics,
        new Partitioner(spec),
        new PerSchemaCache<>());
  }

  public Schema schema() {
    return spec.schema();
  }

  SchemaBinding bind(FileLayout layout) {
    return bindings.get(layout, unseen -> new SchemaBinder(this, unseen).bind());
  }

  public MetricsMode metricsMode(int fieldId) {
    return metrics.columnMode(schema().findColumnName(fieldId));
  }
}
