package io.calve.records;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.error.Secrets;
import io.calve.storage.Location;
import io.calve.text.StoredRecord;
import java.io.Serializable;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.TableMetadata;

/**
 * Where a table has files that are not its own. It is recorded when they are borrowed, so that no
 * later location or write path makes them the table's.
 *
 * @param folders each a folder with all below it, or one file
 * @param own the table's own folders that lay inside those at the time, and stay its own
 */
public record BorrowedFolders(List<Location> folders, List<Location> own) implements Serializable {
  // The record is a table property. Past this many, the deepest give way to their parents.
  private static final int MOST_FOLDERS = 32;

  /** A record that is damaged or too new is a coded error. */
  public static BorrowedFolders of(TableMetadata table) {
    return RecordKind.BORROWED
        .read(table)
        .map(BorrowedFolders::parse)
        .orElseGet(() -> new BorrowedFolders(List.of(), List.of()));
  }

  /** Whether a path is, or might be, borrowed. */
  public boolean mayHold(Location path) {
    for (Location folder : folders) {
      if (folder.mayContain(path)
          && own.stream().noneMatch(home -> isInside(home, folder) && home.contains(path))) {
        return true;
      }
    }
    return false;
  }

  /** With more borrowed folders, for a table that has {@code present} as its own now. */
  public BorrowedFolders plus(Collection<Location> more, List<Location> present) {
    List<Location> added = more.stream().filter(folder -> !mayHold(folder)).toList();
    if (added.isEmpty()) {
      return this;
    }
    List<Location> all = fewest(Stream.concat(folders.stream(), added.stream()).toList());
    return new BorrowedFolders(
        all,
        Stream.concat(own.stream(), present.stream().filter(folder -> !mayHold(folder)))
            .filter(home -> all.stream().anyMatch(folder -> isInside(home, folder)))
            .filter(home -> added.stream().noneMatch(home::mayContain))
            .distinct()
            .toList());
  }

  /** The properties to set on a table that has {@code stored}. */
  public Map<String, String> changedSince(BorrowedFolders stored) {
    if (equals(stored)) {
      return Map.of();
    }
    ObjectNode json = RecordKind.create();
    StoredRecord.put(json, "folders", texts(folders));
    StoredRecord.put(json, "own", texts(own));
    return Map.of(RecordKind.BORROWED.key(), RecordKind.BORROWED.write(json));
  }

  static BorrowedFolders parse(StoredRecord stored) {
    return new BorrowedFolders(
        stored.texts("folders").stream().map(Location::of).toList(),
        stored.texts("own").stream().map(Location::of).toList());
  }

  private static List<Location> fewest(List<Location> paths) {
    List<Location> few = paths.stream().distinct().toList();
    for (int depth = few.stream().mapToInt(BorrowedFolders::depthOf).max().orElse(0);
        depth > 0 && few.size() > MOST_FOLDERS;
        depth--) {
      int deepest = depth;
      few = few.stream().map(at -> depthOf(at) == deepest ? at.parent() : at).distinct().toList();
    }
    List<Location> kept = few;
    return kept.stream()
        .filter(inner -> kept.stream().noneMatch(outer -> isInside(inner, outer)))
        .sorted(Comparator.comparing(Location::toString))
        .toList();
  }

  private static boolean isInside(Location inner, Location outer) {
    return outer.mayContain(inner) && !outer.path().equals(inner.path());
  }

  private static int depthOf(Location path) {
    return StringUtils.countMatches(path.path(), '/');
  }

  private static List<String> texts(List<Location> paths) {
    return paths.stream()
        .map(Location::toString)
        .map(path -> Secrets.hasPassword(path) ? Secrets.redact(path) : path)
        .toList();
  }
}
