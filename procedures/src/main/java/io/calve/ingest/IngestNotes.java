package io.calve.ingest;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Things met on the way that the user should hear of, with a few examples of each. */
final class IngestNotes implements Serializable {
  private static final int EXAMPLES = 3;

  /** Each with its note, in which %s stands for the examples. */
  enum Kind {
    NOT_DATA("Ignored files that hold no rows of data: %s."),
    TEXT("CSV and JSON are loaded only if format names them: %s."),
    UNFINISHED("Ignored files whose names say that they are still being written: %s."),
    SUBFOLDER("Subfolders of a partition were not read, as Spark does not read them: %s."),
    UNUSED_FOLDER_KEY("The table has no column for the folder keys %s, so they were not used."),
    NEW_ENCODING(
        "Files use the encoding %s. To read them, Iceberg before 1.11 needs the table property"
            + " read.parquet.vectorization.enabled=false."),
    FOREIGN_LOG("Of a stream's output, only the files that its log names were taken: %s.");

    private final String note;

    Kind(String note) {
      this.note = note;
    }
  }

  private final EnumMap<Kind, TreeSet<String>> examples = new EnumMap<>(Kind.class);

  void add(Kind kind, String example) {
    TreeSet<String> kept = examples.computeIfAbsent(kind, unused -> new TreeSet<>());
    kept.add(example);
    if (kept.size() > EXAMPLES + 1 && kind != Kind.FOREIGN_LOG) {
      kept.pollLast();
    }
  }

  /** Every one, and not only examples. */
  Set<String> foreignLogs() {
    return examples.getOrDefault(Kind.FOREIGN_LOG, new TreeSet<>());
  }

  Optional<String> firstText() {
    return Optional.ofNullable(examples.get(Kind.TEXT)).map(TreeSet::first);
  }

  void addAll(IngestNotes other) {
    other.examples.forEach((kind, kept) -> kept.forEach(example -> add(kind, example)));
  }

  List<String> notes() {
    List<String> notes = new ArrayList<>();
    examples.forEach(
        (kind, kept) -> {
          String shown = String.join(", ", kept.stream().limit(EXAMPLES).toList());
          notes.add(kind.note.replace("%s", kept.size() > EXAMPLES ? shown + " and more" : shown));
        });
    return notes;
  }
}
