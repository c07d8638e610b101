package io.calve.format.text;

import io.calve.format.FileInspector.SourceFile;
import io.calve.format.Problem;
import io.calve.format.Problem.RefusalException;
import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.content.Limits;
import io.calve.format.schema.FileSchema;
import io.calve.format.schema.InferredField;
import io.calve.work.Threads;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** A file that is to be read as CSV or JSON. */
public record TextSource(FileBytes bytes, TextFormat format, boolean hasRows) {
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
      FileSchema schema = new TextSource(bytes, format, true).schema();
      return new SourceFile(
          bytes,
          null,
          new TextSource(bytes, format, !schema.equals(FileSchema.EMPTY)),
          schema,
          null);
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

  private FileSchema schema() {
    TextRecords records = open(List.of());
    try {
      TextRecords.Fields row = next(records);
      if (row == null || !format.infers()) {
        return row == null ? FileSchema.EMPTY : FileSchema.UNSEEN;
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
      return found.isEmpty()
          ? FileSchema.UNSEEN
          : new FileSchema(InferredField.textStruct("", found));
    } finally {
      IOUtils.closeQuietly(records);
    }
  }
}
