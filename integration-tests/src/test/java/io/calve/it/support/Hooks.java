package io.calve.it.support;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.jdbc.JdbcCatalog;

/** Real catalogs and storage, in which a test can act at a chosen request. */
public final class Hooks {
  private record Hook(String verb, String suffix, AtomicInteger times, Runnable action) {}

  private static final List<Hook> HOOKS = new CopyOnWriteArrayList<>();
  private static final Queue<Consumer<Runnable>> COMMITS = new ConcurrentLinkedQueue<>();
  public static final Queue<String> LISTED_PREFIXES = new ConcurrentLinkedQueue<>();

  private static final ThreadLocal<String> PATH = new ThreadLocal<>();

  private Hooks() {}

  public static Lake lake(CatalogKind kind) {
    Map<String, String> options = kind == CatalogKind.REST ? Lake.rest() : Lake.jdbc("hooked");
    options.put("io-impl", Io.class.getName());
    return Lake.in(
        SharedSpark.plain(), kind == CatalogKind.REST ? "hookedrest" : "hooked", options);
  }

  /** A lake whose commits go through {@link #aroundCommit}. */
  public static Lake unsureLake() {
    Map<String, String> options = Lake.jdbc("unsure");
    options.remove("type");
    options.put("catalog-impl", Unsure.class.getName());
    return Lake.in(SharedSpark.plain(), "unsure", options);
  }

  /** A lake whose FileIO, like that for S3, can list only by prefix. */
  public static Lake prefixLake() {
    Map<String, String> options = Lake.jdbc("prefixes");
    options.put("io-impl", PrefixIo.class.getName());
    return Lake.in(SharedSpark.plain(), "prefixes", options);
  }

  public static void beforeRead(String suffix, int times, Runnable action) {
    HOOKS.add(new Hook("read", suffix, new AtomicInteger(times), action));
  }

  public static void beforeWrite(String suffix, int times, Runnable action) {
    HOOKS.add(new Hook("write", suffix, new AtomicInteger(times), action));
  }

  /** The ledger's file is the last that a call writes before it commits. */
  public static void justBeforeCommit(Runnable rival) {
    beforeWrite(".ledger", 1, rival);
  }

  /** The next commit is handed to {@code wrapper}, to run or not. */
  public static void aroundCommit(Consumer<Runnable> wrapper) {
    COMMITS.add(wrapper);
  }

  /** In a hook, the path that has set it off. */
  public static String path() {
    return PATH.get();
  }

  public static void reset() {
    HOOKS.clear();
    COMMITS.clear();
    LISTED_PREFIXES.clear();
  }

  private static void fire(String verb, String path) {
    for (Hook hook : HOOKS) {
      if (hook.verb.equals(verb)
          && path.endsWith(hook.suffix)
          && hook.times.getAndDecrement() > 0) {
        PATH.set(path);
        hook.action.run();
      }
    }
  }

  /** Fires the hooks. */
  public static final class Io extends HadoopFileIO {
    @Override
    public InputFile newInputFile(String path, long length) {
      fire("read", path);
      return super.newInputFile(path, length);
    }

    @Override
    public OutputFile newOutputFile(String path) {
      fire("write", path);
      return super.newOutputFile(path);
    }
  }

  /** Notes what is listed. */
  public static final class PrefixIo extends HadoopFileIO {
    @Override
    public Iterable<FileInfo> listPrefix(String prefix) {
      LISTED_PREFIXES.add(prefix);
      return super.listPrefix(prefix);
    }
  }

  /** A JDBC catalog whose commits can be wrapped. */
  public static final class Unsure extends JdbcCatalog {
    @Override
    protected TableOperations newTableOps(TableIdentifier identifier) {
      TableOperations real = super.newTableOps(identifier);
      return new TableOperations() {
        @Override
        public void commit(TableMetadata base, TableMetadata metadata) {
          Consumer<Runnable> wrapper = COMMITS.poll();
          (wrapper == null ? (Consumer<Runnable>) Runnable::run : wrapper)
              .accept(() -> real.commit(base, metadata));
        }

        @Override
        public TableMetadata current() {
          return real.current();
        }

        @Override
        public TableMetadata refresh() {
          return real.refresh();
        }

        @Override
        public FileIO io() {
          return real.io();
        }

        @Override
        public String metadataFileLocation(String fileName) {
          return real.metadataFileLocation(fileName);
        }

        @Override
        public LocationProvider locationProvider() {
          return real.locationProvider();
        }

        @Override
        public TableOperations temp(TableMetadata uncommitted) {
          return real.temp(uncommitted);
        }
      };
    }
  }
}
