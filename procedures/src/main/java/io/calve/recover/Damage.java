package io.calve.recover;

import io.calve.records.Pin;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.TableMetadata;

/**
 * What is wrong in one state of a table.
 *
 * @param filesCount all the damaged files, of which {@code files} may be only the first
 * @param files those that the current snapshot needs come first
 * @param manifests the paths of those that are damaged, or that name a damaged file
 * @param snapshots the ids of those that reach a damaged list, manifest, data or delete file
 * @param lackingContent those of them that reach a damaged data or delete file
 */
public record Damage(
    TableMetadata state,
    long checkedCount,
    long filesCount,
    List<DamagedFile> files,
    Set<String> manifests,
    Set<Long> snapshots,
    Set<Long> lackingContent,
    List<String> notes) {

  public boolean isNone() {
    return filesCount == 0;
  }

  public List<DamagedFile> filesOf(DamagedFile.Kind... kinds) {
    return files.stream().filter(file -> List.of(kinds).contains(file.kind())).toList();
  }

  /** The pins of the copies that read a damaged file. A copy has manifests of its own. */
  public List<Pin> sharedWith() {
    return Pin.all(state).stream()
        .filter(pin -> pin.taggedSnapshotId() != null)
        .filter(pin -> lackingContent.contains(pin.taggedSnapshotId()))
        .toList();
  }
}
