package io.calve.transfer;

import io.calve.storage.Absence;
import io.calve.storage.InputFiles;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * The second step of a transfer: gives each wanted file a path in the destination, and copies its
 * bytes unless they are there. No file is ever overwritten, because a rival call may have committed
 * it. A name that holds something else is passed over for the next.
 */
final class FilePlacing {
  // All that Iceberg's metadata says of a file comes from its footer.
  private static final int TAIL_BYTES = 1 << 16;

  private final TransferSettings to;
  private final List<FileEntry> held;
  private final Set<String> removed = new HashSet<>();
  private final Map<String, PlacedFile> placed = new HashMap<>();
  private boolean metOtherBytes;

  private FilePlacing(TransferSettings to, List<FileEntry> entries) {
    this.to = to;
    this.held =
        entries.stream()
            .filter(FileEntry::isHeld)
            .sorted(Comparator.comparing(FileEntry::role))
            .toList();
    entries.stream()
        .filter(each -> each.role() == FileEntry.Role.REMOVED)
        .forEach(each -> removed.add(each.path()));
  }

  /** For every entry of some identities. */
  static List<PlacedFile> run(TransferSettings to, Collection<FileEntry> entries) {
    Collection<List<FileEntry>> groups =
        entries.stream().collect(Collectors.groupingBy(FileEntry::group)).values();
    return to.threads().requests(groups, group -> new FilePlacing(to, group).decide(group)).stream()
        .flatMap(List::stream)
        .toList();
  }

  private List<PlacedFile> decide(List<FileEntry> group) {
    List<PlacedFile> all = new ArrayList<>();
    for (FileEntry entry : group) {
      if (entry.role() == FileEntry.Role.WANTED) {
        all.add(entry.positions() == null ? place(entry) : offerPositions(entry));
      }
    }

    for (FileEntry entry : group) {
      if (entry.role() == FileEntry.Role.NAMED) {
        PlacedFile data = placed.get(entry.path());
        String path = data == null ? to.usualPathOf(entry.path()) : data.path();
        all.add(placement(entry, path, PlacedFile.How.KEPT));
      } else if (leaves(entry)) {
        all.add(placement(entry, entry.path(), PlacedFile.How.KEPT));
      }
    }
    return all;
  }

  /** Whether a current file needs a DELETED entry. */
  private boolean leaves(FileEntry entry) {
    return to.has(TransferSettings.Option.REMOVES_DATA)
        && entry.role() == FileEntry.Role.CURRENT
        && !isPlaced(entry.path());
  }

  /** Whether the destination's file names the right data files is known only a step later. */
  private PlacedFile offerPositions(FileEntry wanted) {
    return candidates(wanted)
        .filter(each -> each.positions() != null)
        .filter(each -> !looksAtHeld() || hasLength(each.path(), each.size()))
        .findFirst()
        .map(
            each ->
                new PlacedFile(
                    wanted.manifest(),
                    wanted.key(),
                    each.path(),
                    PlacedFile.How.KEPT,
                    isCurrent(wanted, each.path()),
                    each.positions()))
        .orElseGet(() -> placement(wanted, "", PlacedFile.How.COPIED));
  }

  private PlacedFile place(FileEntry wanted) {
    // A table can list one path twice.
    PlacedFile twin = placed.get(wanted.path());
    if (twin != null) {
      return placement(wanted, twin.path(), PlacedFile.How.KEPT);
    }
    PlacedFile placement =
        to.stays().test(wanted.path())
            ? placement(wanted, wanted.path(), PlacedFile.How.KEPT)
            : reuse(wanted).orElseGet(() -> copy(wanted));
    placed.put(wanted.path(), placement);
    return placement;
  }

  private Optional<PlacedFile> reuse(FileEntry wanted) {
    Set<String> tried = new HashSet<>();
    for (FileEntry each : candidates(wanted).filter(one -> one.size() == wanted.size()).toList()) {
      if (isTaken(each.path()) || !tried.add(each.path())) {
        continue;
      }
      boolean sameEntry = wanted.fileSequence() > 0 && wanted.fileSequence() == each.fileSequence();
      boolean trusted = sameEntry && !to.has(TransferSettings.Option.CHECKS_REUSED);
      Optional<Long> length = looksAtHeld() ? length(each.path()) : Optional.of(each.size());
      if (length.equals(Optional.of(wanted.size()))
          && (trusted || hasSameContent(wanted, each.path()))) {
        return Optional.of(placement(wanted, each.path(), PlacedFile.How.KEPT));
      }
      // Back at its own path, a lost file also serves the older snapshots and their pins.
      if (length.isEmpty()
          && to.owner().owns(each.path())
          && (sameEntry || !to.has(TransferSettings.Option.PATHS_ARE_REUSED))
          && create(wanted, each.path())) {
        return Optional.of(placement(wanted, each.path(), PlacedFile.How.COPIED));
      }
    }
    return Optional.empty();
  }

