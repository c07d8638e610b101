package io.calve.expire;

import io.calve.cleanup.SnapshotRemoval;
import io.calve.reachability.NeededBy;
import io.calve.retention.Reason;
import io.calve.retention.Retention.Decision;
import io.calve.storage.Snapshots;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;

/** The tags, branches, pins and streams that keep snapshots beyond the window, and their cost. */
final class RetainingRefs implements SnapshotRemoval.Holders {
  private static final int MOST_NOTES = 20;
  private static final int MOST_NAMES = 5;

  private final Map<String, Holder> byName = new LinkedHashMap<>();
  private final List<Holder> byNumber = new ArrayList<>();
  private final Map<Long, Integer> numbers = new HashMap<>();
  private long sharedBytes;

  private static final class Holder {
    private final String name;
    private final int number;
    private long snapshots;
    private long largestSnapshotBytes;
    private long ownBytes;

    Holder(String name, int number) {
      this.name = name;
      this.number = number;
    }
  }

  RetainingRefs(TableMetadata table, Decision decision) {
    decision
        .kept()
        .forEach((id, reasons) -> name(reasons).ifPresent(name -> add(name, table.snapshot(id))));
  }

  @Override
  public int holderOf(long snapshotId) {
    return numbers.getOrDefault(snapshotId, NeededBy.LIVE);
  }

  @Override
  public void keeps(int number, long bytes) {
    if (number == NeededBy.SEVERAL) {
      sharedBytes += bytes;
    } else if (number >= 0) {
      byNumber.get(number).ownBytes += bytes;
    }
  }

  /** What each holder alone keeps, once every file has been counted. */
  List<String> exactNotes() {
    List<String> notes = new ArrayList<>();
    for (Holder holder : largest(Comparator.comparingLong(h -> h.ownBytes))) {
      notes.add(
          "Not freed: %s in %s, kept only by %s."
              .formatted(
                  bytes(holder.ownBytes), Sizes.count(holder.snapshots, "snapshot"), holder.name));
    }
    if (sharedBytes > 0) {
      notes.add("Not freed: a further " + bytes(sharedBytes) + " that several of these share.");
    }
    return withRest(notes);
  }

  /** What the snapshots' summaries tell, for a run that has no cause to open their manifests. */
  List<String> summaryNotes() {
    List<String> notes = new ArrayList<>();
    for (Holder holder : largest(Comparator.comparingLong(h -> h.largestSnapshotBytes))) {
      notes.add(
          ("Not freed: %s, kept by %s, with %s of files that other snapshots may share."
                  + " explain_retention tells what each snapshot alone keeps.")
              .formatted(
                  Sizes.count(holder.snapshots, "snapshot"),
                  holder.name,
                  bytes(holder.largestSnapshotBytes)));
    }
    return withRest(notes);
  }

  /** An exact count, and a rounded one where that helps. */
  static String bytes(long count) {
    return Sizes.count(count, "byte") + (count < 1024 ? "" : " (" + Sizes.bytes(count) + ")");
  }

  private List<Holder> largest(Comparator<Holder> bySize) {
    return byNumber.stream().sorted(bySize.reversed()).limit(MOST_NOTES).toList();
  }

  private List<String> withRest(List<String> notes) {
    if (byNumber.size() > MOST_NOTES) {
      notes.add((byNumber.size() - MOST_NOTES) + " more keep less; explain_retention names them.");
    }
    return notes;
  }

  private void add(String name, Snapshot snapshot) {
    Holder holder = byName.get(name);
    if (holder == null) {
      holder = new Holder(name, byNumber.size());
      byName.put(name, holder);
      byNumber.add(holder);
    }
    holder.snapshots++;
    holder.largestSnapshotBytes =
        Math.max(
            holder.largestSnapshotBytes,
            Snapshots.number(snapshot, SnapshotSummary.TOTAL_FILE_SIZE_PROP));
    numbers.put(snapshot.snapshotId(), holder.number);
  }

  /** Empty if the main branch's window keeps the snapshot anyway. */
  private static Optional<String> name(List<Reason> reasons) {
    if (reasons.stream().anyMatch(reason -> reason.holder() == null)) {
      return Optional.empty();
    }
    List<String> names = reasons.stream().map(Reason::holder).distinct().toList();
    String shown = String.join(" and ", names.subList(0, Math.min(names.size(), MOST_NAMES)));
    return Optional.of(names.size() > MOST_NAMES ? shown + " and others" : shown);
  }
}
