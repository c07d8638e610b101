package io.calve.register;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import io.calve.ingest.list.FileSource;
import io.calve.ingest.list.PartitionFilter;
import io.calve.register.RegisterCall.RegisterArguments;
import io.calve.register.RegisterProcedures.ExtraColumns;
import io.calve.register.RegisterProcedures.OnChanged;
import io.calve.register.RegisterProcedures.OnIncompatible;
import io.calve.retention.RetentionPolicy;
import io.calve.text.Keywords;
import io.calve.text.StoredRecord;
import io.calve.transaction.Staging;
import io.calve.work.Settings;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Adds files that are already written to a table, in one commit, each at most once. A missing table
 * is created by the same commit. After any failure it is safe to execute the action again.
 */
public final class RegisterFiles extends TableAction<RegisterFiles> {
  /**
   * What a call did or, in a dry run, would do.
   *
   * @param addedFilesCount files that went in as they are, in place or copied
   * @param addedRecordsCount rows of the added files and of the rewritten ones
   * @param addedBytes size of the files that went in as they are
   * @param rewrittenFilesCount source files whose rows went into new files
   * @param ignoredFilesCount markers, empty files and other things that are not data
   * @param snapshotId null if no snapshot was committed
   * @param rejected the first thousand, by path
   * @param replacedFilesCount those of the added and rewritten files that replaced an earlier load
   */
  public record Result(
      long addedFilesCount,
      long addedRecordsCount,
      long addedBytes,
      long rewrittenFilesCount,
      long alreadyRegisteredCount,
      long ignoredFilesCount,
      long rejectedFilesCount,
      @Nullable Long snapshotId,
      List<Rejected> rejected,
      List<String> notes,
      long replacedFilesCount) {}

  /**
   * A file that was left out, and all that is wrong with it.
   *
   * @param incomplete whether it is empty, cut short or damaged, as it is while being written
   * @param changed whether it was registered before, with other content
   */
  public record Rejected(String path, String reason, boolean incomplete, boolean changed) {}

  private final String table;
  private final List<String> sources = new ArrayList<>();
  private final List<String> files = new ArrayList<>();
  private final Map<String, String> properties = new LinkedHashMap<>();
  private final Map<String, String> partitionFilter = new LinkedHashMap<>();
  private final Map<String, String> options = new LinkedHashMap<>();
  private @Nullable SourceFormat format;
  private @Nullable Schema schema;
  private @Nullable Partitioning partitioning;
  private @Nullable String location;
  private OnIncompatible onIncompatible = OnIncompatible.FAIL;
  private ExtraColumns extraColumns = ExtraColumns.FAIL;
  private @Nullable String branch;
  private @Nullable Integer retryCount;
  private boolean dryRun;
  private boolean force;
  private boolean copyFiles;
  private @Nullable OnChanged onChanged;
  private boolean widenColumns;
  private boolean skipRejected;

  /** Internal: use {@code CalveActions.registerFiles}. */
  public RegisterFiles(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
    this.table = table;
  }

  /** Adds files, folders (with all below them), globs, or add_files' {@code `parquet`.`path`}. */
  public RegisterFiles source(String... paths) {
    return source(List.of(paths));
  }

  /** Like {@link #source(String...)}. */
  public RegisterFiles source(Collection<String> paths) {
    paths.forEach(path -> sources.add(text("source", path)));
    return with("source", sources);
  }

  /**
   * Adds data files by their exact paths. One that is missing, empty or not data is rejected, under
   * the path as it is spelled here, where {@link #source} would fail or ignore it.
   */
  public RegisterFiles files(Collection<String> paths) {
    paths.forEach(path -> files.add(text("A file's path", path)));
    return with("source", files);
  }

  /** Adds options for reading CSV or JSON, under the names that Spark's readers give them. */
  public RegisterFiles options(Map<String, String> values) {
    options.putAll(values);
    return with("options", options);
  }

  /**
   * The format of every file: {@code parquet}, {@code orc}, {@code avro}, or {@code csv} or {@code
   * json}, which are read only if named here.
   */
  public RegisterFiles format(String name) {
    this.format = Keywords.parse(SourceFormat.class, "format", name);
    return with("format", name);
  }

  /** The schema of a new table, as DDL or Iceberg's JSON. An existing table must agree with it. */
  public RegisterFiles schema(String ddlOrJson) {
    this.schema = DeclaredSchema.parse(ddlOrJson);
    return with("schema", ddlOrJson);
  }

  /** Like {@link #schema(String)}. As ever in Iceberg, a new table assigns its own field ids. */
  public RegisterFiles schema(Schema declared) {
    this.schema = DeclaredSchema.validated(declared);
    return with("schema", declared);
  }

  /** The partitioning of a new table: {@code days(ts), region}. An existing one must agree. */
  public RegisterFiles partitionedBy(String transforms) {
    this.partitioning = PartitioningText.parse(transforms);
    return with("partitioned_by", transforms);
  }

  /** Like {@link #partitionedBy(String)}. Columns are matched by name. */
  public RegisterFiles partitionedBy(PartitionSpec spec) {
    this.partitioning = Partitioning.of(spec);
    return with("partitioned_by", spec);
  }

  /** Adds properties for a new table. */
  public RegisterFiles properties(Map<String, String> values) {
    values.forEach(this::property);
    return this;
  }

