package io.calve.format.schema;

/** The narrowest type that holds all the values of a column of CSV or JSON. */
public enum TextType {
  ONLY_NULLS("null"),
  BOOLEAN("boolean"),
  /** Whole numbers that a double holds too. */
  SMALL("long"),
  LONG("long"),
  DOUBLE("double"),
  DATE("date"),
  TIMESTAMP("timestamptz"),
  TEXT("string");

  private final String spelling;

  TextType(String spelling) {
    this.spelling = spelling;
  }

  public TextType with(TextType other) {
    if (this == other || other == ONLY_NULLS) {
      return this;
    } else if (this == ONLY_NULLS || (this == SMALL && (other == LONG || other == DOUBLE))) {
      return other;
    }
    return other == SMALL && (this == LONG || this == DOUBLE) ? this : TEXT;
  }

  String spelling() {
    return spelling;
  }
}
