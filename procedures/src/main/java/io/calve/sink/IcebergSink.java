package io.calve.sink;

import io.calve.CalveActions;
import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.register.RegisterFiles;
import io.calve.text.Keywords;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Registers files into one table in the background. Any thread may hand files over. One writer
 * commits all that has arrived as one batch, and creates the table if it is missing.
 *
 * <p>The queue is not stored. After a crash, hand over again every file whose future had not
 * completed: none is registered twice.
 *
 * <pre>{@code
 * try (IcebergSink sink =
 *     IcebergSink.builder(spark)
 *         .withCatalogReferenceName("lake")
 *         .withTableIdentifier("prod.orders")
 *         .build()) {
 *   sink.add("s3://landing/orders/0001.parquet");
 * }
 * }</pre>
 */
public final class IcebergSink implements AutoCloseable {
  private final TableName table;
  private final BatchQueue writer;

  private IcebergSink(TableName table, BatchQueue writer) {
    this.table = table;
    this.writer = writer;
  }

  /** Starts to describe a sink that uses the session's catalogs. */
  public static Builder builder(SparkSession spark) {
    return new Builder(spark);
  }

  /** The table's full name. */
  public String table() {
    return table.toString();
  }

  /**
   * Hands over a file that is fully written. Blocks while the queue is full.
   *
   * @return completes with the result of the file's batch once the file is in the table, or else
   *     with the {@link CalveException} that the handler got. Cancelling it withdraws nothing.
   * @throws CalveException if the path is blank, the sink is closed, or the wait is interrupted
   */
  public CompletableFuture<RegisterFiles.Result> add(String path) {
    return addAll(List.of(path)).get(0);
  }

  /**
   * Like {@link #add}, for files that go into one batch unless they are more than the queue holds.
   * In that case, if it throws, the first of them may have been taken.
   *
   * @return a future for each path, in order
   */
  public List<CompletableFuture<RegisterFiles.Result>> addAll(Collection<String> paths) {
    if (paths.stream().anyMatch(String::isBlank)) {
      throw ErrorCode.INVALID_ARGUMENT.exception("A file's path cannot be empty. Pass its path.");
    }
    return writer.accept(List.copyOf(paths));
  }

  /**
   * Waits until every file handed over so far is committed or has failed. A failure is not thrown
   * here: it has reached the handler and its futures.
   */
  public void flush() {
    writer.flush();
  }

  /** Takes no more files, and waits for those taken, also if the thread is interrupted. */
  @Override
  public void close() {
    writer.close();
  }

  /** How often a sink tries. */
  public static final class Retry {
    private int count = 3;

    private Retry() {}

