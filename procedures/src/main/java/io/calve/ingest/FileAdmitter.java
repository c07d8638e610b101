package io.calve.ingest;

import io.calve.format.FileCheck;
import io.calve.format.FileCheck.Verdict;
import io.calve.format.FileInspector;
import io.calve.format.FileInspector.SourceFile;
import io.calve.format.Problem;
import io.calve.format.rewrite.FileRewriter;
import io.calve.format.rewrite.FileRewriter.RewriteResult;
import io.calve.format.schema.FileSchema;
import io.calve.format.text.TextFormat;
import io.calve.format.text.TextSource;
import io.calve.ingest.NewFile.FileBatch;
import io.calve.ingest.RejectedFiles.Reason;
import io.calve.ingest.TaskOutput.ManifestDestination;
import io.calve.ingest.list.FileSource;
import io.calve.ingest.list.ListedFile;
import io.calve.ingest.list.NonDataFiles;
import io.calve.ledger.Registration.Placement;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.work.Progress;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/**
 * Checks files against a table, copies or rewrites them as the options say, and writes manifests.
 */
public final class FileAdmitter implements Serializable {
  // A rewrite holds row groups in memory, and its task has one core.
  private static final int REWRITES_AT_ONCE = 2;
  private static final int ENTRIES_AT_ONCE = 64;
  private static final Reason VANISHED =
      Reason.of("The file cannot be opened: it was moved, deleted or locked after it was listed.");

  private static final Reason NOT_DATA =
      Reason.ofIncomplete(
          "The file is not Parquet, ORC or Avro, or is not yet fully written. For CSV or JSON, pass format.");

  /** What a part of the files came to. */
  record Outcome(IngestCounts counts, TaskOutput.Files files) implements Serializable {}

  /** The verdict is null if the file has vanished. */
  private record Judged(
      NewFile file,
      FileSchema schema,
      boolean isData,
      long fingerprint,
      FolderRules.Values folders,
      @Nullable Verdict verdict) {
    ListedFile listed() {
      return file.listed();
    }
  }

  private record Rewritten(SourceFile content, long fingerprint, RewriteResult result) {}

  private final ReadSettings reading;
  private final FileCheck anyFormat;
  private final EnumMap<FileFormat, FileCheck> byFormat = new EnumMap<>(FileFormat.class);
  private final FolderRules folderRules;
  private final IngestOptions options;
  private final ManifestDestination destination;

  public FileAdmitter(
      ReadSettings reading,
      FileCheck check,
      IngestOptions options,
      ManifestDestination destination) {
    this.reading = reading;
    this.anyFormat = options.ignoresExtraColumns() ? check.ignoringExtraColumns() : check;
    this.folderRules = new FolderRules(destination.spec(), options.ignoresExtraColumns());
    this.options = options;
    this.destination = destination;
    for (FileSource source : reading.sources()) {
      if (source.format() != null) {
        byFormat.computeIfAbsent(source.format(), anyFormat::expecting);
      }
    }
  }

  ManifestDestination destination() {
    return destination;
  }

  /** On the driver: hands the files that need a rewrite to {@code later}. */
  Outcome admitInPlace(Iterator<FileBatch> batches, Consumer<ListedFile> later) {
    return write(
        false,
        (counts, output) -> batches.forEachRemaining(b -> admit(b, counts, output).forEach(later)));
  }

  /** In a task: rewrites as it goes. */
  Outcome admit(Iterator<FileBatch> batches, boolean spill) {
    return write(
        spill,
        (counts, output) ->
            batches.forEachRemaining(b -> rewrite(admit(b, counts, output), counts, output)));
  }

  Outcome rewrite(List<ListedFile> files) {
    return write(false, (counts, output) -> rewrite(files, counts, output));
  }

  private Outcome write(boolean spill, BiConsumer<IngestCounts, TaskOutput> work) {
    IngestCounts counts = new IngestCounts();
    TaskOutput output = new TaskOutput(reading.io(), destination);
    try {
      work.accept(counts, output);
      return new Outcome(counts, output.finish(counts, spill));
    } catch (RuntimeException e) {
      output.abort();
      throw e;
    }
  }