  /** Adds a property for a new table. Those that start with {@code calve.} are reserved. */
  public RegisterFiles property(String key, String value) {
    if (Keywords.normalize(key).startsWith(StoredRecord.PREFIX)) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "properties cannot set %s: names that start with calve. are reserved. Leave it out.",
          key);
    }
    properties.put(key, Objects.requireNonNull(value, key));
    return with("properties", properties);
  }

  /** The folder of a new table. */
  public RegisterFiles location(String folder) {
    if (Secrets.hasPassword(folder)) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "location cannot hold a password. Configure credentials on the catalog or in Hadoop.");
    }
    this.location = text("location", folder);
    return with("location", folder);
  }

  /** Takes only files below these {@code key=value} folders. A null value means NULL's folder. */
  public RegisterFiles partitionFilter(Map<String, ? extends @Nullable String> values) {
    values.forEach(
        (key, value) ->
            partitionFilter.put(key, value == null ? PartitionFilter.NULL_VALUE : value));
    return with("partition_filter", partitionFilter);
  }

  /**
   * For a file that would not read back exactly: {@code fail}, {@code skip}, {@code rewrite} or
   * {@code rewrite_or_skip}.
   */
  public RegisterFiles onIncompatible(String mode) {
    this.onIncompatible = Keywords.parse(OnIncompatible.class, "on_incompatible", mode);
    return with("on_incompatible", mode);
  }

  /** For a column that the table lacks: {@code fail}, {@code ignore} or {@code add}. */
  public RegisterFiles extraColumns(String mode) {
    this.extraColumns = Keywords.parse(ExtraColumns.class, "extra_columns", mode);
    return with("extra_columns", mode);
  }

  /** The branch to commit to. One that does not exist starts from main. */
  public RegisterFiles branch(String name) {
    this.branch = text("branch", name);
    return with("branch", name);
  }

  /**
   * Further attempts after a lost commit race or a passing storage error. Unset, the table's {@code
   * commit.retry.num-retries}, or else 3.
   */
  public RegisterFiles retryCount(int count) {
    if (count < 0) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "retry_count cannot be %d. Pass 0 or more.", count);
    }
    this.retryCount = count;
    return with("retry_count", count);
  }

  /** Gives the same result and changes nothing. Incompatible files are reported, not refused. */
  public RegisterFiles dryRun(boolean enabled) {
    this.dryRun = enabled;
    return with("dry_run", enabled);
  }

  /** Registers again the files that were registered before and are no longer in the branch. */
  public RegisterFiles force(boolean enabled) {
    this.force = enabled;
    return with("force", enabled);
  }

  /** Copies each file into the table's folder, so that the table does not need the original. */
  public RegisterFiles copyFiles(boolean enabled) {
    this.copyFiles = enabled;
    return with("copy_files", enabled);
  }

  /**
   * For a registered path that now holds other content: {@code fail}, {@code skip} or {@code
   * replace}. Unset, it is {@code skip} where incompatible files are skipped, and else {@code
   * fail}.
   */
  public RegisterFiles onChanged(String mode) {
    this.onChanged = Keywords.parse(OnChanged.class, "on_changed", mode);
    return with("on_changed", mode);
  }

  /** Widens the table's columns for files that need it, as far as Iceberg allows. */
  public RegisterFiles widenColumns(boolean enabled) {
    this.widenColumns = enabled;
    return with("widen_columns", enabled);
  }

  /** Lists as rejected every file that would fail the call, also one that no rewrite brings in. */
  public RegisterFiles skipRejected(boolean enabled) {
    this.skipRejected = enabled;
    return with("skip_rejected", enabled);
  }

  /** Refuses now the options that do not suit the format, as {@link #execute} would. */
  public RegisterFiles checkOptions() {
    new SourceFormat.Named("", format).toSource(FileSource.Kind.FILE, options, ZoneOffset.UTC);
    return this;
  }

  /** Runs the action. It fails only with a {@link CalveException}. */
  public Result execute() {
    return this.<Result>run(
            RegisterProcedures.REGISTER_FILES,
            "register files into",
            runner -> runner.onName(name -> new RegisterCall(catalogs, arguments(sources())).run()))
        .get(0);
  }

  /** The FileIO that reads the files: the table's or, if that is missing, the one it would get. */
  public FileIO io() {
    try (Staging staging = Staging.in(catalogs)) {
      return Failures.coded(
          "open " + table,
          () -> TargetTable.findOrStandIn(catalogs, staging, arguments(List.of())).io());
    }
  }

  private List<FileSource> sources() {
    List<FileSource> all = new ArrayList<>();
    ZoneId zone = Settings.zone(catalogs.spark());
    sources.forEach(
        source ->
            all.add(
                SourceFormat.Named.parse(source, format)
                    .toSource(FileSource.Kind.SEARCH, options, zone)));
    files.forEach(
        file ->
            all.add(
                new SourceFormat.Named(file, format)
                    .toSource(FileSource.Kind.FILE, options, zone)));
    if (all.isEmpty()) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "source names nothing. Pass a file, a folder or a glob, or an array of them.");
    }
    return all;
  }

  private RegisterArguments arguments(List<FileSource> all) {
    RetentionPolicy.checkProperties(properties);
    return new RegisterArguments(
        catalogs.resolve(table),
        all,
        new TableShape(schema, partitioning, extraColumns == ExtraColumns.ADD, widenColumns),
        Map.copyOf(properties),
        location,
        Map.copyOf(partitionFilter),
        onIncompatible,
        extraColumns,
        branch,
        retryCount,
        dryRun,
        force,
        // No text file stays in place.
        copyFiles || (!all.isEmpty() && all.stream().allMatch(source -> source.text() != null)),
        Objects.requireNonNullElse(
            onChanged, onIncompatible.skips() ? OnChanged.SKIP : OnChanged.FAIL),
        skipRejected);
  }

  static String text(String argument, String value) {
    if (value.isBlank()) {
      throw ErrorCode.INVALID_ARGUMENT.exception("%s cannot be empty. Pass a name.", argument);
    }
    return value;
  }
}
