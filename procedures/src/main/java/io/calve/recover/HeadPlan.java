package io.calve.recover;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * What takes the place of a damaged snapshot that branches or tags point at.
 *
 * @param base the snapshot whose state it has: the same one, or an ancestor if its list is lost.
 *     Null if no state is left.
 * @param omitted the {@link ExpectedFile#keyOf keys} of the entries that it leaves out
 * @param positions by such a key, the backup's position deletes to write anew
 * @param dataPaths by identity, the paths of the data files that those name
 */
record HeadPlan(
    Snapshot head,
    List<String> refs,
    @Nullable Snapshot base,
    List<Part> parts,
    Set<String> omitted,
    Map<String, DeleteFile> positions,
    Map<String, String> dataPaths,
    Losses losses) {

  /** A file with the sequence numbers that decide which deletes apply to it. */
  record Sequenced(ContentFile<?> file, long dataSequence, @Nullable Long fileSequence) {
    static Sequenced of(ContentFile<?> entry) {
      return new Sequenced(
          entry,
          Objects.requireNonNullElse(entry.dataSequenceNumber(), 0L),
          entry.fileSequenceNumber());
    }

    Sequenced with(ContentFile<?> moved) {
      return new Sequenced(moved, dataSequence, fileSequence);
    }
  }

  /**
   * One manifest of the new snapshot.
   *
   * @param recovered its entries if they come from the backup, and null if it can be read
   * @param changes whether it must be written anew
   */
  record Part(ManifestFile manifest, @Nullable List<Sequenced> recovered, boolean changes) {
    boolean holdsData() {
      return manifest.content() == ManifestContent.DATA;
    }

    Part changed() {
      return new Part(manifest, recovered, true);
    }
  }
}
