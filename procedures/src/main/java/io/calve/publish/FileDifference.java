package io.calve.publish;

import io.calve.ownership.Ownership;
import io.calve.rows.FrozenTable;
import io.calve.storage.FileIdentity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;

/**
 * The files that only one of two states has. A file that both have with the same deletes holds the
 * same rows in both, and cancels. Of those the driver keeps only a fingerprint, and none at all for
 * a manifest that both states list.
 *
 * @param sharedManifests the data manifests that were not opened
 */
record FileDifference(
    List<FileScanTask> onlyBefore, List<FileScanTask> onlyAfter, Set<String> sharedManifests) {
  /** Among the files that may hold a row that matches the filter. */
  static FileDifference between(ComparedState before, ComparedState after, Expression filter) {
    Set<String> shared =
        before.isWhole() ? sharedManifests(before.table(), after.table()) : Set.of();
    Map<UUID, Integer> unmatched = new HashMap<>();
    before.plan(
        filter, shared, task -> unmatched.merge(FileIdentity.ofRows(task), 1, Integer::sum));
    List<FileScanTask> onlyAfter = new ArrayList<>();
    after.plan(
        filter,
        shared,
        task -> {
          if (!take(unmatched, task)) {
            onlyAfter.add(task);
          }
        });
    List<FileScanTask> onlyBefore = new ArrayList<>();
    if (!unmatched.isEmpty()) {
      before.plan(
          filter,
          shared,
          task -> {
            if (take(unmatched, task)) {
              onlyBefore.add(task);
            }
          });
    }
    return new FileDifference(onlyBefore, onlyAfter, shared);
  }

  /**
   * The same for two states of a source. One that is only a part has fewer rows than its files, so
   * none of those cancels.
   */
  static FileDifference inSource(ComparedState before, ComparedState after, Expression filter) {
    if (before.isWhole()) {
      return between(before, after, filter);
    }
    FileDifference all = new FileDifference(new ArrayList<>(), new ArrayList<>(), Set.of());
    before.plan(filter, Set.of(), all.onlyBefore::add);
    after.plan(filter, Set.of(), all.onlyAfter::add);
    return all;
  }

  /**
   * Less the files that a copy has written and published. Its source has their bytes under another
   * sequence number.
   */
  FileDifference lessPublished(Ownership copy) {
    Function<FileScanTask, List<Object>> content =
        task ->
            List.of(
                FileIdentity.of(task.file().location()),
                task.file().fileSizeInBytes(),
                task.file().recordCount(),
                task.deletes());
    Map<List<Object>, Long> published =
        onlyBefore.stream()
            .filter(task -> task.deletes().isEmpty() && copy.owns(task.file().location()))
            .filter(task -> !FileIdentity.isTransferred(task.file().location()))
            .collect(Collectors.groupingBy(content, Collectors.counting()));
    published
        .entrySet()
        .retainAll(
            onlyAfter.stream()
                .collect(Collectors.groupingBy(content, Collectors.counting()))
                .entrySet());
    Predicate<FileScanTask> differs = task -> !published.containsKey(content.apply(task));
    return new FileDifference(
        onlyBefore.stream().filter(differs).toList(),
        onlyAfter.stream().filter(differs).toList(),
        sharedManifests);
  }

  /** A state's entries for these files or their originals, with the deletes they have there. */
  static List<FileScanTask> sameFilesIn(ComparedState state, List<FileScanTask> files) {
    return sameFilesIn(state, files, Set.of());
  }

  /**
   * Whether a later state holds these files of an earlier one as that did. It opens only the
   * manifests that differ.
   */
  static boolean areUntouched(
      List<FileScanTask> files, ComparedState earlier, ComparedState later) {
    Set<String> shared = sharedManifests(earlier.table(), later.table());
    List<FileScanTask> then = sameFilesIn(earlier, files, shared);
    List<FileScanTask> now = sameFilesIn(later, files, shared);
    return areSame(then, now) && pathsOf(then).equals(pathsOf(now));
  }

  private static List<FileScanTask> sameFilesIn(
      ComparedState state, List<FileScanTask> files, Set<String> skippedManifests) {
    Set<String> identities =
        pathsOf(files).stream().map(FileIdentity::of).collect(Collectors.toSet());
    List<FileScanTask> found = new ArrayList<>();
    if (!identities.isEmpty()) {
      state.plan(
          Expressions.alwaysTrue(),
          skippedManifests,
          task -> {
            if (identities.contains(FileIdentity.of(task.file().location()))) {
              found.add(task);
            }
          });
    }
    return found;
  }

  /** Whether two lists have the same files with the same deletes. */
  static boolean areSame(List<FileScanTask> one, List<FileScanTask> other) {
    return one.stream()
        .map(FileIdentity::ofRows)
        .sorted()
        .toList()
        .equals(other.stream().map(FileIdentity::ofRows).sorted().toList());
  }

  static Set<String> pathsOf(List<FileScanTask> files) {
    return files.stream().map(task -> task.file().location()).collect(Collectors.toSet());
  }

  private static Set<String> sharedManifests(FrozenTable before, FrozenTable after) {
    Snapshot first = before.snapshot();
    Snapshot second = after.snapshot();
    if (first == null
        || second == null
        || Stream.of(first, second)
            .anyMatch(each -> each.manifestListLocation() == null || each.keyId() != null)
        || !paths(first.deleteManifests(before.io()))
            .equals(paths(second.deleteManifests(after.io())))) {
      return Set.of();
    }
    Set<String> shared = paths(first.dataManifests(before.io()));
    shared.retainAll(paths(second.dataManifests(after.io())));
    return shared;
  }

  private static Set<String> paths(List<ManifestFile> manifests) {
    return manifests.stream()
        .map(ManifestFile::path)
        .collect(Collectors.toCollection(HashSet::new));
  }

  private static boolean take(Map<UUID, Integer> counts, FileScanTask task) {
    UUID fingerprint = FileIdentity.ofRows(task);
    boolean present = counts.containsKey(fingerprint);
    counts.computeIfPresent(fingerprint, (unused, count) -> count == 1 ? null : count - 1);
    return present;
  }
}