    /** Further attempts after a lost commit race or a passing storage error; 3 unless set. */
    public Retry withRetryCount(int retryCount) {
      if (retryCount < 0) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "retryCount cannot be %d. Pass 0 or more.", retryCount);
      }
      count = retryCount;
      return this;
    }
  }

  /** A sink's settings. Only the table is required. Each is checked when it is set. */
  public static final class Builder {
    private static final String PLAIN_PART = "[\\p{L}\\p{M}\\p{N}_-]++";

    private final SparkSession spark;
    private final Retry retry = new Retry();
    private @Nullable String catalog;
    private @Nullable Function<@Nullable String, TableName> table;
    private Consumer<RegisterFiles> schema = action -> {};
    private @Nullable Consumer<RegisterFiles> partitioning;
    private Consumer<RegisterFiles> options = action -> action.onChanged("fail");
    private boolean skipsChanged;
    private int capacity = 10_000;
    private Consumer<? super CalveException> handler =
        error -> LoggerFactory.getLogger(IcebergSink.class).error("{}", error.getMessage());

    private Builder(SparkSession spark) {
      this.spark = Objects.requireNonNull(spark);
    }

    /** The {@code name} of {@code spark.sql.catalog.name}. Unset, names resolve as in SQL. */
    public Builder withCatalogReferenceName(String name) {
      Catalogs.of(spark, null).iceberg(name);
      this.catalog = name;
      return this;
    }

    /** The table, such as {@code prod.orders}. Accents and hyphens need no backticks. */
    public Builder withTableIdentifier(String name) {
      String text = name.strip();
      List<String> parts = List.of(text.split("\\.", -1));
      boolean isPlain = parts.stream().allMatch(part -> part.matches(PLAIN_PART));
      String sql = isPlain ? "`" + String.join("`.`", parts) + "`" : text;
      resolve(catalog, sql);
      this.table = within -> resolve(within, sql);
      return this;
    }

    /** The table, in the catalog that was named or else in the current one. */
    public Builder withTableIdentifier(TableIdentifier identifier) {
      List<String> levels = List.of(identifier.namespace().levels());
      this.table =
          within ->
              new NamespaceName(within == null ? spark.catalog().currentCatalog() : within, levels)
                  .table(identifier.name());
      return this;
    }

    /** The schema of a new table; unset, that of the first batch. An existing table must agree. */
    public Builder withTableSchema(Schema tableSchema) {
      this.schema = checked(action -> action.schema(tableSchema));
      return this;
    }

    /** The same, as DDL or as Iceberg's JSON. */
    public Builder withTableSchema(String ddlOrJson) {
      this.schema = checked(action -> action.schema(ddlOrJson));
      return this;
    }

    /** The partitioning of a new table; unset, none. If set, an existing table must agree. */
    public Builder withPartitionSpec(PartitionSpec spec) {
      this.partitioning = checked(action -> action.partitionedBy(spec));
      return this;
    }

    /** The same, as in DDL: {@code days(ts), bucket(16, id)}. */
    public Builder withPartitionSpec(String transforms) {
      this.partitioning = checked(action -> action.partitionedBy(transforms));
      return this;
    }

    /**
     * Copies each file into the table's folder, so that it may be removed once its future is done.
     */
    public Builder withCopyFiles(boolean enabled) {
      return with(action -> action.copyFiles(enabled));
    }

    /**
     * For a registered path that now holds other content: {@code fail} that file, {@code skip} it
     * with a warning, or {@code replace} its old rows. Unset, it fails.
     */
    public Builder withOnChanged(String mode) {
      with(action -> action.onChanged(mode));
      this.skipsChanged = Keywords.normalize(mode).equals("skip");
      return this;
    }

    /** Widens the table's columns for files that need it, as far as Iceberg allows. */
    public Builder withWidenColumns(boolean enabled) {
      return with(action -> action.widenColumns(enabled));
    }

    /**
     * With {@code rewrite} or {@code rewrite_or_skip}, a file that would not read back exactly has
     * its rows rewritten. With {@code fail} or {@code skip}, and unset, that file fails and the
     * rest go in.
     */
    public Builder withOnIncompatible(String mode) {
      return with(action -> action.onIncompatible(mode));
    }

    /** The format of every file. CSV and JSON are read only if it names them. */
    public Builder withFormat(String format) {
      return with(action -> action.format(format));
    }

    /** The same, with options for CSV or JSON under the names that Spark's readers give them. */
    public Builder withFormat(String format, Map<String, String> readerOptions) {
      Map<String, String> kept = Map.copyOf(readerOptions);
      return with(action -> action.format(format).options(kept).checkOptions());
    }

    /** Such as {@code withRetry(r -> r.withRetryCount(5))}. */
    public Builder withRetry(Consumer<Retry> settings) {
      settings.accept(retry);
      return this;
    }

    /**
     * Gets each error once, on the writer's thread, before the futures concerned. It may add files
     * and close the sink. Unset, errors are logged.
     */
    public Builder withExceptionHandler(Consumer<? super CalveException> exceptionHandler) {
      this.handler = Objects.requireNonNull(exceptionHandler);
      return this;
    }

    /** The most files that wait, and so the largest batch; 10,000 unless set. */
    public Builder withQueueCapacity(int files) {
      if (files < 1) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "The queue's capacity cannot be %d. Pass 1 or more.", files);
      }
      this.capacity = files;
      return this;
    }

    /** Gives a sink. It creates nothing before its first file. */
    public IcebergSink build() {
      if (table == null) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "A sink needs a table. Call withTableIdentifier.");
      }
      TableName name = table.apply(catalog);
      Catalogs.of(spark, null).iceberg(name.catalog());
      BatchCommit batches =
          new BatchCommit(spark, name, schema, partitioning, options, skipsChanged, retry.count);
      return new IcebergSink(name, new BatchQueue(name.toString(), capacity, batches, handler));
    }

    private Builder with(Consumer<RegisterFiles> option) {
      options = options.andThen(checked(option));
      return this;
    }

    // A namespace that is called like another catalog must not lead out of the named one.
    private TableName resolve(@Nullable String within, String sql) {
      Catalogs catalogs = Catalogs.of(spark, within);
      TableName name = catalogs.resolve(sql);
      return within == null || name.catalog().equalsIgnoreCase(within)
          ? name
          : catalogs.resolve(new NamespaceName(within, List.of()) + "." + sql);
    }

    /** An action checks each value as it gets it, so one that never runs finds the faults now. */
    private Consumer<RegisterFiles> checked(Consumer<RegisterFiles> setting) {
      setting.accept(CalveActions.get(spark).registerFiles("unused"));
      return setting;
    }
  }
}
