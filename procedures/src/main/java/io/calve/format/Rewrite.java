package io.calve.format;

import java.util.List;
import org.apache.iceberg.DataFile;

/** The outcome of rewriting one file. */
public sealed interface Rewrite {
  /** Every row is in these new files, of which a rehearsal has none. */
  record Written(List<DataFile> files, long records) implements Rewrite {}

  /** A row could not be kept exactly, and no new file remains. */
  record Refused(List<Problem> problems) implements Rewrite {}
}
