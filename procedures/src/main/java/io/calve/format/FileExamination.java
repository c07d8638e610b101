package io.calve.format;

import io.calve.format.FileCheck.Verdict;
import io.calve.format.Problem.Kind;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Footer;
import io.calve.format.content.Footer.ColumnStats;
import io.calve.format.rewrite.TableRows;
import io.calve.format.schema.FieldMatch;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/** Reaches the verdict on one file: from its footer, and where that cannot tell, from its rows. */
final class FileExamination {
  private final CandidateFile candidate;
  private final Footer footer;
  private final List<Problem> problems;
  private final Record partition;
  private final Set<String> newEncodings = new HashSet<>();
  private final BitSet columnsToScan = new BitSet();
  private final List<Partitioner.Field> fieldsToScan = new ArrayList<>();

  FileExamination(CandidateFile candidate) {
    this.candidate = candidate;
    this.footer = candidate.footer();
    this.problems = new ArrayList<>(candidate.problems());
    this.partition = candidate.rules().partitioner().newTuple();
  }

  Verdict verdict() {
    if (problems.stream().allMatch(Problem::isRewritable)) {
      examineFooter();
    }
    if (problems.isEmpty() && !columnsToScan.isEmpty()) {
      scan();
    }
    if (problems.isEmpty()) {
      return new Verdict.InPlace(dataFile(), candidate.binding().aliases(), newEncodings);
    }
    List<Problem> refusals = problems.stream().filter(p -> !p.isRewritable()).toList();
    return refusals.isEmpty()
        ? new Verdict.Rewritable(List.copyOf(problems))
        : new Verdict.Refused(refusals);
  }

  private void examineFooter() {
    String obstacle = footer.obstacle();
    if (obstacle != null) {
      problems.add(new Problem(Kind.NEEDS_CONVERSION, null, obstacle));
    }
    for (FieldMatch match : candidate.binding().byId().values()) {
      if (match.column() != null) {
        examineColumn(match, match.column());
      }
    }
    for (Partitioner.Field field : candidate.rules().partitioner().fields()) {
      FieldMatch source = candidate.binding().byId().get(field.declared().sourceId());
      if (source == null || source.column() == null) {
        place(field, field.apply(source == null ? null : candidate.constant(source)));
      } else if (!placeByStats(field, source, source.column())) {
        columnsToScan.set(source.place().top());
        fieldsToScan.add(field);
      }
    }
  }

  private void examineColumn(FieldMatch match, Column column) {
    String obstacle = footer.obstacle(column);
    if (obstacle != null) {
      problems.add(match.problem(Kind.NEEDS_CONVERSION, obstacle));
    }
    newEncodings.addAll(footer.newEncodings(column));
    if (match.field().isRequired() && column.optional() && !footer.provesNoNull(column)) {
      if (!match.place().nested() && footer.stats(column).nulls() > 0) {
        problems.add(TableRows.nullInRequired(match));
      }
      columnsToScan.set(match.place().top());
    }
    if (TableRows.hybridCalendar(footer, column) != null) {
      columnsToScan.set(match.place().top());
    }
  }

  /** Returns false if the statistics leave the partition open. */
  private boolean placeByStats(Partitioner.Field field, FieldMatch source, Column column) {
    ColumnStats stats = footer.stats(column);
    if (stats.nulls() == footer.rowCount()) {
      place(field, null);
      return true;
    } else if (stats.nulls() > 0) {
      spans(field, source, "null and other values");
      return true;
    }
    Object lower = bound(source, stats.lower());
    Object upper = bound(source, stats.upper());
    boolean ordered = field.declared().transform().preservesOrder();
    if (stats.nulls() < 0 || lower == null || upper == null || !(ordered || lower.equals(upper))) {
      return false;
    }
    Object first = field.apply(lower);
    Object last = field.apply(upper);
    if (Objects.equals(first, last)) {
      place(field, first);
    } else if (stats.exact()) {
      spans(field, source, field.text(first) + " to " + field.text(last));
    } else {
      return false;
    }
    return true;
  }

  /** A bound that awaits a rewrite may change its order or its calendar, and proves nothing. */
  private @Nullable Object bound(FieldMatch source, @Nullable Object stored) {
    return columnsToScan.get(source.place().top()) || hasProblem(source)
        ? null
        : source.bound(stored);
  }

  private boolean hasProblem(FieldMatch source) {
    return problems.stream().anyMatch(problem -> source.place().name().equals(problem.column()));
  }

  private void place(Partitioner.Field field, @Nullable Object value) {
    candidate.checkFolder(field, value);
    partition.set(field.position(), value);
  }

  private void spans(Partitioner.Field field, FieldMatch source, String example) {
    if (candidate.hasFolder(field)) {
      throw candidate.disagreement(field, example);
    }
    String found = "spans more than one partition of " + field.declared().name();
    problems.add(source.problem(Kind.NEEDS_SPLITTING, found).suchAs(example));
  }

  /** Reading a row refuses a null in a required field. */
  private void scan() {
    try (TableRows rows = new TableRows(candidate, columnsToScan)) {
      boolean first = true;
      for (Record row = rows.next(); row != null && problems.isEmpty(); row = rows.next()) {
        FieldMatch rebased = rows.rebased();
        if (rebased != null) {
          String found = "holds dates of the old Julian calendar, which Iceberg would shift";
          problems.add(rebased.problem(Kind.NEEDS_CONVERSION, found));
        }
        for (Partitioner.Field field : fieldsToScan) {
          scanValue(field, field.of(row), first);
        }
        first = false;
      }
    }
  }

  private void scanValue(Partitioner.Field field, @Nullable Object value, boolean first) {
    Object known = partition.get(field.position());
    if (first) {
      place(field, value);
    } else if (!Objects.equals(known, value)) {
      FieldMatch source =
          Objects.requireNonNull(candidate.binding().byId().get(field.declared().sourceId()));
      spans(field, source, field.text(known) + " and " + field.text(value));
    }
  }

  private DataFile dataFile() {
    DataFiles.Builder builder =
        DataFiles.builder(candidate.rules().spec())
            .withPath(candidate.file().path())
            .withFormat(footer.layout().format())
            .withFileSizeInBytes(candidate.file().length())
            .withMetrics(FileMetrics.of(candidate));
    if (candidate.rules().spec().isPartitioned()) {
      builder.withPartition(partition);
    }
    List<Long> offsets = footer.splitOffsets();
    return (offsets.isEmpty() ? builder : builder.withSplitOffsets(offsets)).build();
  }
}
