package io.calve.catalog;

/** The names in a table that one feature writes and another must know. */
public final class Reserved {
  /** The start of every table property that is Calve's own. */
  public static final String PROPERTY_PREFIX = "calve.";

  /** Set to {@link #BY_REGISTER_FILES} where GC is off by Calve's doing, and not its owner's. */
  public static final String GC_DISABLED_BY = "calve.gc-disabled-by";

  public static final String BY_REGISTER_FILES = "register_files";

  /** The start of each property that names a journal of an unfinished expiry. */
  public static final String JOURNAL_PROPERTY = "calve.expiry-journal.";

  /** Where those journals lie, below the table's location. */
  public static final String JOURNAL_FOLDER = "_calve/expiry";

  private Reserved() {}
}
