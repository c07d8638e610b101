package io.calve.transfer;

import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.error.Secrets;
import io.calve.records.CarriedProperties;
import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;

/** Keeps a new table's folders apart from the files of its source, which it would otherwise own. */
public final class FolderSeparation {
  private static final int MOST_RECORDED = 200;

  private final TableName name;
  private final TableName source;
  private final List<String> own;

  public FolderSeparation(TableName name, TableName source, TableMetadata copy) {
    this.name = name;
    this.source = source;
    this.own =
        Stream.concat(
                Stream.of(copy.location()),
                CarriedProperties.WRITE_PATHS.stream().map(copy.properties()::get))
            .filter(Objects::nonNull)
            .toList();
  }

  /**
   * The source's folders as a copy records them: none twice, and with no password. Of very many
   * partitions in places of their own only some are named, as the record is a table property. The
   * rest are outside the copy's folders all the same.
   */
  public static List<String> ancestors(List<String> sourceFolders) {
    List<String> recorded = new ArrayList<>();
    List<Location> seen = new ArrayList<>();
    for (String folder : sourceFolders) {
      Location location = Location.of(folder);
      if (seen.size() < MOST_RECORDED
          && seen.stream().noneMatch(outer -> outer.contains(location))) {
        seen.add(location);
        recorded.add(Secrets.hasPassword(folder) ? Secrets.redact(folder) : folder);
      }
    }
    return recorded;
  }

  public void checkApart(List<String> sourceFolders) {
    for (String folder : own) {
      if (folder.isBlank() || Secrets.hasPassword(folder)) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "The location or a write path of %s cannot be '%s'. Name a folder, with no password in"
                + " it: that belongs in the catalog's or Hadoop's configuration.",
            name, folder);
      }
      Location location = Location.of(folder);
      for (String taken : sourceFolders) {
        if (location.mayOverlap(Location.of(taken))) {
          throw ErrorCode.LOCATION_OVERLAP.exception(
              "Cannot create %s at %s: that would overlap with %s, where %s keeps files. Pass a"
                  + " location, and write paths, outside it.",
              name, folder, taken, source);
        }
      }
    }
  }

  /**
   * A source can have files outside its own folders. Its manifests are searched for them only if
   * the table's folders hold any file at all.
   *
   * @param findFile gives one of the source's files that matches
   * @return whether they hold any file
   */
  public boolean checkHoldNoSharedFile(
      TableStorage storage, Function<Predicate<String>, Optional<String>> findFile) {
    if (own.stream().allMatch(folder -> isEmpty(storage, folder))) {
      return false;
    }
    List<Location> folders = own.stream().map(Location::of).toList();
    findFile
        .apply(path -> folders.stream().anyMatch(folder -> folder.mayContain(Location.of(path))))
        .ifPresent(
            path -> {
              throw ErrorCode.LOCATION_OVERLAP.exception(
                  "Cannot create %s at %s: that would overlap with files of %s, such as %s. Pass a"
                      + " location, and write paths, that hold none of them.",
                  name, own.get(0), source, path);
            });
    return true;
  }

  private static boolean isEmpty(TableStorage storage, String folder) {
    try {
      return storage.list(folder, subfolder -> !subfolder.endsWith("/_calve")).isEmpty();
    } catch (RuntimeException e) {
      return false;
    }
  }
}
