package io.calve.ingest;

import io.calve.format.schema.FileSchema;
import io.calve.ingest.list.FolderKeys;
import io.calve.ingest.list.HiveFolder;
import io.calve.ingest.list.ListedFile;
import java.io.Serializable;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import org.apache.iceberg.types.Type;

/** The columns that the new files have, and the keys of the folders that they lie in. */
public final class ColumnsOfFiles implements Serializable {
  private static final long serialVersionUID = 1;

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
    if (columns.isEmpty()) {
      return;
    }
    schema = schema.union(columns);
    for (FolderKeys.Key key : FolderKeys.of(file)) {
      if (key.place() != FolderKeys.Place.ABOVE) {
        HiveFolder folder = key.folder();
        boolean below = key.place() == FolderKeys.Place.BELOW;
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
}
