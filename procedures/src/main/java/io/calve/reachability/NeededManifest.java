package io.calve.reachability;

import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.reachability.TableFile.Kind;
import io.calve.storage.Absence;
import io.calve.storage.ManifestIndex;
import io.calve.storage.ManifestIndex.Manifest;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.apache.iceberg.io.FileIO;

/** A manifest and its {@link NeededBy}, which also holds for each of its live files. */
record NeededManifest(Manifest manifest, int neededBy) implements Serializable {

  /** Returns if a list or a manifest that could not be read may be passed over, and else fails. */
  static void passOver(UncheckedIOException failure, int neededBy) {
    if (neededBy != NeededBy.NOBODY || !Absence.caused(failure)) {
      throw ErrorCode.UNREADABLE_MANIFEST.exception(
          failure,
          "%s. No file is deleted while it is unknown what that one names. Restore it, or call"
              + " again if storage was at fault.",
          Failures.describe(failure));
    }
  }

  static long entries(List<NeededManifest> manifests) {
    return manifests.stream().mapToLong(each -> each.manifest.entries()).sum();
  }

  Kind content() {
    return manifest.holdsDeletes() ? Kind.DELETES : Kind.DATA;
  }

  /** Gives the live files. False if the manifest was passed over. */
  boolean read(FileIO io, ObjLongConsumer<String> consumer) {
    try {
      ManifestIndex.files(io, manifest, consumer);
      return true;
    } catch (UncheckedIOException e) {
      passOver(e, neededBy);
      return false;
    }
  }

  NeededManifest alsoNeededBy(int other) {
    int merged = NeededBy.merge(neededBy, other);
    return merged == neededBy ? this : new NeededManifest(manifest, merged);
  }

  NeededManifest merge(NeededManifest other) {
    return alsoNeededBy(other.neededBy);
  }
}
