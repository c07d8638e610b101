package io.calve.format;

import io.calve.format.FileInspector.SourceFile;
import io.calve.format.Problem.Kind;
import io.calve.format.Problem.RefusalException;
import io.calve.format.content.FileLayout;
import io.calve.format.content.Footer;
import io.calve.format.content.ValueType;
import io.calve.format.schema.FieldMatch;
import io.calve.format.schema.FieldsByName;
import io.calve.format.schema.SchemaBinder.SchemaBinding;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/** One file on its way into the table: its schema bound, and what its folders say about it. */
public final class CandidateFile {
  /** A text file names its columns row by row, and is judged for them there. */
  private static final FileLayout NO_COLUMNS =
      new FileLayout(FileFormat.AVRO, List.of(), List.of());

  private final TableRules rules;
  private final SourceFile file;
  private final @Nullable Footer footer;
  private final SchemaBinding binding;
  private final Map<String, @Nullable String> folders = new HashMap<>();
  private final Map<Integer, @Nullable Object> constants = new HashMap<>();
  private final List<Problem> problems = new ArrayList<>();

  public CandidateFile(
      TableRules rules,
      SourceFile file,
      @Nullable Footer footer,
      Map<String, @Nullable String> folderValues) {
    this.rules = rules;
    this.file = file;
    this.footer = footer;
    this.binding = rules.bind(footer == null ? NO_COLUMNS : footer.layout());
    folderValues.forEach((key, text) -> folders.put(FieldsByName.fold(key), text));
    for (Problem problem : binding.problems()) {
      if (problem.kind() != Kind.EXTRA_COLUMN
          || footer == null
          || !footer.isPandasIndex(String.valueOf(problem.column()))) {
        problems.add(problem);
      }
    }
    for (FieldMatch match : binding.columns()) {
      Problem problem = match.column() == null ? fill(match) : null;
      if (problem != null) {
        problems.add(problem);
      }
    }
    if (footer == null) {
      problems.removeIf(
          each -> each.kind() == Kind.NO_COMMON_COLUMN || each.kind() == Kind.MISSING_COLUMN);
    }
  }

  /** The problem, if any, with a field that neither the file nor a folder gives. */
  public static @Nullable Problem absence(FieldMatch match) {
    if (match.defaultValue() != null) {
      // In place, filters would take the column for null and skip every row.
      return match.problem(Kind.NEEDS_FILLING, "is missing from the file, and has a default");
    } else if (match.field().isRequired()) {
      return match.problem(Kind.MISSING_COLUMN, "is required, but missing from the file");
    }
    return null;
  }

  public TableRules rules() {
    return rules;
  }

  public SourceFile file() {
    return file;
  }

  public Footer footer() {
    return Objects.requireNonNull(footer);
  }

  public SchemaBinding binding() {
    return binding;
  }

  /** What the schema and the folders alone show to be wrong. */
  public List<Problem> problems() {
    return problems;
  }

  /** The value of every row in a column that the file lacks. */
  public @Nullable Object constant(FieldMatch match) {
    int id = match.field().fieldId();
    return constants.containsKey(id) ? constants.get(id) : match.defaultValue();
  }

  /** Whether a folder gives this column, which the file lacks. */
  public boolean hasFolder(FieldMatch match) {
    return constants.containsKey(match.field().fieldId());
  }

  boolean hasFolder(Partitioner.Field field) {
    return folderKey(field) != null;
  }

  /** Refuses the file if a folder names another value for this partition field. */
  public void checkFolder(Partitioner.Field field, @Nullable Object value) {
    String key = folderKey(field);
    String text = key == null ? null : folders.get(key);
    if (key != null && !(text == null ? value == null : means(field, text, value))) {
      throw disagreement(field, "the folder says " + text + ", a row " + field.text(value));
    }
  }

  RefusalException disagreement(Partitioner.Field field, String example) {
    String column = rules.schema().findColumnName(field.declared().sourceId());
    String found = "has values other than that of the file's partition folder";
    return new RefusalException(new Problem(Kind.FOLDER, column, found).suchAs(example));
  }

  /** Hive's spelling of the value, or Iceberg's, which writes a space as a plus. */
  private boolean means(Partitioner.Field field, String text, @Nullable Object value) {
    String written = field.text(value);
    if (text.equals(written) || text.equals(written.replace(' ', '+'))) {
      return true;
    }
    var type = field.declared().transform().getResultType(field.sourceType());
    return value == null
        ? FolderValue.isNullWord(text)
        : value.equals(FolderValue.parse(type, text, rules.options().sessionZone()));
  }

  private @Nullable String folderKey(Partitioner.Field field) {
    if (folders.isEmpty()) {
      return null;
    }
    String key = FieldsByName.fold(field.declared().name());
    if (!folders.containsKey(key) && field.declared().transform().isIdentity()) {
      key = FieldsByName.fold(rules.schema().findColumnName(field.declared().sourceId()));
    }
    return folders.containsKey(key) ? key : null;
  }

  /** Takes a column that the file lacks from its folders. */
  private @Nullable Problem fill(FieldMatch match) {
    String key = FieldsByName.fold(match.field().name());
    boolean source = false;
    boolean identity = false;
    for (Partitioner.Field field : rules.partitioner().fields()) {
      if (field.declared().sourceId() == match.field().fieldId()) {
        source = true;
        if (field.declared().transform().isIdentity()) {
          identity = true;
          String named = folderKey(field);
          key = named == null ? key : named;
        }
      }
    }
    if (folders.containsKey(key)) {
      return fillFromFolder(match, folders.get(key), identity);
    }
    Problem absence = absence(match);
    return absence == null && source
        ? match.problem(
            Kind.NEEDS_FILLING,
            "decides the partition, but is in neither the file nor its folders, and would be null")
        : absence;
  }

  private @Nullable Problem fillFromFolder(
      FieldMatch match, @Nullable String text, boolean identity) {
    var type = match.field().type();
    Object value =
        text == null ? null : FolderValue.parse(type, text, rules.options().sessionZone());
    constants.put(match.field().fieldId(), value);
    if (text != null && value == null && !FolderValue.isNull(type, text)) {
      String found = "is " + ValueType.label(type) + ", which its folder's value is not";
      return match.problem(Kind.FOLDER, found).suchAs(text);
    } else if (value == null && match.field().isRequired()) {
      return match.problem(Kind.NULL_IN_REQUIRED, "is required, but its folder stands for null");
    } else if (!identity && (value != null || match.defaultValue() != null)) {
      return match.problem(
          Kind.NEEDS_FILLING,
          "is only in the folder's name, which Iceberg reads only for an identity partition");
    }
    return null;
  }
}
