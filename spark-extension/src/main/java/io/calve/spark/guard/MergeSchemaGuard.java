package io.calve.spark.guard;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.register.ColumnChange;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.collection.JavaConverters;

/**
 * Sends the columns that a write with Iceberg's {@code merge-schema} option adds through {@link
 * ColumnChange}, before Iceberg adds them itself.
 */
record MergeSchemaGuard(SparkSession spark) {
  private static final String SESSION_SETTING = "spark.sql.iceberg.merge-schema";

  void check(V2WriteCommand write, DataSourceV2Relation target) {
    if (!(target.table() instanceof SparkTable iceberg)
        || !mergesSchema(write, target)
        || !StrictGuards.areOn(spark)) {
      return;
    }
    Optional<TableHandle> table = tableOf(spark, target);
    if (table.isEmpty()) {
      return;
    }
    boolean caseSensitive = spark.sessionState().conf().caseSensitiveAnalysis();
    Schema written =
        SparkSchemaUtil.convertWithFreshIds(
            table.get().table().schema(), write.query().schema(), caseSensitive);
    ColumnChange change =
        new ColumnChange(
            table.get(),
            update -> update.caseSensitive(caseSensitive).unionByNameWith(written),
            StrictGuards.OVERRIDE);
    if (change.commitIfItMovesNames()) {
      iceberg.table().refresh();
    }
  }

  /** The Iceberg table that a write goes to, also where it names a branch of it. */
  static Optional<TableHandle> tableOf(SparkSession spark, DataSourceV2Relation target) {
    if (target.catalog().isEmpty() || target.identifier().isEmpty()) {
      return Optional.empty();
    }
    Catalogs catalogs = Catalogs.of(spark, null);
    TableName name = Guard.nameOf(target.catalog().get(), target.identifier().get());
    List<String> parts = name.parts();
    Optional<TableHandle> table = catalogs.find(name);
    return table.isEmpty() && name.name().startsWith("branch_") && parts.size() > 2
        ? catalogs.find(TableName.of(parts.subList(0, parts.size() - 1)))
        : table;
  }

  private boolean mergesSchema(V2WriteCommand write, DataSourceV2Relation target) {
    Map<String, String> given = new HashMap<>(target.options().asCaseSensitiveMap());
    if (write instanceof AppendData append) {
      given.putAll(JavaConverters.mapAsJavaMap(append.writeOptions()));
    } else if (write instanceof OverwriteByExpression overwrite) {
      given.putAll(JavaConverters.mapAsJavaMap(overwrite.writeOptions()));
    } else if (write instanceof OverwritePartitionsDynamic overwrite) {
      given.putAll(JavaConverters.mapAsJavaMap(overwrite.writeOptions()));
    } else {
      return false;
    }
    CaseInsensitiveStringMap options = new CaseInsensitiveStringMap(given);
    String inSession = spark.conf().get(SESSION_SETTING, "false");
    return Boolean.parseBoolean(
        options.getOrDefault("merge-schema", options.getOrDefault("mergeSchema", inSession)));
  }
}
