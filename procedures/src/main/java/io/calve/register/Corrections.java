package io.calve.register;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.ingest.FilteredFiles;
import io.calve.ingest.FilteredFiles.KnownFile;
import io.calve.ingest.IncomingFiles;
import io.calve.ingest.IngestCounts;
import io.calve.ingest.ReadSettings;
import io.calve.ingest.RejectedFiles;
import io.calve.ingest.RejectedFiles.Reason;
import io.calve.ledger.PathKeys;
import io.calve.ledger.Registration;
import io.calve.records.BranchCorrections;
import io.calve.records.StateFacts;
import io.calve.register.RegisterCall.RegisterArguments;
import io.calve.register.RegisterProcedures.OnChanged;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** Applies {@code on_changed} to the registered paths that now hold other content. */
final class Corrections {
  /** A commit that removes files has all its new entries in memory. */
  private static final long MOST_FILES = 50_000;

  private static final int EXAMPLES = 3;

  /** Why a file's rows cannot be taken out, and the way to load it again. */
  static final String MIXED =
      "compaction, a publication or row-level deletes and updates have mixed them with others, or expiry hides"
          + " whether they have. Remove them with DELETE. To load the file again, then compact the table"
          + " if that wrote delete files, and register this file alone with force => true.";

  private final RegisterArguments arguments;
  private final TargetTable table;
  private final Map<String, Registration> earlier = new HashMap<>();
  private final Map<String, LoadedRows> oldRows = new HashMap<>();
  private final Set<String> rejected = new TreeSet<>();
  private final List<Registration> touched = new ArrayList<>();
  private final long notCompared;
  private boolean failsCall;

  /** Compares the doubtful files, and has each changed one rejected or taken again. */
  Corrections(
      RegisterArguments arguments, TargetTable table, IncomingFiles files, ReadSettings reading) {
    this.arguments = arguments;
    this.table = table;
    this.notCompared = files.doubtfulLeftOut();
    if (files.doubtful().isEmpty()) {
      return;
    }
    Set<KnownFile> outdated = outdated(files.doubtful());
    ChangedFiles compared =
        ChangedFiles.among(
            files.doubtful().stream()
                .filter(file -> file.mayHaveChanged() && !outdated.contains(file))
                .toList(),
            table.loaded(),
            table.branch(),
            table.spark(),
            reading);
    compared.changed().addAll(outdated);
    touched.addAll(compared.touched());
    RejectedFiles refused = new RejectedFiles();
    BiConsumer<KnownFile, Reason> reject =
        (file, reason) -> {
          files.reject(file, reason);
          refused.add(reading.nameOf(file.listed()), file.listed().length(), List.of(reason));
          rejected.add(reading.nameOf(file.listed()));
        };
    if (arguments.onChanged() == OnChanged.REPLACE) {
      replace(compared.changed(), files, reject);
    } else {
      compared.changed().forEach(file -> reject.accept(file, overwritten(file)));
    }
    failsCall =
        !rejected.isEmpty()
            && arguments.onChanged() != OnChanged.SKIP
            && !(arguments.onChanged() == OnChanged.REPLACE
                ? arguments.skips()
                : arguments.skipRejected());
    if (failsCall && !arguments.dryRun()) {
      ErrorCode code =
          arguments.onChanged() == OnChanged.REPLACE
              ? ErrorCode.ROWS_MIXED
              : ErrorCode.INCOMPATIBLE_FILES;
      throw code.exception(
          "Cannot register %s into %s, so nothing was changed. To register the rest, pass"
              + " %s => 'skip'.%s",
          Sizes.files(refused.count()),
          table.name(),
          code == ErrorCode.ROWS_MIXED ? "on_incompatible" : "on_changed",
          refused.describe());
    }
  }

  /** The corrections that went to other branches or were taken back, by their snapshots. */
  static Map<Long, StateFacts.Commit> elsewhere(TargetTable table) {
    return BranchCorrections.of(table.metadata()).stream()
        .filter(
            load ->
                !load.branch().equals(table.branch())
                    || table.facts().plainlyLacks(table.loaded().head(table.branch()), load))
        .collect(Collectors.toMap(StateFacts.Commit::snapshotId, load -> load));
  }

  /** The files whose correction this branch lacks, while it may have their earlier rows. */
  private Set<KnownFile> outdated(List<KnownFile> known) {
    Map<Long, StateFacts.Commit> lacked = elsewhere(table);
    lacked
        .keySet()
        .retainAll(
            known.stream().map(file -> file.entry().snapshotId()).collect(Collectors.toSet()));
    StateFacts facts = table.facts();
    lacked
        .values()
        .removeIf(
            load ->
                facts.holds(table.loaded().head(table.branch()), load) == StateFacts.Answer.YES);
    Set<KnownFile> files = new LinkedHashSet<>(known);
    files.removeIf(file -> !lacked.containsKey(file.entry().snapshotId()));
    if (!files.isEmpty()) {
      Map<String, LoadedRows> rows =
          LoadedRows.on(
              new RowHolders(table.loaded(), files.stream().map(KnownFile::entry).toList()),
              table.branch());
      files.removeIf(
          file ->
              Objects.requireNonNull(rows.get(file.entry().key())).state()
                  == LoadedRows.State.GONE);
    }
    return files;
  }

