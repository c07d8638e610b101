package io.calve.spark.guard;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ownership.Dependents;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.CopyMark;
import io.calve.retention.Hold;
import io.calve.retention.RetentionPolicy.Scope;
import io.calve.spark.Seqs;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.ResolvedNamespace;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.DropNamespace;
import org.apache.spark.sql.catalyst.plans.logical.DropTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RenameTable;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.execution.command.DropDatabaseCommand;
import org.apache.spark.sql.execution.command.DropTableCommand;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refuses a drop of files that are pinned, held or a source's, and a rename that escapes a hold.
 */
record DropGuard(Catalogs catalogs) {
  private static final Logger LOG = LoggerFactory.getLogger(DropGuard.class);

  void check(LogicalPlan plan) {
    if (plan instanceof DropTable drop && drop.child() instanceof ResolvedIdentifier table) {
      checkTable(Guard.nameOf(table.catalog(), table.identifier()), drop.purge());
    } else if (plan instanceof DropTableCommand drop && drop.tableName().database().isDefined()) {
      NamespaceName database = session(drop.tableName().database().get());
      checkTable(database.table(drop.tableName().table()), drop.purge());
    } else if (plan instanceof DropNamespace drop
        && drop.cascade()
        && drop.namespace() instanceof ResolvedNamespace namespace) {
      checkAll(new NamespaceName(namespace.catalog().name(), Seqs.toList(namespace.namespace())));
    } else if (plan instanceof DropDatabaseCommand drop && drop.cascade()) {
      checkAll(session(drop.databaseName()));
    } else if (plan instanceof RenameTable rename
        && rename.child() instanceof ResolvedTable table
        && StrictGuards.areOn(catalogs.spark())) {
      List<String> parts = Seqs.toList(rename.newName());
      TableName name = Guard.nameOf(table.catalog(), table.identifier());
      if (parts.size() > 1 && catalogs.isIceberg(name.catalog())) {
        checkMove(name, new NamespaceName(name.catalog(), parts.subList(0, parts.size() - 1)));
      }
    }
  }

  private void checkMove(TableName name, NamespaceName to) {
    for (NamespaceName left : name.namespace().andParents()) {
      Optional<Hold> hold =
          Hold.find(List.of(Scope.namespace(left.toString(), catalogs.properties(left))));
      if (hold.isPresent()
          && !to.andParents().contains(left)
          && catalogs
              .find(name)
              .filter(
                  table ->
                      Hold.find(PinsAndHolds.scopes(table, table.metadata()).subList(0, 1))
                          .isEmpty())
              .isPresent()) {
        throw PinsAndHolds.held(
            "move " + name + " out of " + left,
            hold.get(),
            " Or set retention.hold on the table itself first. " + StrictGuards.OVERRIDE);
      }
    }
  }

  private void checkTable(TableName name, boolean purge) {
    if (!catalogs.isIceberg(name.catalog())) {
      return;
    }
    // A Hadoop catalog drops a table by deleting its folder.
    if (purge || catalogs.iceberg(name.catalog()) instanceof HadoopCatalog) {
      catalogs.find(name).ifPresent(table -> checkDeletion(table, purge));
    } else if (StrictGuards.areOn(catalogs.spark())) {
      try {
        catalogs.find(name).ifPresent(DropGuard::checkPlainDrop);
      } catch (NotFoundException | UncheckedIOException | ForbiddenException e) {
        // A plain drop is how a table whose metadata is lost or hidden leaves its catalog.
        LOG.warn("{} was not checked for pins and holds: {}", name, Failures.describe(e));
      }
    }
  }

  /** The files stay, but with no table to keep them they are the next table's orphans. */
  private static void checkPlainDrop(TableHandle table) {
    PinsAndHolds.refusal(table, "drop", " " + StrictGuards.OVERRIDE)
        .filter(refusal -> !Dependents.areKeptUnderSecondName(table))
        .ifPresent(
            refusal -> {
              throw refusal;
            });
  }

  private static void checkDeletion(TableHandle table, boolean purge) {
    PinsAndHolds.check(table, purge ? "purge" : "drop");
    if (purge && StrictGuards.areOn(table.spark())) {
      Dependents.requireSecondNameUnprotected(table, "purge");
    }
    if (purge && CopyMark.of(table.metadata()).isPresent()) {
      throw ErrorCode.FILES_SHARED.exception(
          "Cannot purge table %s: GC is disabled for a copy, which may share its source's files. CALL"
              + " system.drop_snapshot_table('%s') deletes only its own, and releases its pin.",
          table.name(), table.name());
    }
  }

  /** The metastore deletes a database's folder with it. */
  private void checkAll(NamespaceName namespace) {
    if (catalogs.isIceberg(namespace.catalog())) {
      tablesIn(namespace).stream()
          .flatMap(name -> catalogs.find(name).stream())
          .forEach(table -> PinsAndHolds.check(table, "drop"));
    }
  }

  private List<TableName> tablesIn(NamespaceName namespace) {
    try {
      return catalogs.iceberg(namespace.catalog()).listTables(namespace.iceberg()).stream()
          .map(table -> namespace.table(table.name()))
          .toList();
    } catch (NoSuchNamespaceException e) {
      return List.of();
    }
  }

  private static NamespaceName session(String database) {
    return new NamespaceName(CatalogManager.SESSION_CATALOG_NAME(), List.of(database));
  }
}
