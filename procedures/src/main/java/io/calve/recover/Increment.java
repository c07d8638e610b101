package io.calve.recover;

import io.calve.storage.Location;
import io.calve.storage.ManifestIndex;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;

/**
 * What a backup has to do, from two manifest lists alone. Each manifest of a backup mirrors one of
 * its source, and its name says which. Manifests never change, so a mirrored one needs no work.
 *
 * @param kept the backup's manifests that the new snapshot lists again
 * @param changed the source's manifests that have no mirror yet
 * @param retired the backup's other manifests. Their files may have moved into the changed ones.
 */
record Increment(List<ManifestFile> kept, List<ManifestFile> changed, List<ManifestFile> retired) {
  /**
   * Pairs the manifests.
   *
   * @param prefixOf how the name of a source manifest's mirror starts; all have one length
   */
  static Increment of(
      List<ManifestFile> source,
      List<ManifestFile> backup,
      Function<ManifestFile, String> prefixOf) {
    int length = source.isEmpty() ? 0 : prefixOf.apply(source.get(0)).length();
    Map<String, ManifestFile> mirrors = new HashMap<>();
    for (ManifestFile manifest : backup) {
      mirrors.put(StringUtils.left(Location.of(manifest.path()).name(), length), manifest);
    }
    Increment increment = new Increment(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    for (ManifestFile manifest : source) {
      ManifestFile mirror = mirrors.remove(prefixOf.apply(manifest));
      (mirror == null ? increment.changed : increment.kept).add(mirror == null ? manifest : mirror);
    }
    Set<String> kept = increment.kept.stream().map(ManifestFile::path).collect(Collectors.toSet());
    backup.stream().filter(each -> !kept.contains(each.path())).forEach(increment.retired::add);
    return increment;
  }

  /** Looks at every manifest again. Files that the backup has are still not copied. */
  static Increment whole(List<ManifestFile> source, List<ManifestFile> backup) {
    return new Increment(List.of(), source, backup);
  }

  static boolean hasDeletes(List<ManifestFile> manifests) {
    return manifests.stream().anyMatch(each -> each.content() == ManifestContent.DELETES);
  }

  boolean hasSameDeletes() {
    return !hasDeletes(changed) && !hasDeletes(retired);
  }

  boolean isEmpty() {
    return changed.isEmpty() && retired.isEmpty();
  }

  long keptFiles() {
    return kept.stream().mapToLong(each -> ManifestIndex.Manifest.of(each).liveFiles()).sum();
  }
}
