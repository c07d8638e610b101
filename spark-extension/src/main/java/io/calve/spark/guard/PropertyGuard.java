package io.calve.spark.guard;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.ownership.TableAlteration;
import io.calve.spark.Seqs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.AlterTableCommand;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;

/** Refuses a change of a table's properties or location that would endanger files or records. */
record PropertyGuard(Catalogs catalogs) {
  void check(LogicalPlan plan) {
    if (plan instanceof AlterTableCommand alter && alter.table() instanceof ResolvedTable table) {
      check(
          Guard.nameOf(table.catalog(), table.identifier()), "alter", Seqs.toList(alter.changes()));
    } else if (plan instanceof ReplaceTable replace
        && replace.name() instanceof ResolvedIdentifier table
        && replace.tableSpec() instanceof TableSpec spec) {
      checkReplacement(table, spec);
    } else if (plan instanceof ReplaceTableAsSelect replace
        && replace.name() instanceof ResolvedIdentifier table
        && replace.tableSpec() instanceof TableSpec spec) {
      checkReplacement(table, spec);
    }
  }

  /** Iceberg keeps a replaced table's UUID, history, tags and properties, and so its pins. */
  private void checkReplacement(ResolvedIdentifier table, TableSpec spec) {
    TableName name = Guard.nameOf(table.catalog(), table.identifier());
    List<TableChange> changes = new ArrayList<>();
    Seqs.toList(CatalogV2Util.convertTableProperties(spec).toList())
        .forEach(entry -> changes.add(TableChange.setProperty(entry._1(), entry._2())));
    check(name, "replace", changes);
  }

  private void check(TableName name, String verb, List<TableChange> changes) {
    List<TableChange> relevant = changes.stream().filter(PropertyGuard::isRelevant).toList();
    if (relevant.isEmpty()
        || !catalogs.isIceberg(name.catalog())
        || !StrictGuards.areOn(catalogs.spark())) {
      return;
    }
    catalogs
        .find(name)
        .flatMap(table -> alteration(table, relevant).danger())
        .ifPresent(
            danger -> {
              throw ErrorCode.UNSAFE_CHANGE.exception(
                  "Cannot %s %s: %s. %s", verb, name, danger, StrictGuards.OVERRIDE);
            });
  }

  private static boolean isRelevant(TableChange change) {
    return change instanceof TableChange.SetProperty set
        ? isLocation(set) || TableAlteration.matters(set.property())
        : change instanceof TableChange.RemoveProperty unset
            && TableAlteration.matters(unset.property());
  }

  private static TableAlteration alteration(TableHandle table, List<TableChange> changes) {
    String location = table.metadata().location();
    Map<String, String> properties = new HashMap<>(table.metadata().properties());
    for (TableChange change : changes) {
      if (change instanceof TableChange.SetProperty set && isLocation(set)) {
        location = set.value();
      } else if (change instanceof TableChange.SetProperty set) {
        properties.put(set.property(), set.value());
      } else if (change instanceof TableChange.RemoveProperty unset) {
        properties.remove(unset.property());
      }
    }
    return new TableAlteration(table, location, properties);
  }

  // Iceberg takes this key in any letter case.
  private static boolean isLocation(TableChange.SetProperty set) {
    return set.property().equalsIgnoreCase(TableCatalog.PROP_LOCATION);
  }
}
