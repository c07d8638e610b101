package io.calve.format.text;

import io.calve.format.FileInspector.SourceFile;
import io.calve.format.Problem;
import io.calve.format.Problem.RefusalException;
import io.calve.format.TableRules;
import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.content.Limits;
import io.calve.format.schema.FieldsByName;
import io.calve.format.schema.FileSchema;
import io.calve.format.schema.InferredField;
import io.calve.work.Threads;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * A file that is to be read as CSV or JSON.
 *
 * @param header its names, if it has nothing else
 */
public record TextSource(FileBytes bytes, TextFormat format, boolean hasRows, List<String> header) {
  private static final Pattern OTHER_NAME =
      Pattern.compile("(?i)\\.(parquet|parq|orc|avro|xlsx?|zip)$");

  /**
   * Reads the first row, or all if the format infers columns. Bad content is reported in the
   * result, and a failure of storage is thrown.
   */
  public static SourceFile inspect(FileIO io, String path, long length, TextFormat format) {
    FileBytes bytes = new FileBytes(io, path, length);
    if (TextFormat.isCompanion(path)) {
      return new SourceFile(bytes, null, null, FileSchema.EMPTY, null);
    }
    Problem problem;
    try {
      if (OTHER_NAME.matcher(path).find()
          || !TextFormat.suggestedBy(path).orElse(format.name()).equals(format.name())) {
        throw new RefusalException(
            new Problem(
                Problem.Kind.NOT_THIS_TEXT,
                null,
                "the file is named as another format than " + format.name()));
      } else if (length > 0 && length <= FileBytes.END_BYTES) {
        bytes.prefetch(FileBytes.END_BYTES);
      }
      return new TextSource(bytes, format, true, List.of()).read();
    } catch (RefusalException e) {
      problem = e.problem();
    } catch (BadContentException e) {
      problem = Problem.of(e);
    }
    return new SourceFile(bytes, null, null, FileSchema.EMPTY, problem);
  }

  /**
   * @param positional the names for a file that has none
   */
  TextRecords open(List<String> positional) {
    return bytes.decode(
        () -> {
          TextInput input = TextInput.open(bytes, format);
          return format.isJson()
              ? new JsonRecords(input, format)
              : new CsvRecords(input, format, positional);
        });
  }

  /** Gives each refusal its line. */
  TextRecords.@Nullable Fields next(TextRecords records) {
    try {
      return bytes.decode(records::next);
    } catch (RefusalException e) {
      throw e.problem().line() > 0 ? e : new RefusalException(e.problem().inLine(records.line()));
    } catch (BadContentException e) {
      throw new RefusalException(Problem.of(e).inLine(records.line()));
    }
  }

  /** A file of one line may be anything, such as an error page, unless it names a column. */
  public @Nullable Problem faultOfHeader(TableRules rules) {
    FieldsByName.Scope scope = rules.names().in(rules.schema().asStruct());
    return header.isEmpty()
            || rules.schema().sameSchema(TableRules.NO_COLUMNS)
            || header.stream().anyMatch(name -> scope.find(name) >= 0)
        ? null
        : new Problem(Problem.Kind.CSV_LAYOUT, null, "its only line names no column of the table")
            .suchAs(String.join(", ", header));
  }

  private SourceFile with(FileSchema schema) {
    return new SourceFile(bytes, null, this, schema, null);
  }

  private SourceFile read() {
    TextRecords records = open(List.of());
    try {
      TextRecords.Fields row = next(records);
      if (row == null) {
        return new TextSource(bytes, format, false, records.header()).with(FileSchema.EMPTY);
      } else if (!format.infers()) {
        return with(FileSchema.UNSEEN);
      }
      TextValues values = new TextValues(format);
      SuggestedColumn columns = new SuggestedColumn();
      for (long fields = 0; row != null; row = next(records)) {
        Threads.checkCancelled();
        fields += columns.add(row, values);
        Limits.checkFields(fields);
      }
      List<InferredField> found =
          columns.toField("").children().stream()
              .filter(field -> !MetadataColumns.isMetadataColumn(field.name()))
              .toList();
      return with(
          found.isEmpty()
              ? FileSchema.UNSEEN
              : new FileSchema(InferredField.textStruct("", found)));
    } finally {
      IOUtils.closeQuietly(records);
    }
  }
}
