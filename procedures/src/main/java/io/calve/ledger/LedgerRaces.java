package io.calve.ledger;

import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import java.util.function.Function;
import org.apache.iceberg.TableMetadata;

/**
 * A load deletes the ledger's files that it has merged into a new one. A call that reads the ledger
 * of an earlier state may then miss them, though nothing is lost.
 */
public final class LedgerRaces {
  private LedgerRaces() {}

  /** Reads the ledger of the handle's state or, if a rival has replaced it, of the present one. */
  public static <T> T following(TableHandle table, Function<TableMetadata, T> read) {
    while (true) {
      TableMetadata state = table.metadata();
      try {
        return read.apply(state);
      } catch (CalveException e) {
        if (!explain(e, table, state)) {
          throw e;
        }
      }
    }
  }

  /** Whether a failure to read the ledger of a state comes from a rival's load. */
  public static boolean explain(Exception failure, TableHandle table, TableMetadata read) {
    return failure instanceof CalveException coded
        && ErrorCode.LEDGER_LOST.isCodeOf(coded)
        && !read.property(Ledger.PROPERTY, "")
            .equals(table.refresh().property(Ledger.PROPERTY, ""));
  }
}
