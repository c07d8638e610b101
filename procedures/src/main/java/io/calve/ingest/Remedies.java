package io.calve.ingest;

import io.calve.format.CandidateFile;
import io.calve.format.FileCheck;
import io.calve.format.FileInspector.SourceFile;
import io.calve.format.Problem;
import io.calve.format.content.Footer;
import io.calve.format.text.TextSource;
import io.calve.ingest.FileAdmitter.IngestOptions;
import io.calve.ingest.RejectedFiles.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A file's problems, and the widenings of columns that would do away with some of them. */
record Remedies(List<Problem> problems, Map<Problem, Widening> widenings, IngestOptions options) {
  /** Without the {@code file}, no widening is found. */
  static Remedies of(
      List<Problem> problems, @Nullable SourceFile file, FileCheck check, IngestOptions options) {
    Map<Problem, Widening> widenings = new HashMap<>();
    Footer footer = file == null ? null : file.footer();
    if (file != null
        && footer != null
        && problems.stream().anyMatch(each -> each.column() != null)) {
      CandidateFile candidate = new CandidateFile(check.rules(), file, footer, Map.of());
      for (Problem problem : problems) {
        Widening.mending(problem, candidate, options.rewrites())
            .ifPresent(widening -> widenings.put(problem, widening));
      }
    }
    TextSource text = file == null ? null : file.text();
    if (text != null) {
      for (Problem problem : problems) {
        Widening.mending(problem, check.rules().schema(), text.format())
            .ifPresent(widening -> widenings.put(problem, widening));
      }
    }
    return new Remedies(problems, widenings, options);
  }

  /** Notes the widenings, if they are allowed and would let the file in, and tells whether. */
  boolean askForWidening(IngestCounts counts) {
    boolean asks =
        options.widens()
            && !widenings.isEmpty()
            && problems.stream()
                .allMatch(
                    each ->
                        widenings.containsKey(each) || (options.rewrites() && each.isRewritable()));
    if (asks) {
      counts.addWidenings(widenings.values());
    }
    return asks;
  }

  List<Reason> reasons() {
    List<Reason> reasons = new ArrayList<>();
    for (Problem problem : problems) {
      Widening widening = options.widens() ? null : widenings.get(problem);
      String advice =
          widening == null ? "" : " Or pass widen_columns => true to " + widening.advice() + ".";
      reasons.add(new Reason(problem.groupKey(), problem + advice, problem.mayPass()));
    }
    return reasons;
  }
}
