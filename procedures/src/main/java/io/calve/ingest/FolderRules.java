package io.calve.ingest;

import io.calve.ingest.RejectedFiles.Reason;
import io.calve.ingest.list.FileSource;
import io.calve.ingest.list.HiveFolder;
import io.calve.ingest.list.HiveFolder.Place;
import io.calve.ingest.list.ListedFile;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.jspecify.annotations.Nullable;

/** Decides which of a file's {@code key=value} folders give values to a table's columns. */
final class FolderRules implements Serializable {
  /**
   * What a file's folders say.
   *
   * @param unused keys that the table has no column for, and can do without
   */
  record Values(Map<String, @Nullable String> byKey, List<String> unused, List<Reason> faults) {}

  private final TreeSet<String> known = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final TreeSet<String> identities = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final boolean allowsUnused;

  FolderRules(PartitionSpec spec, boolean ignoreExtraColumns) {
    boolean derived = false;
    spec.schema().columns().forEach(column -> known.add(column.name()));
    for (PartitionField field : spec.fields()) {
      known.add(field.name());
      if (field.transform().isIdentity()) {
        identities.add(spec.schema().findColumnName(field.sourceId()));
      } else {
        derived |= !field.transform().isVoid();
      }
    }
    known.addAll(identities);
    // Where the table derives its partitions, dt=... folders are the writer's way of doing so.
    this.allowsUnused = ignoreExtraColumns || derived;
  }

  Values apply(ListedFile file, FileSource source) {
    if (source.kind() == FileSource.Kind.PARTITION) {
      return new Values(source.values(), List.of(), List.of());
    }
    Map<String, @Nullable String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    TreeSet<String> settled = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    List<String> unused = new ArrayList<>();
    List<Reason> faults = new ArrayList<>();
    for (HiveFolder.Key folder : HiveFolder.keysOf(file)) {
      String key = folder.folder().key();
      String value = folder.folder().value();
      if (folder.place() == Place.ABOVE ? identities.contains(key) : known.contains(key)) {
        boolean repeated = folder.place() != Place.ABOVE && !settled.add(key);
        if (repeated && !Objects.equals(values.get(key), value)) {
          faults.add(twice(key));
        }
        values.put(key, value);
      } else if (folder.place() == Place.BELOW && allowsUnused) {
        unused.add(key);
      } else if (folder.place() == Place.BELOW) {
        faults.add(extra(key));
      }
    }
    return new Values(values, unused, faults);
  }

  private static Reason twice(String key) {
    return Reason.of(
        "column `" + key + "`: two folders in the path give it different values. Move the file.");
  }

  private static Reason extra(String key) {
    return Reason.of(
        "column `"
            + key
            + "`: a key=value folder gives it a value, but the table has no such column. Pass"
            + " extra_columns => 'ignore' to do without it, or partition the table by it.");
  }
}
