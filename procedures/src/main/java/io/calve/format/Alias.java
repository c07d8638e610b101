package io.calve.format;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A file's name for a field, which the table's name mapping must have for the file to be read. */
public final class Alias implements Serializable {
  private static final long serialVersionUID = 1L;

  private final int fieldId;
  private final String name;

  Alias(int fieldId, String name) {
    this.fieldId = fieldId;
    this.name = name;
  }

  public int fieldId() {
    return fieldId;
  }

  public String name() {
    return name;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Alias that && fieldId == that.fieldId && name.equals(that.name);
  }

  @Override
  public int hashCode() {
    return 31 * fieldId + name.hashCode();
  }

  @Override
  public String toString() {
    return name + " -> " + fieldId;
  }
}
