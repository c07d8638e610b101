package io.calve.ingest;

import io.calve.format.FolderValue;
import io.calve.format.schema.FileSchema;
import io.calve.ingest.NewFile.FileBatch;
import io.calve.ingest.list.HiveFolder;
import io.calve.ingest.list.ListedFile;
import java.io.Serializable;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The columns that the new files have, and the keys of the folders that they lie in. */
public final class ColumnsOfFiles implements Serializable {
  /**
   * A folder key, and a type in which every value keeps its spelling.
   *
   * @param belowSource false if it was only met in the sources' own paths
   */
  public record FolderColumn(String name, Type type, boolean belowSource) {}

  private record Key(String name, FolderType type, boolean below) implements Serializable {
    Key with(Key other) {
      return new Key(name, type.with(other.type), below || other.below);
    }
  }

  private final LinkedHashMap<String, Key> keys = new LinkedHashMap<>();
  private FileSchema schema = FileSchema.EMPTY;
  private boolean sample;

  static ColumnsOfFiles ofSample(Iterator<FileBatch> batches) {
    ColumnsOfFiles columns = of(batches);
    columns.sample = true;
    return columns;
  }

  static ColumnsOfFiles of(Iterator<FileBatch> batches) {
    ColumnsOfFiles columns = new ColumnsOfFiles();
    while (batches.hasNext()) {
      FileBatch batch = batches.next();
      List<NewFile> files = batch.files();
      Iterator<FileSchema> schemas = batch.threads().requests(files, NewFile::schema).iterator();
      files.forEach(file -> columns.add(file.listed(), schemas.next()));
    }
    return columns;
  }

  void add(ListedFile file, FileSchema columns) {
    if (columns.equals(FileSchema.EMPTY)) {
      return;
    }
    schema = schema.union(columns);
    for (HiveFolder.Key key : HiveFolder.keysOf(file)) {
      if (key.place() != HiveFolder.Place.ABOVE) {
        HiveFolder folder = key.folder();
        boolean below = key.place() == HiveFolder.Place.BELOW;
        add(new Key(folder.key(), FolderType.of(folder.value()), below));
      }
    }
  }

  private void add(Key key) {
    keys.merge(key.name().toLowerCase(Locale.ROOT), key, Key::with);
  }

  /** Adds the columns of files that sort later. */
  void addAll(ColumnsOfFiles later) {
    schema = schema.union(later.schema);
    later.keys.values().forEach(this::add);
  }

  /** Whether files that were not looked at may have more columns, or wider ones. */
  public boolean isSample() {
    return sample;
  }

  public FileSchema schema() {
    return schema;
  }

  /** From the top down. */
  public List<FolderColumn> folderColumns() {
    return keys.values().stream()
        .map(key -> new FolderColumn(key.name(), key.type().toIceberg(), key.below()))
        .toList();
  }

  /** The narrowest type that prints every value of a folder key exactly as the folders spell it. */
  enum FolderType {
    ONLY_NULLS,
    /** The word NULL, which is a null beside numbers or dates, and else text. */
    NULL_WORD,
    INT,
    LONG,
    DATE,
    TEXT;

    private static final Pattern WHOLE = Pattern.compile("0|-?[1-9][0-9]{0,18}");
    private static final Pattern DAY = Pattern.compile("[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}");

    static FolderType of(@Nullable String value) {
      if (value == null) {
        return ONLY_NULLS;
      } else if (FolderValue.isNullWord(value)) {
        return NULL_WORD;
      }
      try {
        if (WHOLE.matcher(value).matches()) {
          long number = Long.parseLong(value);
          return number == (int) number ? INT : LONG;
        }
        boolean isDay = DAY.matcher(value).matches();
        return isDay && LocalDate.parse(value).toString().equals(value) ? DATE : TEXT;
      } catch (NumberFormatException | DateTimeParseException e) {
        return TEXT;
      }
    }

    FolderType with(FolderType other) {
      if (this == other || other == ONLY_NULLS) {
        return this;
      }
      if (this == ONLY_NULLS || this == NULL_WORD) {
        return other;
      } else if (other == NULL_WORD) {
        return this;
      }
      return (this == INT && other == LONG) || (this == LONG && other == INT) ? LONG : TEXT;
    }

    Type toIceberg() {
      return switch (this) {
        case INT -> Types.IntegerType.get();
        case LONG -> Types.LongType.get();
        case DATE -> Types.DateType.get();
        case ONLY_NULLS, NULL_WORD, TEXT -> Types.StringType.get();
      };
    }
  }
}
