package io.calve.transfer;

import java.io.Serializable;
import org.apache.iceberg.DeleteFile;
import org.jspecify.annotations.Nullable;

/**
 * What was decided for one entry of a manifest.
 *
 * @param key as {@link FileEntry#key} gives it
 * @param path where the file is now
 * @param held for position deletes, the destination's file that may serve instead of a new one
 */
record PlacedFile(
    int manifest, String key, String path, How how, boolean current, @Nullable DeleteFile held)
    implements Serializable {

  enum How {
    COPIED,
    /** It stays, or the destination had it. */
    KEPT,
    /** It lay in the folder, as after an interrupted call. */
    FOUND
  }

  PlacedFile kept() {
    return new PlacedFile(manifest, key, path, How.KEPT, current, held);
  }
}