  private void replace(
      List<KnownFile> changed, IncomingFiles files, BiConsumer<KnownFile, Reason> reject) {
    if (changed.isEmpty()) {
      return;
    }
    RowHolders holders =
        new RowHolders(table.loaded(), changed.stream().map(KnownFile::entry).toList());
    Map<String, LoadedRows> rows = LoadedRows.on(holders, table.branch());
    Optional<CalveException> hold = table.heldAgainst("replace files of " + table.name());
    for (KnownFile file : changed) {
      LoadedRows old = Objects.requireNonNull(rows.get(file.entry().key()));
      if (old.state() == LoadedRows.State.MIXED || old.state() == LoadedRows.State.DELETED_FROM) {
        reject.accept(file, mixed(old));
      } else if (hold.isPresent() && !old.files().isEmpty()) {
        if (!arguments.skipRejected()) {
          throw hold.get();
        }
        reject.accept(file, Reason.of("The file was overwritten. " + hold.get().getMessage()));
      } else {
        earlier.put(file.entry().key(), file.entry());
        oldRows.put(file.entry().key(), old);
        files.takeAgain(file);
      }
    }
    if (!earlier.isEmpty() && files.count() > MOST_FILES) {
      throw ErrorCode.TOO_MANY_FILES.exception(
          "Cannot replace files of %s: such a call takes at most %d new and changed files, and there"
              + " are %d. Register the new ones first, with on_changed => 'skip'.",
          table.name(), MOST_FILES, files.count());
    }
  }

  /** The entries of the loads that files are to take the place of, by key. */
  Map<String, Registration> earlier() {
    return earlier;
  }

  /** The rows that go. A correction that was itself rejected leaves the old rows. */
  List<LoadedRows> removed(IngestCounts counts) {
    return counts.replaced().stream().map(key -> Objects.requireNonNull(oldRows.get(key))).toList();
  }

  /** The keys of the files whose old rows are in place, so that their paths leave the table. */
  Set<String> leavingPaths() {
    return inPlace(oldRows.values());
  }

  /** The entries of files that have only a new time of change. */
  List<Registration> touched() {
    return touched;
  }

  /** The changed files that were rejected, by the names that the result gives them. */
  Set<String> rejected() {
    return rejected;
  }

  /** Whether the call would have failed, had it not been a dry run. */
  boolean failsCall() {
    return failsCall;
  }

  List<String> notes(IngestCounts counts) {
    List<String> notes = new ArrayList<>();
    if (!counts.replaced().isEmpty()) {
      notes.add(
          (arguments.dryRun() ? "Would replace" : "Replaced")
              + " the rows of "
              + examples(counts.replaced())
              + ".");
    }
    if (!inPlace(removed(counts)).isEmpty()) {
      notes.add(
          "The old content was registered in place and is overwritten, so time travel, tags, other"
              + " branches and copies that hold it no longer read correctly. With copy_files => true"
              + " they would.");
    }
    if (!rejected.isEmpty() && !failsCall) {
      notes.add(
          "Skipped changed content in "
              + examples(rejected)
              + ". Where the old content was registered in place, the table"
              + " does not read correctly until it is replaced or restored.");
    }
    if (notCompared > 0) {
      notes.add(
          "Did not compare "
              + Sizes.files(notCompared)
              + " with a new time of change, since a call compares "
              + FilteredFiles.MOST_COMPARED
              + " at most. Call again.");
    }
    return notes;
  }

  private Set<String> inPlace(Collection<LoadedRows> loads) {
    PathKeys keys = PathKeys.of(table.io());
    return loads.stream()
        .flatMap(rows -> rows.files().stream())
        .map(file -> keys.key(file.location()))
        .filter(earlier::containsKey)
        .collect(Collectors.toSet());
  }

  private static String examples(Set<String> paths) {
    return Sizes.files(paths.size()) + ": " + Sizes.some(new TreeSet<>(paths), EXAMPLES);
  }

  private static Reason overwritten(KnownFile file) {
    String how =
        file.hasOtherLength()
            ? "its length was " + file.entry().length() + " and is now " + file.listed().length()
            : file.mayHaveChanged()
                ? "it has the same length and other content"
                : "its correction went to another branch, or was taken back";
    return new Reason(
        "overwritten",
        "The file was overwritten after it was registered: "
            + how
            + ". Pass on_changed => 'replace' to swap its old rows for the new, or restore it and"
            + " give the new content a new name.",
        false);
  }

  private static Reason mixed(LoadedRows old) {
    return Reason.of(
        "The file was overwritten, and on_changed => 'replace' cannot take its old rows out: "
            + (old.state() == LoadedRows.State.MIXED
                ? MIXED
                : "row-level deletes have removed some of them, which would come back. To accept"
                    + " that, call unregister_files for the file and then register it."));
  }
}
