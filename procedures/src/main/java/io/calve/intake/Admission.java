package io.calve.intake;

import io.calve.format.FileCheck;
import io.calve.format.FileRewriter;
import io.calve.format.FileSchema;
import io.calve.format.Problem;
import io.calve.format.Rewrite;
import io.calve.format.SourceFile;
import io.calve.format.Verdict;
import io.calve.intake.Rejections.Reason;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/** Checks files against a table, rewrites those that need it and may, and writes manifests. */
public final class Admission implements Serializable {
  private static final long serialVersionUID = 1;

  // A rewrite holds row groups in memory, and its task has one core.
  private static final int REWRITES_AT_ONCE = 2;
  private static final Reason VANISHED =
      Reason.of("The file cannot be opened: it was moved, deleted or locked after it was listed.");
  private static final Reason NOT_DATA =
      Reason.ofIncomplete("The file is not Parquet, ORC or Avro, or is not yet fully written.");

  /** What a part of the files came to. */
  record Outcome(Tally tally, Output.Files files) implements Serializable {}

  /** The verdict is null if the file has vanished. */
  private record Judged(
      Listed file,
      FileSchema schema,
      boolean isData,
      FolderRules.Values folders,
      @Nullable Verdict verdict) {}

  private final Reading reading;
  private final FileCheck anyFormat;
  private final EnumMap<FileFormat, FileCheck> byFormat = new EnumMap<>(FileFormat.class);
  private final FolderRules folderRules;
  private final OnIncompatible onIncompatible;
  private final Destination destination;

  public Admission(
      Reading reading,
      FileCheck check,
      boolean ignoreExtraColumns,
      OnIncompatible onIncompatible,
      Destination destination) {
    this.reading = reading;
    this.anyFormat = ignoreExtraColumns ? check.ignoringExtraColumns() : check;
    this.folderRules = new FolderRules(destination.spec(), ignoreExtraColumns);
    this.onIncompatible = onIncompatible;
    this.destination = destination;
    for (Source source : reading.sources()) {
      if (source.format() != null) {
        byFormat.computeIfAbsent(source.format(), anyFormat::expecting);
      }
    }
  }

  Destination destination() {
    return destination;
  }

  /** On the driver: hands the files that need a rewrite to {@code later}. */
  Outcome admitInPlace(Iterator<Batch> batches, Consumer<Listed> later) {
    return write(
        false,
        (tally, output) -> batches.forEachRemaining(b -> admit(b, tally, output).forEach(later)));
  }

  /** In a task: rewrites as it goes. */
  Outcome admit(Iterator<Batch> batches, boolean spill) {
    return write(
        spill,
        (tally, output) ->
            batches.forEachRemaining(b -> rewrite(admit(b, tally, output), tally, output)));
  }

  Outcome rewrite(List<Listed> files) {
    return write(false, (tally, output) -> rewrite(files, tally, output));
  }

  private Outcome write(boolean spill, BiConsumer<Tally, Output> work) {
    Tally tally = new Tally();
    Output output = new Output(reading.io(), destination);
    try {
      work.accept(tally, output);
      return new Outcome(tally, output.finish(tally, spill));
    } catch (RuntimeException e) {
      output.abort(e);
      throw e;
    }
  }

  /** Gives the files to rewrite. */
  private List<Listed> admit(Batch batch, Tally tally, Output output) {
    tally.addAll(batch.screened());
    List<Listed> toRewrite = new ArrayList<>();
    Map<Listed, DataFile> accepted = new LinkedHashMap<>();
    for (Judged judged : reading.threads().map(batch.files(), this::judge)) {
      Listed file = judged.file();
      Verdict verdict = judged.verdict();
      List<Reason> reasons = new ArrayList<>(judged.folders().faults());
      if (verdict instanceof Verdict.Ignored) {
        reasons.clear();
        if (isMeantAsData(judged)) {
          reasons.add(NOT_DATA);
        } else {
          tally.ignore();
          tally.remarks().add(Remarks.Kind.NOT_DATA, file.path());
        }
      } else if (verdict instanceof Verdict.InPlace inPlace && reasons.isEmpty()) {
        tally.add(inPlace.file(), inPlace.aliases());
        accepted.put(file, inPlace.file());
      } else if (verdict instanceof Verdict.Rewritable rewritable) {
        if (onIncompatible == OnIncompatible.REWRITE && reasons.isEmpty()) {
          toRewrite.add(file);
        } else {
          reasons.addAll(reasons(rewritable.problems()));
        }
      } else if (verdict instanceof Verdict.Refused refused) {
        reasons.addAll(reasons(refused.problems()));
      } else if (verdict == null) {
        reasons.add(VANISHED);
      }
      if (!reasons.isEmpty()) {
        reject(file, reasons, tally);
      }
      tally.survey(file, judged.schema(), reasons.isEmpty());
      judged
          .folders()
          .unused()
          .forEach(k -> tally.remarks().add(Remarks.Kind.UNUSED_FOLDER_KEY, k));
    }
    if (isDoomed(tally)) {
      return List.of();
    }
    accepted.forEach((listed, file) -> output.add(listed, List.of(file)));
    return toRewrite;
  }