  /** Gives the files to rewrite. */
  private List<ListedFile> admit(FileBatch batch, IngestCounts counts, TaskOutput output) {
    List<ListedFile> toRewrite = new ArrayList<>();
    TakenFiles taken = new TakenFiles(reading, options, counts, output);
    batch
        .threads()
        .requestsInto(
            batch.files(),
            this::judge,
            judged -> {
              sort(judged, counts, output, taken, toRewrite);
              // The manifest grows while footers are read, but not in a small call that fails.
              if (taken.size() == ENTRIES_AT_ONCE && !isDoomed(counts)) {
                taken.addInPlace();
              }
            });
    if (isDoomed(counts)) {
      return List.of();
    }
    taken.addInPlace();
    taken.addCopies(destination.metadataFolder());
    return toRewrite;
  }

  /** Counts a file, and lists it if it is taken or is to be rewritten. */
  private void sort(
      Judged judged,
      IngestCounts counts,
      TaskOutput output,
      TakenFiles taken,
      List<ListedFile> toRewrite) {
    ListedFile file = judged.listed();
    Progress.files("checked", 1);
    List<Reason> reasons = reasons(judged, counts);
    counts.noteColumns(file, judged.schema(), reasons.isEmpty());
    judged
        .folders()
        .unused()
        .forEach(key -> counts.findings().add(IngestNotes.Kind.UNUSED_FOLDER_KEY, key));
    if (!reasons.isEmpty()) {
      counts.reject(reading.nameOf(file), file.length(), reasons);
    } else if (judged.verdict() instanceof Verdict.InPlace inPlace) {
      taken.take(
          judged.file(),
          judged.fingerprint(),
          inPlace,
          options.copies(file) && !destination.rehearsal());
    } else if (judged.verdict() instanceof Verdict.Rewritable) {
      toRewrite.add(file);
    } else if (options.replacing().contains(file.key())) {
      // A correction without rows still takes the old ones away.
      counts.ignore();
      counts.addReplaced(file.key());
      output.add(file, Placement.IN_PLACE, judged.fingerprint(), List.of());
    } else {
      counts.ignore();
      boolean isText = !judged.isData() && TextFormat.suggestedBy(file.path()).isPresent();
      counts
          .findings()
          .add(isText ? IngestNotes.Kind.TEXT : IngestNotes.Kind.NOT_DATA, file.path());
      if (judged.isData()) {
        counts.noteData();
      }
    }
  }

  /** All that keeps a file out. */
  private List<Reason> reasons(Judged judged, IngestCounts counts) {
    Verdict verdict = judged.verdict();
    List<Reason> reasons = new ArrayList<>(judged.folders().faults());
    if (verdict instanceof Verdict.Ignored) {
      return isMeantAsData(judged) ? List.of(NOT_DATA) : List.of();
    } else if (verdict instanceof Verdict.Rewritable rewritable) {
      Remedies remedies = remedies(judged.listed(), judged.file().content(), rewritable.problems());
      boolean widens = reasons.isEmpty() && remedies.askForWidening(counts);
      if (widens || !options.rewrites() || !reasons.isEmpty()) {
        reasons.addAll(remedies.reasons());
      }
    } else if (verdict instanceof Verdict.Refused refused) {
      Remedies remedies = remedies(judged.listed(), judged.file().content(), refused.problems());
      if (reasons.isEmpty()) {
        remedies.askForWidening(counts);
      }
      reasons.addAll(remedies.reasons());
    } else if (verdict == null) {
      reasons.add(VANISHED);
    }
    return reasons;
  }

  /** Whether nothing will be committed of this pass, which goes on only to learn every reason. */
  boolean isDoomed(IngestCounts counts) {
    return !counts.widenings().isEmpty()
        || (counts.rejections().count() > 0 && !options.skips() && !destination.rehearsal());
  }

  private Judged judge(NewFile file) {
    ListedFile listed = file.listed();

    SourceFile content = file.content();
    FolderRules.Values folders = folderRules.apply(listed, reading.sourceOf(listed));
    if (content == null) {
      return new Judged(file, FileSchema.EMPTY, false, 0, folders, null);
    }
    Verdict verdict =
        unlessVanished("read", listed, () -> verdictOn(listed, content, folders.byKey()));
    // A small file was read whole, and so is copied from memory.
    if (options.copies(listed) || !(verdict instanceof Verdict.InPlace)) {
      file.keep(content);
    }
    return new Judged(
        file,
        content.schema(),
        content.isData(),
        content.bytes().endFingerprint(),
        folders,
        verdict);
  }

