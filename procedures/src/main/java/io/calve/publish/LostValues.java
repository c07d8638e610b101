package io.calve.publish;

import io.calve.columns.Projection;
import io.calve.publish.Publishing.PublishTarget;
import io.calve.rows.FrozenTable;
import io.calve.rows.SparkRows;
import io.calve.text.Sizes;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.TypeUtil;
import org.apache.spark.sql.functions;

/**
 * Refuses where one side has written values to a column that the other has dropped or swapped for a
 * new one. The merged schema has no place for them.
 *
 * @param lastId the highest field id that either table has used
 */
record LostValues(
    PublishTarget target, SparkRows spark, CopyBase base, MergedSchema merged, int lastId) {
  void check() {
    Map<Integer, Integer> copyIds = new HashMap<>();
    base.table()
        .schema()
        .idToName()
        .keySet()
        .forEach(id -> copyIds.put(base.fieldIds().getOrDefault(id, id), id));
    TableMetadata source = target.source().metadata();
    check(
        FrozenTable.of(target.source(), source).at(target.headIn(source)),
        id -> copyIds.getOrDefault(id, -1),
        id -> merged.schema().findField(id) == null,
        "the source has new values in %s, which the copy has dropped or replaced");
    // A column that the source has only dropped is one that it does not want.
    TableMetadata copy = target.copy().metadata();
    check(
        FrozenTable.of(target.copy(), copy),
        id -> id,
        id ->
            merged.merge().droppedBySource().contains(copy.schema().findColumnName(id))
                && merged.schema().caseInsensitiveFindField(copy.schema().findColumnName(id))
                    != null,
        "the copy has new values in %s, which the source has replaced");
  }

  private void check(FrozenTable side, IntUnaryOperator baseIdOf, IntPredicate isLost, String why) {
    Schema schema = side.schema();
    Set<Integer> lost =
        schema.idToName().keySet().stream().filter(isLost::test).collect(Collectors.toSet());
    if (lost.isEmpty()) {
      return;
    }
    RowChanges changes = changes(side, schema, baseIdOf);
    if (changes.files().onlyAfter().isEmpty()) {
      return;
    }
    Set<Integer> others = new HashSet<>(TypeUtil.getProjectedIds(schema));
    others.removeIf(id -> lost.contains(id) || schema.findType(id).isNestedType());
    // Either a value is new to these columns, or a row has changed in them alone.
    if (hasNewValue(changes, RowIdentity.ofOutermost(schema, lost))
        || changes.count(null).inserted()
            > changes(side, TypeUtil.project(schema, others), baseIdOf).count(null).inserted()) {
      throw MergedSchema.clash(
          target,
          why.formatted(Sizes.some(lost.stream().map(schema::findColumnName).sorted().toList())));
    }
  }

  private static boolean hasNewValue(RowChanges changes, RowIdentity columns) {
    return !changes
        .net()
        .where(columns.hasAnyValue())
        .groupBy(columns.value())
        .agg(functions.sum(RowChanges.COUNT).as(RowChanges.COUNT))
        .where(functions.col(RowChanges.COUNT).gt(0))
        .isEmpty();
  }

  private RowChanges changes(FrozenTable side, Schema columns, IntUnaryOperator baseIdOf) {
    ComparedState before = base.as(target.copy().spark(), columns, baseIdOf, lastId);
    ComparedState after =
        ComparedState.of(side.under(Projection.of(columns, side.schema(), id -> id, lastId)));
    return new RowChanges(
        spark,
        columns,
        before,
        after,
        FileDifference.between(before, after, Expressions.alwaysTrue()));
  }
}
