package io.calve.format;

import io.calve.format.FileInspector.SourceFile;
import io.calve.format.content.BadContentException;
import io.calve.format.content.Footer;
import io.calve.format.names.NameReview;
import io.calve.format.names.NamesInFiles;
import io.calve.format.names.NamesInFiles.ColumnInFile;
import io.calve.format.text.TextSource;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether files can go into one table. It is immutable, and may be shared between threads
 * or go to a task.
 */
public final class FileCheck implements Serializable {
  private final PartitionSpec spec;
  private final MetricsConfig metrics;
  private final HashMap<String, String> properties;
  private TableRules.Options options =
      new TableRules.Options(false, ZoneId.of("UTC"), ZoneId.systemDefault(), null);
  private @Nullable FileFormat format;
  private String[] notes = {};
  private transient volatile @Nullable TableRules rules;

  private FileCheck(PartitionSpec spec, MetricsConfig metrics, Map<String, String> properties) {
    this.spec = spec;
    this.metrics = metrics;
    this.properties = new HashMap<>(properties);
  }

  /** The table need not exist yet, but the ids must be the ones that it will have. */
  public static FileCheck against(TableMetadata table) {
    FileCheck check =
        new FileCheck(
            table.spec(),
            MetricsConfig.forTable(
                new BaseTable(new StaticTableOperations(table, null, null), "checked")),
            table.properties());
    check.properties.put(NamesInFiles.PROPERTY, NamesInFiles.of(table).toJson());
    return check;
  }

  /** The same for a table that may have files, which are consulted where a name is in doubt. */
  public static FileCheck against(TableMetadata table, FileIO io) {
    NameReview review = NameReview.beforeLoad(table, io);
    FileCheck check = against(table);
    check.properties.putAll(review.properties());
    check.notes = review.notes().toArray(String[]::new);
    return check;
  }

  public FileCheck ignoringExtraColumns() {
    return with(
        copy ->
            copy.options =
                new TableRules.Options(
                    true, options.sessionZone(), options.driverZone(), options.sparkColumns()));
  }

  /** Refuses data files of any other format. */
  public FileCheck expecting(FileFormat only) {
    return with(copy -> copy.format = only);
  }

  /** The zone of timestamps in folder names. */
  public FileCheck inZone(ZoneId zone) {
    return with(
        copy ->
            copy.options =
                new TableRules.Options(
                    options.ignoreExtraColumns(),
                    zone,
                    options.driverZone(),
                    options.sparkColumns()));
  }

  /**
   * Reads files as Spark reads those of a table with these data columns: ORC's {@code _col0},
   * {@code _col1} and so on by position, and Parquet's local timestamps in a TIMESTAMP column as
   * times in UTC.
   */
  public FileCheck asSparkTable(List<String> columnNames) {
    return with(
        copy ->
            copy.options =
                new TableRules.Options(
                    options.ignoreExtraColumns(),
                    options.sessionZone(),
                    options.driverZone(),
                    List.copyOf(columnNames)));
  }

  /**
   * Judges a file by its footer, and reads a column only where that leaves a doubt.
   *
   * @param folderValues the unescaped {@code key=value} folders above the file; a key that names
   *     neither a column nor a partition field is ignored
   */
  public Verdict check(SourceFile file, Map<String, @Nullable String> folderValues) {
    Footer footer = file.footer();
    Problem unusable = unusable(file);
    if (unusable != null) {
      return new Verdict.Refused(List.of(unusable));
    } else if (!file.hasRows()) {
      return new Verdict.Ignored();
    } else if (footer == null) {
      return new Verdict.Rewritable(List.of());
    }
    try {
      return new FileExamination(new CandidateFile(rules(), file, footer, folderValues)).verdict();
    } catch (Problem.RefusalException e) {
      return new Verdict.Refused(List.of(e.problem()));
    } catch (BadContentException e) {
      return new Verdict.Refused(List.of(Problem.of(e)));
    }
  }

  /** The name mapping that the table needs for files that were accepted with these aliases. */
  public NameMapping nameMapping(Collection<ColumnInFile> aliases) {
    return rules().names().completed(rules().schema(), aliases, rules().namesInFiles());
  }

  /** The properties to commit with files that have these columns: the mapping, and its record. */
  public Map<String, String> nameProperties(Collection<ColumnInFile> aliases) {
    return Map.of(
        TableProperties.DEFAULT_NAME_MAPPING,
        NameMappingParser.toJson(nameMapping(aliases)),
        NamesInFiles.PROPERTY,
        rules().namesInFiles().plus(aliases).toJson());
  }

  /** On columns that the table already reads wrongly. */
  public List<String> notes() {
    return List.of(notes);
  }

  public @Nullable Problem unusable(SourceFile file) {
    TextSource text = file.text();
    if (text != null) {
      return text.faultOfHeader(rules());
    } else if (format == null || file.format() == null || file.format() == format) {
      return file.problem();
    }
    String found = "the file is " + file.format() + ", and format says " + format;
    return new Problem(Problem.Kind.OTHER_FORMAT, null, found);
  }

  public TableRules rules() {
    TableRules parsed = rules;
    return parsed == null ? parse() : parsed;
  }

  private synchronized TableRules parse() {
    TableRules parsed = rules;
    if (parsed == null) {
      parsed = TableRules.of(spec, metrics, properties, options);
      rules = parsed;
    }
    return parsed;
  }

  private FileCheck with(Consumer<FileCheck> change) {
    FileCheck copy = new FileCheck(spec, metrics, properties);
    copy.options = options;
    copy.format = format;
    copy.notes = notes;
    change.accept(copy);
    return copy;
  }

  /** What can be done with one file, for one table. */
  public sealed interface Verdict {
    /** Not a data file, or one without rows. */
    record Ignored() implements Verdict {}

    /**
     * Iceberg reads the file exactly, once the name mapping has these aliases.
     *
     * @param newEncodings those that the running Iceberg reads, and the oldest supported one does
     *     not
     */
    record InPlace(DataFile file, Set<ColumnInFile> aliases, Set<String> newEncodings)
        implements Verdict {}

    /** A rewrite can bring the rows in, unless it meets a value that would change. */
    record Rewritable(List<Problem> problems) implements Verdict {}

    /** Not even a rewrite can bring the rows in. */
    record Refused(List<Problem> problems) implements Verdict {}
  }
}
