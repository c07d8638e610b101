package io.calve.transaction;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableCommit;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.rest.RESTCatalog;

/**
 * Commits changes of several tables that exist. Those of one REST catalog go in one transaction if
 * it has those, and else each follows the other.
 */
public final class JointCommit {
  private JointCommit() {}

  /**
   * It fails as {@link TableTransaction#commit} does, and {@link TableTransaction#hasLanded} then
   * tells which are done.
   */
  public static void run(Map<TableTransaction, TableMetadata> changes) {
    Map<String, Map<TableTransaction, TableMetadata>> byCatalog = new LinkedHashMap<>();
    changes.forEach(
        (each, updated) ->
            byCatalog
                .computeIfAbsent(each.name().catalog(), any -> new LinkedHashMap<>())
                .put(each, updated));
    for (Map<TableTransaction, TableMetadata> some : byCatalog.values()) {
      Catalog catalog = some.keySet().iterator().next().existing().orElseThrow().catalog();
      if (some.size() == 1 || !(catalog instanceof RESTCatalog rest) || !together(rest, some)) {
        some.forEach(TableTransaction::commit);
      }
    }
  }

  /** False if the catalog has no transactions. */
  private static boolean together(
      RESTCatalog catalog, Map<TableTransaction, TableMetadata> changes) {
    Map<TableTransaction, CommitRequest> requests = new LinkedHashMap<>();
    List<TableCommit> commits = new ArrayList<>();
    changes.forEach(
        (each, updated) -> {
          requests.put(each, each.request(updated));
          commits.add(each.asPart(updated));
        });
    RuntimeException failure = null;
    try {
      catalog.commitTransaction(commits);
    } catch (RuntimeException e) {
      // A server that lacks the route may say so with a 404.
      if (Staging.isRefusal(e) || e instanceof NoSuchTableException) {
        return false;
      }
      failure = e;
    } catch (Error e) {
      changes.keySet().forEach(TableTransaction::mayYetLand);
      throw e;
    }
    RuntimeException worst = null;
    for (Map.Entry<TableTransaction, CommitRequest> each : requests.entrySet()) {
      try {
        each.getKey().answered(each.getValue(), failure);
      } catch (RuntimeException e) {
        worst = worst == null || e instanceof CommitStateUnknownException ? e : worst;
      }
    }
    if (worst != null) {
      throw worst;
    }
    return true;
  }
}
