package io.calve.ingest;

import io.calve.format.FileInspector;
import io.calve.format.content.FileBytes;
import io.calve.ingest.list.ListedFile;
import io.calve.ledger.Placement;
import io.calve.ledger.Registration;
import java.io.Serializable;
import org.apache.iceberg.io.FileIO;

/** A listed file whose path the ledger has. */
public record KnownFile(ListedFile listed, Registration entry) implements Serializable {
  public boolean hasOtherLength() {
    return listed.length() != entry.length();
  }

  /** Whether the listing leaves a doubt that the file is as it was. */
  public boolean mayHaveChanged() {
    if (hasOtherLength() || entry.placement() == Placement.WRITTEN) {
      return hasOtherLength();
    }
    long modified = listed.modifiedMillis();
    // An entry without a fingerprint has no time of change either, but only that of its commit.
    // One that a rollback has brought back is looked at, and so enters the ledger again.
    return modified == 0
        || entry.forgotten()
        || (entry.content().fingerprint() == 0
            ? modified > entry.timestampMillis()
            : modified != entry.content().modifiedMillis());
  }

  /** The fingerprint of the file as it is now, taken as the entry's was. */
  public long fingerprint(FileIO io, FileInspector inspector) {
    return entry.placement().isTakenIn()
        ? FingerprintedInput.ofWholeFile(new FileBytes(io, listed.path(), listed.length()))
        : inspector.inspect(listed.path(), listed.length()).bytes().endFingerprint();
  }
}
