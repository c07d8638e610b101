package io.calve.it.snapshot;

import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;

/** The REST catalog, with something to happen once before or after one of its calls. */
public final class ScriptedCatalog extends RESTCatalog {
  /** Ends a call as the death of its process would: nothing catches it to clean up. */
  static final class Death extends Error {
    private static final long serialVersionUID = 1L;
  }

  static final Runnable DIE =
      () -> {
        throw new Death();
      };

  private static final Map<String, Runnable> SCRIPT = new ConcurrentHashMap<>();

  static Lake lake() {
    SCRIPT.clear();
    Map<String, String> options = Lake.rest();
    options.remove("type");
    options.put("catalog-impl", ScriptedCatalog.class.getName());
    return Lake.in(SharedSpark.plain(), "scripted", options);
  }

  static void before(String call, Runnable event) {
    SCRIPT.put("before " + call, event);
  }

  static void after(String call, Runnable event) {
    SCRIPT.put("after " + call, event);
  }

  @Override
  public Table registerTable(TableIdentifier name, String metadataFile) {
    return scripted("registerTable", () -> super.registerTable(name, metadataFile));
  }

  @Override
  public boolean dropTable(TableIdentifier name, boolean purge) {
    return scripted("dropTable", () -> super.dropTable(name, purge));
  }

  @Override
  public List<TableIdentifier> listTables(Namespace namespace) {
    return scripted("listTables", () -> super.listTables(namespace));
  }

  @Override
  public Table loadTable(TableIdentifier name) {
    return scripted("load " + name.name(), () -> super.loadTable(name));
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    scripted(
        "rename " + from.name(),
        () -> {
          super.renameTable(from, to);
          return to;
        });
  }

  private static <T> T scripted(String call, Supplier<T> body) {
    Optional.ofNullable(SCRIPT.remove("before " + call)).ifPresent(Runnable::run);
    T result = body.get();
    Optional.ofNullable(SCRIPT.remove("after " + call)).ifPresent(Runnable::run);
    return result;
  }
}
