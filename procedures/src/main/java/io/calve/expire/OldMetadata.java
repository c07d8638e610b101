package io.calve.expire;

import io.calve.catalog.TableHandle;
import io.calve.cleanup.Cleanup;
import io.calve.reachability.TableFile;
import io.calve.retention.PolicyKey;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.storage.MetadataFiles;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * The earlier {@code metadata.json} files of a table that its log no longer names. They are known
 * by their version: that of a commit under way is above the current one.
 */
final class OldMetadata {
  private static final Pattern VERSION = Pattern.compile("(?:v(\\d{1,18})\\.|(\\d{1,18})-).*");

  private final Cleanup cleanup;
  private final TableUnderPolicy state;
  private final long cutoffMillis;
  private final List<Entry> listed = new ArrayList<>();

  /** Lists the folder, unless the log is so short that no file can have left it. */
  OldMetadata(Cleanup cleanup, TableUnderPolicy state, Instant now, int laterCommits) {
    this.cleanup = cleanup;
    this.state = state;
    this.cutoffMillis = now.toEpochMilli() - state.policy().metadataMaxAge().toMillis();
    if (mayExist(state.metadata(), laterCommits)) {
      String folder = StringUtils.substringBeforeLast(state.metadata().metadataFileLocation(), "/");
      state.table().storage().list(folder, subfolder -> false).stream()
          .filter(
              file ->
                  MetadataFiles.isNamedLikeOne(file.path())
                      && versionOf(file.path()) >= 0
                      && file.modifiedMillis() > 0)
          .sorted(Comparator.comparingLong(file -> versionOf(file.path())))
          .forEach(listed::add);
    }
  }

  /** Whether a file can have left the log, once so many more commits are made. */
  static boolean mayExist(TableMetadata table, int laterCommits) {
    boolean countsFromOne =
        Location.of(String.valueOf(table.metadataFileLocation())).name().startsWith("v");
    return oldestLogged(table, laterCommits) > (countsFromOne ? 1 : 0);
  }

  /** Deletes those that are due and out of the log after so many more commits. */
  void delete(int laterCommits) {
    long below = oldestLogged(state.metadata(), laterCommits);
    List<Entry> due =
        listed.stream()
            .filter(file -> versionOf(file.path()) < below && file.modifiedMillis() < cutoffMillis)
            .toList();
    listed.removeAll(Set.copyOf(due));
    String folder = StringUtils.substringBeforeLast(state.metadata().metadataFileLocation(), "/");
    TableHandle table = state.table();
    // A listing may spell the folder otherwise. Another table may have lived in it, or still does.
    List<TableFile> own =
        table
            .threads()
            .filter(
                due.stream()
                    .map(
                        file ->
                            new TableFile(
                                TableFile.Kind.METADATA,
                                Location.join(folder, file.name()),
                                file.length()))
                    .filter(file -> state.rights().mayDelete(file.path()))
                    .toList(),
                file ->
                    MetadataFiles.uuidIn(table.io(), file.path())
                        .filter(table.uuid()::equals)
                        .isPresent());
    if (!own.isEmpty()) {
      cleanup.requireNoUnpinnedReader();
      cleanup.delete(own, PolicyKey.METADATA_MAX_AGE.key());
    }
  }

  /** When the next one is due that is out of the log after one more commit. */
  Optional<Instant> nextDue() {
    long below = oldestLogged(state.metadata(), 1);
    return listed.stream()
        .filter(file -> versionOf(file.path()) < below && file.modifiedMillis() >= cutoffMillis)
        .map(
            file ->
                Instant.ofEpochMilli(file.modifiedMillis()).plus(state.policy().metadataMaxAge()))
        .min(Comparator.naturalOrder());
  }

  /** Negative if a name has none. */
  static long versionOf(String path) {
    Matcher name = VERSION.matcher(path.substring(path.lastIndexOf('/') + 1));
    return name.matches()
        ? Long.parseLong(Objects.requireNonNullElse(name.group(1), name.group(2)))
        : -1;
  }

  private static long oldestLogged(TableMetadata table, int laterCommits) {
    List<String> log = new ArrayList<>();
    table.previousFiles().forEach(entry -> log.add(entry.file()));
    log.add(String.valueOf(table.metadataFileLocation()));
    int most =
        Math.max(
            1,
            table.propertyAsInt(
                TableProperties.METADATA_PREVIOUS_VERSIONS_MAX,
                TableProperties.METADATA_PREVIOUS_VERSIONS_MAX_DEFAULT));
    int leaving =
        laterCommits == 0
            ? 0
            : Math.min(log.size() - 1, Math.max(0, log.size() - 1 + laterCommits - most));
    return log.stream().skip(leaving).mapToLong(OldMetadata::versionOf).min().orElseThrow();
  }
}
