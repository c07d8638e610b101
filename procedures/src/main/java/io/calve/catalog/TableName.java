package io.calve.catalog;

import io.calve.error.ErrorCode;
import io.calve.text.StoredRecord;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;

/** A table's full name, which needs no current catalog or namespace. */
public record TableName(NamespaceName namespace, String name) implements Serializable {
  /** The inverse of {@link #parts}. There must be at least two. */
  public static TableName of(List<String> parts) {
    int last = parts.size() - 1;
    return new NamespaceName(parts.get(0), parts.subList(1, last)).table(parts.get(last));
  }

  /** The name whose parts a record holds. */
  public static TableName in(StoredRecord record, String key) {
    List<String> parts = record.texts(key);
    if (parts.size() < 2) {
      throw record.damaged("'" + key + "' is not a table name");
    }
    return of(parts);
  }

  public String catalog() {
    return namespace.catalog();
  }

  public TableIdentifier identifier() {
    return TableIdentifier.of(namespace.iceberg(), name);
  }

  /** The catalog, the namespace's levels and the name: the form in which to store it. */
  public List<String> parts() {
    List<String> parts = new ArrayList<>();
    parts.add(catalog());
    parts.addAll(namespace.levels());
    parts.add(name);
    return parts;
  }

  /** The full name, with backticks where SQL needs them. */
  @Override
  public String toString() {
    return namespace + "." + NamespaceName.quote(name);
  }

  /**
   * Refuses a new table whose folder, which a catalog derives from its name, would be another's.
   */
  public void requireOwnFolder() {
    if (parts().stream().skip(1).anyMatch(TableName::leavesFolder)) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "Cannot create %s: its name would lead out of its namespace's folder. Choose another"
              + " name, or pass location.",
          this);
    }
  }

  /** Whether a part of a name, appended to a folder, gives anything but a direct subfolder. */
  public static boolean leavesFolder(String part) {
    return part.contains("/") || part.equals(".") || part.equals("..");
  }
}
