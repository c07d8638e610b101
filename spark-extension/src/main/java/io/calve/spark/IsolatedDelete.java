package io.calve.spark;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.common.DynConstructors;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * A DELETE with snapshot isolation, which Iceberg takes from the table's properties alone. By
 * default a DELETE fails for each appended file whose bounds do not rule a match out.
 */
final class IsolatedDelete {
  private IsolatedDelete() {}

  static void run(Dataset<Row> query) {
    LogicalPlan plan = query.queryExecution().analyzed();
    Filter filter = (Filter) plan.find(Filter.class::isInstance).get();
    DataSourceV2Relation relation = (DataSourceV2Relation) plan.collectLeaves().head();
    List<Object> parts = new ArrayList<>();
    relation.productIterator().foreach(parts::add);
    // Iceberg for Spark 4.1 has dropped the second argument.
    parts.set(
        0,
        DynConstructors.builder()
            .impl(SparkTable.class, Table.class, boolean.class)
            .impl(SparkTable.class, Table.class)
            .build()
            .newInstance(isolated((BaseTable) ((SparkTable) relation.table()).table()), false));
    LogicalPlan delete =
        new DeleteFromTable(relation.makeCopy(parts.toArray()), filter.condition());
    query
        .sparkSession()
        .sessionState()
        .executePlan(delete, CommandExecutionMode.ALL())
        .assertCommandExecuted();
  }

  private static Table isolated(BaseTable table) {
    return new BaseTable(table.operations(), table.name()) {
      @Override
      public Map<String, String> properties() {
        Map<String, String> all = new HashMap<>(super.properties());
        all.put(TableProperties.DELETE_ISOLATION_LEVEL, "snapshot");
        return all;
      }
    };
  }
}
