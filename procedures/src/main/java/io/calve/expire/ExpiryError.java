package io.calve.expire;

import io.calve.error.ErrorCode;

/** The codes for an expiry that is refused or stopped. */
public enum ExpiryError implements ErrorCode {
  UNREADABLE_MANIFEST(
      "A manifest or a manifest list cannot be read, so what is reachable is not known. Nothing is"
          + " deleted. Restore the file, or call again if storage was at fault."),
  UNREADABLE_CHECKPOINT(
      "A folder in `reader-checkpoints` is missing or is not a stream's checkpoint. Mend the path,"
          + " or remove it from the policy."),
  PIN_WITHOUT_TAG(
      "A pin's tag is gone or was moved, so a copy's files are unprotected. Put the tag back, or"
          + " drop the copy and release the pin."),
  REF_LOST(
      "A tag or branch was created during an expiry, on a snapshot that expired, and the catalog"
          + " dropped it. No file was deleted. The text says how to restore it or accept the loss."),
  HELD_DURING_EXPIRY(
      "A hold was set while an expiry was committing. No file was deleted. The text names the"
          + " metadata file that still has the expired snapshots."),
  SHARED_FOLDER(
      "Another table's metadata or files lie in the table's folder, so orphans cannot be told from its"
          + " files. Call without `remove_orphans`, or move that table."),
  PATH_IN_DOUBT(
      "The table names a file with another scheme or authority than the listing gives, so orphans"
          + " cannot be told from live files. Call without `remove_orphans`."),
  UNSUPPORTED_TABLE_FORMAT("The table's format version is above 3. Upgrade Calve.");

  private final String meaning;

  ExpiryError(String meaning) {
    this.meaning = meaning;
  }

  @Override
  public String meaning() {
    return meaning;
  }
}
