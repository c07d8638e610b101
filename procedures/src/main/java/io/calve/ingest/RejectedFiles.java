package io.calve.ingest;

import io.calve.reachability.RunReport;
import io.calve.reachability.TableFile;
import io.calve.text.Sizes;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;

/** The files that cannot go in, and why. Takes bounded memory however many there are. */
public final class RejectedFiles implements Serializable {
  private static final int MAX_FILES = 1000;
  private static final int MAX_NOTED = 100_000;
  private static final int MAX_GROUPS = 200;
  private static final int GROUPS_SHOWN = 20;
  private static final int PATHS_SHOWN = 5;
  private static final int MAX_REASON_CHARS = 2000;

  /** One thing wrong with a file. Reasons with the same {@code group} are reported together. */
  public record Reason(String group, String text, boolean incomplete) {
    public static Reason of(String text) {
      return new Reason(text, text, false);
    }

    static Reason ofIncomplete(String text) {
      return new Reason(text, text, true);
    }
  }

  /**
   * All that is wrong with one file.
   *
   * @param incomplete whether it may only be that the file is not fully written yet
   */
  public record Reasons(String text, boolean incomplete) implements Serializable {}

  /** For the log. The kind of fault quotes no value of the file. */
  private record Noted(String path, long size, String kind) implements Serializable {}

  private static final class Group implements Serializable {
    private final TreeSet<String> paths = new TreeSet<>();
    private String text = "";
    private long files;

    /** The text is the first file's, since it may quote that file's values. */
    void add(String path, String pathText) {
      paths.add(path);
      if (paths.first().equals(path)) {
        text = pathText;
      }
      if (paths.size() > PATHS_SHOWN) {
        paths.pollLast();
      }
    }
  }

  private final TreeMap<String, Reasons> first = new TreeMap<>();
  private final LinkedHashMap<String, Group> groups = new LinkedHashMap<>();
  private final ArrayList<Noted> noted = new ArrayList<>();
  private long count;

  public void add(String path, long size, List<Reason> reasons) {
    count++;
    note(
        new Noted(
            path,
            size,
            reasons.stream().map(Reason::group).distinct().collect(Collectors.joining("; "))));
    String all = reasons.stream().map(Reason::text).collect(Collectors.joining(" "));
    boolean incomplete = reasons.stream().anyMatch(Reason::incomplete);
    keep(path, new Reasons(StringUtils.abbreviate(all, MAX_REASON_CHARS), incomplete));
    Set<String> seen = new HashSet<>();
    for (Reason reason : reasons) {
      if (seen.add(reason.group())) {
        count(reason.group(), 1, List.of(path), reason.text());
      }
    }
  }

  void addAll(RejectedFiles other) {
    count += other.count;
    other.noted.forEach(this::note);
    other.first.forEach(this::keep);
    other.groups.forEach((key, group) -> count(key, group.files, group.paths, group.text));
  }

  /** Takes over the reasons that an earlier look at the same files gave. */
  public void explainAs(RejectedFiles earlier) {
    first.replaceAll((path, reasons) -> earlier.first.getOrDefault(path, reasons));
  }

  /** Tells the log of them. */
  public void report() {
    noted.forEach(
        file ->
            RunReport.rejected(
                new TableFile(TableFile.Kind.DATA, file.path(), file.size()), file.kind()));
  }

  private void note(Noted file) {
    if (noted.size() < MAX_NOTED) {
      noted.add(new Noted(file.path(), file.size(), file.kind().intern()));
    }
  }

  private void keep(String path, Reasons reason) {
    first.put(path, reason);
    if (first.size() > MAX_FILES) {
      first.pollLastEntry();
    }
  }

  private void count(String key, long files, Iterable<String> paths, String text) {
    if (groups.size() < MAX_GROUPS || groups.containsKey(key)) {
      Group group = groups.computeIfAbsent(key, unused -> new Group());
      group.files += files;
      paths.forEach(path -> group.add(path, text));
    }
  }

  public long count() {
    return count;
  }

  /** The reasons of the first thousand files, by path. */
  public SortedMap<String, Reasons> first() {
    return Collections.unmodifiableSortedMap(first);
  }

  /** A paragraph for each reason, the commonest first, with the files that it concerns. */
  public String describe() {
    List<Group> sorted = new ArrayList<>(groups.values());
    sorted.sort(
        Comparator.<Group>comparingLong(group -> -group.files)
            .thenComparing(group -> group.paths.first()));
    StringBuilder text = new StringBuilder();
    for (Group group : sorted.subList(0, Math.min(GROUPS_SHOWN, sorted.size()))) {
      text.append("\n- ").append(Sizes.files(group.files)).append(": ").append(group.text);
      group.paths.forEach(path -> text.append("\n    ").append(path));
      if (group.files > group.paths.size()) {
        text.append("\n    and ").append(group.files - group.paths.size()).append(" more");
      }
    }
    if (sorted.size() > GROUPS_SHOWN) {
      text.append("\n- and further reasons");
    }
    return text.toString();
  }
}