  /** Whether the call is sure to fail, so that checking goes on only to report every reason. */
  boolean isDoomed(Tally tally) {
    return tally.rejections().count() > 0
        && onIncompatible != OnIncompatible.SKIP
        && !destination.rehearsal();
  }

  private Judged judge(NewFile file) {
    Listed listed = file.listed();
    SourceFile content = file.content();
    FolderRules.Values folders = folderRules.apply(listed, reading.sourceOf(listed));
    if (content == null) {
      return new Judged(listed, FileSchema.EMPTY, false, folders, null);
    }
    Verdict verdict =
        unlessVanished("read", listed, () -> check(listed).check(content, folders.byKey()));
    return new Judged(listed, content.schema(), content.format() != null, folders, verdict);
  }

  /**
   * Whether something that is not data was asked for by name, so that ignoring it would mislead.
   */
  private boolean isMeantAsData(Judged judged) {
    Listed file = judged.file();
    // A list of paths may well come from a listing, markers and all.
    boolean isMarker =
        reading.sourceOf(file).kind() != Source.Kind.FILE
            && Clutter.isFile(Location.of(file.path()).name());
    return !judged.isData() && file.isNamed() && !isMarker;
  }

  private void rewrite(List<Listed> files, Tally tally, Output output) {
    reading
        .threads()
        .atMost(REWRITES_AT_ONCE)
        .forEach(
            files,
            file -> {
              Rewrite rewrite = unlessVanished("rewrite", file, () -> rewrite(file, output));
              synchronized (output) {
                if (rewrite instanceof Rewrite.Written written) {
                  tally.addRewritten(written.files(), written.records());
                  output.add(file, written.files());
                } else if (rewrite instanceof Rewrite.Refused refused) {
                  reject(file, reasons(refused.problems()), tally);
                } else {
                  reject(file, List.of(VANISHED), tally);
                }
              }
            });
  }

  private Rewrite rewrite(Listed file, Output output) {
    FileRewriter rewriter =
        new FileRewriter(
            check(file), reading.io(), destination.locations(), output.prefixFor(file));
    Map<String, @Nullable String> values = folderRules.apply(file, reading.sourceOf(file)).byKey();
    return destination.rehearsal()
        ? rewriter.rehearse(file.path(), file.length(), values)
        : rewriter.rewrite(file.path(), file.length(), values);
  }

  private <T> @Nullable T unlessVanished(String verb, Listed file, Supplier<T> request) {
    try {
      return reading.retrying(verb, file.path(), request);
    } catch (RuntimeException e) {
      if (Absence.caused(e) && !reading.io().newInputFile(file.path()).exists()) {
        return null;
      }
      throw e;
    }
  }

  private FileCheck check(Listed file) {
    FileFormat format = reading.sourceOf(file).format();
    return format == null ? anyFormat : byFormat.getOrDefault(format, anyFormat);
  }

  private void reject(Listed file, List<Reason> reasons, Tally tally) {
    Source source = reading.sourceOf(file);
    tally.reject(source.kind() == Source.Kind.FILE ? source.path() : file.path(), reasons);
  }

  private static List<Reason> reasons(List<Problem> problems) {
    return problems.stream()
        .map(
            each ->
                new Reason(each.groupKey(), each.toString(), each.kind() == Problem.Kind.DAMAGED))
        .toList();
  }
}