  private PlacedFile copy(FileEntry wanted) {
    for (int variant = 0; ; variant++) {
      String path = to.newPathOf(wanted.path(), variant);
      if (isTaken(path)) {
        continue;
      }
      boolean free = to.has(TransferSettings.Option.FOLDER_IS_NEW) && variant == 0;
      Optional<Long> length = free ? Optional.empty() : length(path);
      if (length.isEmpty()) {
        if (create(wanted, path)) {
          return placement(
              wanted, path, metOtherBytes ? PlacedFile.How.REPLACED : PlacedFile.How.COPIED);
        }
        length = length(path);
      }
      if (!to.has(TransferSettings.Option.FOLDER_IS_DOUBTFUL)
          && length.equals(Optional.of(wanted.size()))
          && hasSameContent(wanted, path)) {
        return placement(wanted, path, PlacedFile.How.FOUND);
      }
    }
  }

  /** The destination's entries that may be the wanted file, the likeliest first. */
  private Stream<FileEntry> candidates(FileEntry wanted) {
    return held.stream()
        .filter(each -> each.records() == wanted.records() && to.reusable().test(each.path()))
        .sorted(Comparator.comparing(each -> each.dataSequence() != wanted.dataSequence()));
  }

  private boolean create(FileEntry wanted, String path) {
    return to.has(TransferSettings.Option.DRY_RUN)
        || ByteCopy.create(InputFiles.of(to.from(), wanted.path()), wanted.size(), to.to(), path);
  }

  /** For two files of one identity and one length. */
  private boolean hasSameContent(FileEntry wanted, String path) {
    if (path.equals(wanted.path())) {
      return true;
    } else if (to.has(TransferSettings.Option.CHECKS_REUSED)) {
      boolean same =
          ByteCopy.areEqual(
              InputFiles.of(to.from(), wanted.path(), wanted.size()),
              InputFiles.of(to.to(), path, wanted.size()));
      metOtherBytes |= !same;
      return same;
    } else if (!to.has(TransferSettings.Option.PATHS_ARE_REUSED)) {
      return true;
    }
    Optional<byte[]> ours = Absence.ifPresent(() -> tail(to.to(), path, wanted.size()));
    return ours.isPresent()
        && Arrays.equals(ours.get(), tail(to.from(), wanted.path(), wanted.size()));
  }

  private static byte[] tail(FileIO io, String path, long size) {
    int length = (int) Math.min(size, TAIL_BYTES);
    try {
      return InputFiles.readRange(InputFiles.of(io, path, size), size - length, length);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + path, e);
    }
  }

  private boolean looksAtHeld() {
    return to.has(TransferSettings.Option.CHECKS_REUSED)
        || to.has(TransferSettings.Option.CHECKS_LENGTHS);
  }

  private boolean isTaken(String path) {
    return removed.contains(path) || isPlaced(path);
  }

  private boolean isPlaced(String path) {
    return placed.values().stream().anyMatch(other -> other.path().equals(path));
  }

  private boolean isCurrent(FileEntry wanted, String path) {
    return held.stream()
        .anyMatch(
            each ->
                each.role() == FileEntry.Role.CURRENT
                    && each.path().equals(path)
                    && each.dataSequence() == wanted.dataSequence());
  }

  private boolean hasLength(String path, long size) {
    return length(path).equals(Optional.of(size));
  }

  private Optional<Long> length(String path) {
    return Absence.lengthIfPresent(to.to(), path);
  }

  private PlacedFile placement(FileEntry entry, String path, PlacedFile.How how) {
    return new PlacedFile(entry.manifest(), entry.key(), path, how, isCurrent(entry, path), null);
  }

  /**
   * What was decided for one entry of a manifest. An entry of the destination has one only if it
   * leaves.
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
      /** It was copied, because the destination's version has other bytes. */
      REPLACED,
      /** It stays, or the destination had it. */
      KEPT,
      /** It lay in the folder, as after an interrupted call. */
      FOUND
    }

    PlacedFile kept() {
      return new PlacedFile(manifest, key, path, How.KEPT, current, held);
    }
  }
}