  private Verdict verdictOn(
      ListedFile listed, SourceFile content, Map<String, @Nullable String> folders) {
    TextSource text = content.text();
    // The columns of a file that is skipped must not reach the table, so its values are tried
    // first.
    if (text != null
        && text.format().infers()
        && options.skips()
        && new FileRewriter(check(listed), reading.io(), destination.locations(), "")
                .rehearse(content, folders)
            instanceof RewriteResult.Refused refused) {
      return new Verdict.Refused(refused.problems());
    }
    return check(listed).check(content, folders);
  }

  /**
   * Whether something that is not data was asked for by name, so that ignoring it would mislead.
   */
  private boolean isMeantAsData(Judged judged) {
    ListedFile file = judged.listed();
    // A list of paths may well come from a listing, markers and all.
    boolean isMarker =
        reading.sourceOf(file).kind() != FileSource.Kind.FILE
            && NonDataFiles.isFile(Location.of(file.path()).name());
    return !judged.isData()
        && ((file.isNamed() && !isMarker) || options.replacing().contains(file.key()));
  }

  private void rewrite(List<ListedFile> files, IngestCounts counts, TaskOutput output) {
    reading
        .threads()
        .atMost(REWRITES_AT_ONCE)
        .forEach(files, file -> rewrite(file, counts, output));
  }

  private void rewrite(ListedFile file, IngestCounts counts, TaskOutput output) {
    Rewritten done = unlessVanished("rewrite", file, () -> rewrite(file, output));
    synchronized (output) {
      if (done == null) {
        counts.reject(reading.nameOf(file), file.length(), List.of(VANISHED));
      } else if (done.result() instanceof RewriteResult.Written written) {
        counts.addRewritten(written.records());
        TakenFiles.noteReplacement(file, options, counts);
        output.add(file, Placement.REWRITTEN, done.fingerprint(), written.files());
      } else if (done.result() instanceof RewriteResult.Refused refused) {
        Remedies remedies = remedies(file, done.content(), refused.problems());
        remedies.askForWidening(counts);
        counts.reject(reading.nameOf(file), file.length(), remedies.reasons());
      }
    }
  }

  private Rewritten rewrite(ListedFile file, TaskOutput output) {
    FileRewriter rewriter =
        new FileRewriter(
            check(file),
            reading.io(),
            destination.locations(),
            output.prefixFor(file, Placement.REWRITTEN));
    Map<String, @Nullable String> values = folderRules.apply(file, reading.sourceOf(file)).byKey();
    SourceFile content = reading.inspect(new FileInspector(reading.io()), file, false);
    // Taken first: should the file change meanwhile, the next call finds it changed.
    return destination.rehearsal()
        ? new Rewritten(content, 0, rewriter.rehearse(content, values))
        : new Rewritten(
            content,
            FingerprintedInput.ofWholeFile(content.bytes()),
            rewriter.rewrite(content, values));
  }

  private <T> @Nullable T unlessVanished(String verb, ListedFile file, Supplier<T> request) {
    try {
      return reading.retrying(verb, file.path(), request);
    } catch (RuntimeException e) {
      if (Absence.caused(e) && !reading.io().newInputFile(file.path()).exists()) {
        return null;
      }
      throw e;
    }
  }

  private FileCheck check(ListedFile file) {
    FileFormat format = reading.sourceOf(file).format();
    return format == null ? anyFormat : byFormat.getOrDefault(format, anyFormat);
  }

  private Remedies remedies(
      ListedFile listed, @Nullable SourceFile content, List<Problem> problems) {
    // The table for a Hive table's folders has the columns that it has.
    boolean mayWiden =
        reading.sourceOf(listed).kind() != FileSource.Kind.PARTITION
            && !options.skipped().contains(reading.nameOf(listed));
    return Remedies.of(problems, mayWiden ? content : null, check(listed), options);
  }

  /**
   * What may be done to bring files into a table.
   *
   * @param rewrites whether a file that would not read back exactly in place is rewritten
   * @param skips whether the call goes on after a file is rejected
   * @param copies whether files are copied into the table's folder
   * @param widens whether the caller widens the columns that {@link IngestCounts#widenings} names
   * @param replacing the keys of the files that take the place of an earlier load
   * @param returning the keys of files that are copied in any case
   * @param skipped the names of files that no widening has let in, and so ask for none
   */
  public record IngestOptions(
      boolean ignoresExtraColumns,
      boolean rewrites,
      boolean skips,
      boolean copies,
      boolean widens,
      Set<String> replacing,
      Set<String> returning,
      Set<String> skipped)
      implements Serializable {
    boolean copies(ListedFile file) {
      return copies || returning.contains(file.key());
    }
  }
}
