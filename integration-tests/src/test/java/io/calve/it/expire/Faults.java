package io.calve.it.expire;

import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.BulkDeletionFailureException;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.rest.RESTCatalog;

/** Catalogs whose storage refuses deletes, and in which a rival acts at a chosen moment. */
public final class Faults {
  static final List<Integer> BULK_SIZES = new CopyOnWriteArrayList<>();
  static volatile Predicate<String> undeletable = path -> false;

  private static volatile Runnable atJournal;
  private static volatile Runnable beforeCommit;

  /** Hadoop's FileIO, with faults. */
  public static final class Storage extends HadoopFileIO {
    private static final long serialVersionUID = 1L;

    @Override
    public OutputFile newOutputFile(String path) {
      Runnable rival = atJournal;
      if (rival != null && path.endsWith(".journal")) {
        atJournal = null;
        rival.run();
      }
      return super.newOutputFile(path);
    }

    @Override
    public void deleteFile(String path) {
      if (undeletable.test(path)) {
        throw new IllegalStateException("Access denied");
      }
      super.deleteFile(path);
    }

    @Override
    public void deleteFiles(Iterable<String> paths) {
      List<String> all = new ArrayList<>();
      paths.forEach(all::add);
      BULK_SIZES.add(all.size());
      all.stream().filter(undeletable.negate()).forEach(super::deleteFile);
      if (all.stream().anyMatch(undeletable)) {
        throw new BulkDeletionFailureException(1);
      }
    }
  }

  /** Lets a rival come between the last look at a table and the commit. */
  public static final class Rest extends RESTCatalog {
    @Override
    public Table loadTable(TableIdentifier name) {
      Table table = super.loadTable(name);
      if (!(table instanceof BaseTable base)) {
        return table;
      }
      InvocationHandler rivalFirst =
          (self, method, arguments) -> {
            Runnable rival = beforeCommit;
            if (rival != null && method.getName().equals("commit")) {
              beforeCommit = null;
              rival.run();
            }
            try {
              return method.invoke(base.operations(), arguments);
            } catch (InvocationTargetException e) {
              throw e.getCause();
            }
          };
      return new BaseTable(
          (TableOperations)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(), new Class<?>[] {TableOperations.class}, rivalFirst),
          table.name());
    }
  }

  private Faults() {}

  static Lake jdbc() {
    Map<String, String> options = Lake.jdbc("expiry_faults");
    options.put("io-impl", Storage.class.getName());
    return Lake.in(SharedSpark.plain(), "expiry_faults", options);
  }

  static Lake rest() {
    Map<String, String> options = Lake.rest();
    options.remove("type");
    options.put("catalog-impl", Rest.class.getName());
    return Lake.in(SharedSpark.plain(), "expiry_rivals", options);
  }

  /** Runs a rival once, after the next plan is made. */
  static void afterThePlan(Runnable rival) {
    atJournal = rival;
  }

  /**
   * Runs a rival once, too late for the next expiry on {@link #rest} to see it before its commit.
   */
  static void justBeforeTheCommit(Runnable rival) {

    beforeCommit = rival;
  }

  static void reset() {
    atJournal = null;
    beforeCommit = null;
    undeletable = path -> false;
    BULK_SIZES.clear();
  }
}
