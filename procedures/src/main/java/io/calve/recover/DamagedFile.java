package io.calve.recover;

import io.calve.recover.FileProbe.ExpectedFile;
import io.calve.recover.VerifyTable.FileKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/**
 * One path that is not as the table records it.
 *
 * @param path for a record that is no file, the name of its table property or tag
 * @param records null if the table does not say
 * @param current whether the table's current snapshot needs it
 * @param entries for a data or delete file, the manifest entries that it fails, the newest first.
 *     There are several for a file of deletion vectors, and for a path that was registered again.
 * @param servesAnother whether it does match another entry, and so must not be replaced
 */
record DamagedFile(
    String path,
    FileKind kind,
    DamagedFile.FileState state,
    @Nullable Long records,
    boolean current,
    List<ContentFile<?>> entries,
    boolean servesAnother) {

  static DamagedFile metadata(
      String path, FileKind kind, FileState state, @Nullable Long records, boolean current) {
    return new DamagedFile(path, kind, state, records, current, List.of(), false);
  }

  /** A data or delete file, as one entry sees it. */
  static DamagedFile of(ContentFile<?> entry, FileState state, boolean current) {
    FileKind kind = entry.content() == FileContent.DATA ? FileKind.DATA : FileKind.DELETES;
    Long records = entry.recordCount() < 0 ? null : entry.recordCount();
    return new DamagedFile(entry.location(), kind, state, records, current, List.of(entry), false);
  }

  /** Both views of one path. The vectors in one file add up, and else the newer entry speaks. */
  DamagedFile merge(DamagedFile other) {
    ContentFile<?> added = other.entries.get(0);
    String key = ExpectedFile.keyOf(added);
    if (entries.stream()
        .anyMatch(each -> isAt(each, added) && ExpectedFile.keyOf(each).equals(key))) {
      return this;
    }
    boolean newer = other.current == current && sequence(added) > sequence(entries.get(0));
    DamagedFile lead = newer ? other : this;
    List<ContentFile<?>> all = new ArrayList<>(entries);
    all.add(newer ? 0 : all.size(), added);
    Long sum = lead.records;
    if (added.format() == FileFormat.PUFFIN && other.current == current) {
      sum = Objects.requireNonNullElse(records, 0L) + added.recordCount();
    }
    return new DamagedFile(path, kind, lead.state, sum, current, all, false);
  }

  DamagedFile servingAnother() {
    return new DamagedFile(path, kind, state, records, current, entries, true);
  }

  private static boolean isAt(ContentFile<?> one, ContentFile<?> other) {
    return Objects.equals(ExpectedFile.offsetOf(one), ExpectedFile.offsetOf(other));
  }

  private static long sequence(ContentFile<?> file) {
    return Objects.requireNonNullElse(file.dataSequenceNumber(), 0L);
  }

  /** How a file in storage compares with what the table records of it. */
  enum FileState {
    SOUND,
    /** It has its size, but is encrypted or uses something that cannot be decoded here. */
    UNDECODED,
    MISSING,
    WRONG_SIZE,
    UNREADABLE,
    /** It decodes, but its rows contradict the manifest's counts or bounds. */
    WRONG_METRICS;

    boolean isDamage() {
      return this != SOUND && this != UNDECODED;
    }
  }
}
