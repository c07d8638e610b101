package io.calve.format.content;

/** Sizes beyond which a file is refused before it can exhaust memory or the stack. */
public final class Limits {
  public static final int FOOTER_BYTES = 64 << 20;
  public static final int FIELDS = 50_000;

  /** Of a row of CSV or JSON. */
  public static final int ROW_CHARS = 16 << 20;

  static final int DEPTH = 100;
  static final int SECTIONS = 500_000;

  private Limits() {}

  public static void checkFooter(long bytes) {
    if (bytes > FOOTER_BYTES) {
      throw BadContentException.tooLarge(
          "the footer is larger than the limit of " + (FOOTER_BYTES >> 20) + " MiB");
    }
  }

  public static void checkFields(long fields) {
    if (fields > FIELDS) {
      throw BadContentException.tooLarge(
          "the schema has more than the limit of " + FIELDS + " fields");
    }
  }

  public static void checkDepth(int depth) {
    if (depth > DEPTH) {
      throw tooDeep();
    }
  }

  /** Checks a count of row groups, stripes or other entries of a footer. */
  public static void checkSections(long sections) {
    if (sections > SECTIONS) {
      throw BadContentException.tooLarge(
          "the footer has more than the limit of " + SECTIONS + " entries");
    }
  }

  static BadContentException tooDeep() {
    return BadContentException.tooLarge(
        "the schema is nested to a depth beyond the limit of " + DEPTH + " levels");
  }
}
