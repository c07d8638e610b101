package io.calve.format.content;

import java.util.List;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/** A file's schema. Files with the same schema share one instance, so its identity keys caches. */
public final class FileLayout {
  private final FileFormat format;
  private final List<Column> columns;
  private final List<String> obstacles;
  private final boolean hasFieldIds;

  public FileLayout(FileFormat format, List<Column> columns, List<String> obstacles) {
    this.format = format;
    this.columns = List.copyOf(columns);
    this.obstacles = List.copyOf(obstacles);
    this.hasFieldIds = columns.stream().anyMatch(Column::hasFieldIds);
  }

  public FileFormat format() {
    return format;
  }

  public List<Column> columns() {
    return columns;
  }

  /** Why Iceberg cannot read such a file in place, whichever columns the table has. */
  public List<String> obstacles() {
    return obstacles;
  }

  /** Whether Iceberg will match columns by id, and so ignore the table's name mapping. */
  public boolean hasFieldIds() {
    return hasFieldIds;
  }

  /**
   * A field of a file's schema.
   *
   * @param fieldId the id embedded in the file, if any
   * @param ordinal where the footer keeps this column's statistics, or -1
   * @param children a struct's fields, a list's element, or a map's key and value
   */
  public record Column(
      String name,
      @Nullable Integer fieldId,
      int ordinal,
      boolean optional,
      ValueType type,
      List<FileLayout.Column> children) {
    boolean hasFieldIds() {
      return fieldId != null || children.stream().anyMatch(Column::hasFieldIds);
    }
  }
}
