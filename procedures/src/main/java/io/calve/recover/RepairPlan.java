package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.ledger.Ledger;
import io.calve.ownership.Ownership;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import io.calve.records.StreamPositions;
import io.calve.recover.DamageSurvey.Damage;
import io.calve.recover.DamagedFile.FileState;
import io.calve.recover.FileProbe.ExpectedFile;
import io.calve.recover.HeadWriter.HeadPlan;
import io.calve.recover.VerifyTable.FileKind;
import io.calve.storage.Absence;
import io.calve.storage.ManifestIndex;
import io.calve.storage.Snapshots;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * All that one repair would do. Making it changes nothing.
 *
 * @param found the damage, before anything is put back
 * @param left what the commit must deal with: not what is put back, in doubt or only pinned
 * @param doubtful files that differ from the record but can be read, and so are left alone
 * @param pending those among the heads that are staged or ahead of main, and stay the same commits
 * @param removed the snapshots that cannot be read, and that no pin keeps
 */
record RepairPlan(
    Damage found,
    Damage left,
    Replacements replacements,
    List<String> doubtful,
    List<HeadPlan> heads,
    Losses losses,
    Set<Long> pending,
    Set<Long> removed,
    Ownership ownership) {
  static RepairPlan of(
      TableHandle table, Inspection inspection, Damage found, BackupContents backup) {
    TableMetadata state = found.state();
    Ownership ownership = ownership(table, state);
    Replacements replacements = new Replacements(table, state, backup, ownership);
    replacements.choose(found.filesOf(FileKind.DATA, FileKind.DELETES)).forEach(inspection::accept);
    List<String> doubtful = acceptDoubtful(table, inspection, found, replacements);

    Map<Long, List<String>> refs = movableRefs(state);
    Set<Long> pinned = pinned(state);
    List<Snapshot> mendable =
        state.snapshots().stream()
            .filter(
                each -> refs.containsKey(each.snapshotId()) || !pinned.contains(each.snapshotId()))
            .toList();
    Damage left = inspection.survey(state, mendable, TableRepair.MOST_FILES);
    HeadPlanner.Sources sources =
        new HeadPlanner.Sources(
            table,
            inspection,
            left,
            backup,
            replacements,
            new OriginalPaths(table, state, inspection.index()));
    Set<Long> removed = new HashSet<>(left.snapshots());
    removed.removeAll(pinned);
    boolean isHeld = PinsAndHolds.hold(table, state).isPresent();
    refs.forEach(
        (id, names) ->
            names.removeIf(
                name ->
                    !left.snapshots().contains(id)
                        && (isHeld || !StreamPositions.areLost(state, state.ref(name), removed))));
    refs.values().removeIf(List::isEmpty);
    Set<Long> pending = pending(state, refs.keySet(), left.snapshots(), inspection.index());
    // Two snapshots with one audit id cannot be published.
    pending.stream().filter(id -> !pinned.contains(id)).forEach(removed::add);
    List<HeadPlan> heads = new ArrayList<>();
    Map<Long, List<String>> allRefs = movableRefs(state);
    for (Snapshot each : state.snapshots()) {
      long id = each.snapshotId();
      if (pending.contains(id) || refs.containsKey(id)) {
        List<String> names = (pending.contains(id) ? allRefs : refs).getOrDefault(id, List.of());
        heads.add(new HeadPlanner(sources, each).plan(names));
      }
    }
    return new RepairPlan(
        found, left, replacements, doubtful, heads, Losses.of(heads), pending, removed, ownership);
  }

  /** By snapshot, the names that may move. */
  private static Map<Long, List<String>> movableRefs(TableMetadata state) {
    Map<Long, List<String>> refs = new TreeMap<>();
    new TreeMap<>(state.refs())
        .forEach(
            (name, ref) -> {
              if (!Pin.isPinTag(name) && !name.equals(Ledger.FENCE)) {
                refs.computeIfAbsent(ref.snapshotId(), id -> new ArrayList<>()).add(name);
              }
            });
    return refs;
  }

  /**
   * The commits that have yet to reach main, as far as they are damaged or follow a snapshot that
   * is replaced. Without its own list, a commit cannot say what it changed.
   */
  private static Set<Long> pending(
      TableMetadata state, Set<Long> replaced, Set<Long> damaged, MetadataIndex index) {
    Set<Long> waiting = new HashSet<>();
    Snapshots.unpublished(state).forEach(each -> waiting.add(each.snapshotId()));
    Snapshot main = state.currentSnapshot();
    for (SnapshotRef ref : state.refs().values()) {
      List<Snapshot> line =
          Snapshots.ancestry(state, ref.isBranch() ? state.snapshot(ref.snapshotId()) : null);
      line.subList(0, main == null ? 0 : Math.max(0, line.indexOf(main)))
          .forEach(each -> waiting.add(each.snapshotId()));
    }
    Set<Long> pending = new HashSet<>();
    for (Snapshot each : state.snapshots()) {
      Long parent = each.parentId();
      boolean follows = parent != null && (pending.contains(parent) || replaced.contains(parent));
      if (waiting.contains(each.snapshotId())
          && (follows || damaged.contains(each.snapshotId()))
          && Snapshots.ancestry(state, each).stream()
              .limit(2)
              .noneMatch(one -> waiting.contains(one.snapshotId()) && index.hasLostItsList(one))) {
        pending.add(each.snapshotId());
      }
    }
    return pending;
  }

  /**
   * The plan for a later state, if a writer has only appended to main since. The new snapshots list
   * the same damage, and go too.
   */
  Optional<RepairPlan> following(TableMetadata later, FileIO io) {
    Snapshot main = state().currentSnapshot();
    List<Snapshot> appended =
        ListUtils.removeAll(later.snapshots(), Set.copyOf(state().snapshots()));
    if (!pending.isEmpty()
        || !Snapshots.onlyAppendedSince(state(), later, SnapshotRef.MAIN_BRANCH)
        || !Ledger.onlyRowsDiffer(state(), later)
        || !Snapshots.ancestry(later, later.currentSnapshot()).containsAll(appended)
        || !otherRefs(state()).equals(otherRefs(later))) {
      return Optional.empty();
    }
    HeadPlan ofMain =
        heads.stream().filter(each -> each.head().equals(main)).findAny().orElse(null);
    if (ofMain == null || appended.isEmpty()) {
      return Optional.of(this);
    } else if (!ofMain.refs().equals(List.of(SnapshotRef.MAIN_BRANCH))
        || !left.snapshots().contains(ofMain.head().snapshotId())) {
      return Optional.empty();
    }
    Set<Long> more = new HashSet<>(removed);
    appended.forEach(each -> more.add(each.snapshotId()));
    return ofMain
        .following(later.currentSnapshot(), io)
        .map(next -> heads.stream().map(each -> each.equals(ofMain) ? next : each).toList())
        .map(
            all ->
                new RepairPlan(
                    found, left, replacements, doubtful, all, losses, pending, more, ownership));
  }

  private static Map<String, SnapshotRef> otherRefs(TableMetadata state) {
    Map<String, SnapshotRef> refs = new HashMap<>(state.refs());
    refs.keySet().removeAll(Set.of(SnapshotRef.MAIN_BRANCH, Ledger.FENCE));
    return refs;
  }

  /** The one that was inspected. */
  TableMetadata state() {
    return found.state();
  }

  /** The files that do not come back, whether a ref or only the history needs them. */
  Set<String> lostFiles() {
    Set<String> lost = new TreeSet<>();
    left.files().stream()
        .filter(file -> file.kind() != FileKind.RECORD)
        .forEach(file -> lost.add(file.path()));
    lost.removeAll(losses.recovered());
    lost.addAll(losses.files().keySet());
    return lost;
  }

  /** A pin whose tag is gone still says which snapshot its copy needs. */
  static Set<Long> pinned(TableMetadata state) {
    Set<Long> pinned = new HashSet<>();
    for (Pin pin : Pin.all(state)) {
      Optional.ofNullable(pin.taggedSnapshotId()).ifPresent(pinned::add);
      Optional.ofNullable(pin.record()).map(PinRecord::snapshotId).ifPresent(pinned::add);
    }
    return pinned;
  }

  /** The survey stops at a manifest that is damaged, and the records alone must then do. */
  private static Ownership ownership(TableHandle table, TableMetadata state) {
    try {
      return Ownership.surveyed(state, table.io(), table.threads());
    } catch (UncheckedIOException e) {
      if (!ManifestIndex.isDamaged(e)) {
        throw e;
      }
      return Ownership.of(state);
    }
  }

  /** It may be the record that is wrong, and then giving the file up would lose good rows. */
  private static List<String> acceptDoubtful(
      TableHandle table, Inspection inspection, Damage found, Replacements replacements) {
    List<DamagedFile> doubtful = new ArrayList<>();
    List<DamagedFile> resized = new ArrayList<>();
    for (DamagedFile file : found.filesOf(FileKind.DATA, FileKind.DELETES)) {
      ContentFile<?> entry = file.entries().get(0);
      if (inspection.isDamaged(entry)
          && !file.servesAnother()
          && replacements.positionsFor(entry).isEmpty()) {
        if (file.state() == FileState.WRONG_METRICS) {
          doubtful.add(file);
        } else if (file.state() == FileState.WRONG_SIZE) {
          resized.add(file);
        }
      }
    }
    List<ExpectedFile> asTheyAre =
        table
            .threads()
            .map(
                resized,
                file ->
                    new ExpectedFile(
                        file.path(),
                        Absence.lengthIfPresent(table.io(), file.path()).orElse(0L),
                        false,
                        lastInFile(file)));
    List<FileState> states = new FileProbe(table, found.state()).check(asTheyAre);
    IntStream.range(0, resized.size())
        .filter(at -> !states.get(at).isDamage())
        .forEach(at -> doubtful.add(resized.get(at)));
    List<String> paths = new ArrayList<>();
    for (DamagedFile file : doubtful) {
      file.entries().forEach(inspection::accept);
      paths.add(file.path());
    }
    for (DamagedFile manifest : found.filesOf(FileKind.MANIFEST)) {
      if (!inspection.index().isLost(manifest.path())) {
        inspection.acceptLength(manifest.path());
        paths.add(manifest.path());
      }
    }
    return paths;
  }

  /** Of several vectors, the one that a cut reaches first. */
  private static ContentFile<?> lastInFile(DamagedFile file) {
    return file.entries().stream()
        .filter(entry -> entry instanceof DeleteFile deletes && ContentFileUtil.isDV(deletes))
        .max(Comparator.comparingLong(entry -> ((DeleteFile) entry).contentOffset()))
        .orElse(file.entries().get(0));
  }

  Set<String> lostStatistics() {
    return left.filesOf(FileKind.STATISTICS).stream()
        .map(DamagedFile::path)
        .collect(Collectors.toSet());
  }
}
