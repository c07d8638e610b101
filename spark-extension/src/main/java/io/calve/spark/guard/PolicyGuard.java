package io.calve.spark.guard;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.error.CalveException;
import io.calve.retention.RetentionPolicy;
import io.calve.retention.RetentionPolicy.Scope;
import io.calve.spark.Seqs;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.ResolvedNamespace;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateNamespace;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.SetNamespaceProperties;
import org.apache.spark.sql.catalyst.plans.logical.SetTableProperties;

/** Refuses a bad {@code retention.*} key or value as it is set, so that no nightly job meets it. */
record PolicyGuard(Catalogs catalogs) {
  static final Set<String> STATEMENTS =
      Set.of(
          "SetTableProperties",
          "SetNamespaceProperties",
          "CreateNamespace",
          "CreateTable",
          "CreateTableAsSelect",
          "ReplaceTable",
          "ReplaceTableAsSelect");

  void check(LogicalPlan plan) {
    if (plan instanceof SetTableProperties set) {
      check(set.table(), set.properties());
    } else if (plan instanceof SetNamespaceProperties set) {
      check(set.namespace(), set.properties());
    } else if (plan instanceof CreateNamespace create) {
      check(create.name(), create.properties());
    } else if (plan instanceof CreateTable create) {
      check(create.name(), create.tableSpec().properties());
    } else if (plan instanceof CreateTableAsSelect create) {
      check(create.name(), create.tableSpec().properties());
    } else if (plan instanceof ReplaceTable replace) {
      check(replace.name(), replace.tableSpec().properties());
    } else if (plan instanceof ReplaceTableAsSelect replace) {
      check(replace.name(), replace.tableSpec().properties());
    }
  }

  private void check(LogicalPlan target, scala.collection.immutable.Map<String, String> given) {
    Map<String, String> properties = new HashMap<>();
    Seqs.toList(given.toList()).forEach(entry -> properties.put(entry._1(), entry._2()));
    if (target instanceof ResolvedTable table) {
      check(
          table.catalog().name(),
          Scope.table(Guard.nameOf(table.catalog(), table.identifier()).toString(), properties));
    } else if (target instanceof ResolvedIdentifier table) {
      check(
          table.catalog().name(),
          Scope.table(Guard.nameOf(table.catalog(), table.identifier()).toString(), properties));
    } else if (target instanceof ResolvedNamespace namespace) {
      String catalog = namespace.catalog().name();
      check(
          catalog,
          Scope.namespace(
              new NamespaceName(catalog, Seqs.toList(namespace.namespace())).toString(),
              properties));
    }
  }

  private void check(String catalog, Scope scope) {
    try {
      RetentionPolicy.checkProperties(scope);
    } catch (CalveException e) {
      if (catalogs.isIceberg(catalog) && StrictGuards.areOn(catalogs.spark())) {
        throw e;
      }
    }
  }
}
