package io.calve.transaction;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.Failures;
import io.calve.storage.TableStorage;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Catalog;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A real table under a passing name, in place of a staged one. It gets the first commit and is then
 * renamed, so the wanted name never stands for half a table.
 */
final class Placeholder {
  private static final String INFIX = "__calve_";
  private static final Logger LOG = LoggerFactory.getLogger(Placeholder.class);

  private final Catalogs catalogs;
  private final TableName wanted;
  private final TableName name;
  private boolean renamed;

  Placeholder(Catalogs catalogs, TableName wanted) {
    this.catalogs = catalogs;
    this.wanted = wanted;
    this.name = wanted.namespace().table(wanted.name() + INFIX + NewFilePaths.newId());
  }

  TableName name() {
    return name;
  }

  /** Once the name is taken, no other call for it can land, so their placeholders go. */
  void takeItsName() {
    Catalog catalog = catalogs.iceberg(name.catalog());
    catalog.renameTable(name.identifier(), wanted.identifier());
    renamed = true;
    String others = Pattern.quote(wanted.name() + INFIX) + "[0-9a-f]{16}";
    quietly(
        () ->
            catalog.listTables(wanted.namespace().iceberg()).stream()
                .filter(table -> table.name().matches(others))
                .forEach(table -> drop(wanted.namespace().table(table.name()))));
  }

  void close() {
    if (!renamed) {
      quietly(() -> drop(name));
    }
  }

  private void drop(TableName passing) {
    TableHandle table = catalogs.find(passing).orElse(null);
    if (table == null || !leavesCatalog(table)) {
      return;
    }
    TableMetadata last = table.metadata();
    TableStorage storage = table.storage();
    CallLeftovers leftovers = new CallLeftovers(catalogs, storage, new ArrayList<>());
    leftovers.lookIn(last.location()).intents().stream()
        .filter(intent -> intent.uuid().equals(last.uuid()))
        .forEach(leftovers::settleDropped);
    String folder = StringUtils.substringBeforeLast(last.metadataFileLocation(), "/");
    storage.delete(storage.metadataFiles(folder, any -> true).getOrDefault(last.uuid(), List.of()));
  }

  private static boolean leavesCatalog(TableHandle table) {
    try {
      return table.catalog().dropTable(table.name().identifier(), false);
    } catch (RuntimeException e) {
      // Some catalogs only purge, which would reach the files that a snapshot shares.
      if (!Staging.isRefusal(e) || !table.refresh().snapshots().isEmpty()) {
        throw e;
      }
      return table.catalog().dropTable(table.name().identifier(), true);
    }
  }

  private void quietly(Runnable cleanUp) {
    try {
      Threads.undisturbed(cleanUp);
    } catch (RuntimeException e) {
      LOG.warn("A table named like {}, or files of it, may remain: {}", name, Failures.describe(e));
    }
  }
}
