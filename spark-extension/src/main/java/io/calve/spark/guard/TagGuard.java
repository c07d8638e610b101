package io.calve.spark.guard;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.records.Pin;
import io.calve.spark.Seqs;
import java.util.List;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.catalyst.plans.logical.CreateOrReplaceTag;
import org.apache.spark.sql.catalyst.plans.logical.DropTag;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Refuses to drop or replace a pin's tag. One that was lost may be created again. */
record TagGuard(Catalogs catalogs) {
  void check(LogicalPlan plan) {
    if (plan instanceof DropTag drop) {
      check(Seqs.toList(drop.table()), drop.tag(), "drop");
    } else if (plan instanceof CreateOrReplaceTag change && change.replace()) {
      check(Seqs.toList(change.table()), change.tag(), "replace");
    }
  }

  private void check(List<String> nameParts, String tag, String verb) {
    if (!Pin.isPinTag(tag)) {
      return;
    }
    // As Iceberg resolves the name when it runs the statement.
    Spark3Util.CatalogAndIdentifier resolved =
        Spark3Util.catalogAndIdentifier(catalogs.spark(), nameParts);
    TableName name =
        new NamespaceName(resolved.catalog().name(), List.of(resolved.identifier().namespace()))
            .table(resolved.identifier().name());
    catalogs
        .find(name)
        .flatMap(table -> Pin.find(table.metadata(), tag))
        .filter(pin -> !pin.tagLost())
        .ifPresent(
            pin -> {
              throw ErrorCode.TABLE_PINNED.exception(
                  "Cannot %s the tag %s of %s: it is the pin that keeps the files of the copy %s. Call"
                      + " drop_snapshot_table or detach_snapshot_table on that copy, or"
                      + " release_snapshot_pin if it is gone.",
                  verb, tag, name, pin.copyLabel());
            });
  }
}
