package io.calve.format.names;

import java.io.Serializable;
import java.util.Comparator;
import org.apache.iceberg.Schema;

/**
 * A name among the fields of one struct, whatever that struct is or was called.
 *
 * @param parentId the struct's field id, or {@link #TOP}
 */
public record ScopedName(int parentId, String name) implements Serializable {
  /** The parent of a top-level column. */
  public static final int TOP = -1;

  static final Comparator<ScopedName> ORDER =
      Comparator.comparingInt(ScopedName::parentId).thenComparing(ScopedName::name);

  /** Such as {@code address.zip}. */
  public String in(Schema schema) {
    String parent = schema.findColumnName(parentId);
    return parent == null ? name : parent + "." + name;
  }
}
