package io.calve.ingest;

import io.calve.editor.ListedManifest;
import io.calve.format.names.NamesInFiles.ColumnInFile;
import io.calve.format.schema.FileSchema;
import io.calve.ingest.RejectedFiles.Reason;
import io.calve.ingest.list.ListedFile;
import io.calve.ledger.Segment;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.DataFile;
import org.apache.spark.TaskContext;

/** What became of some files. Its size follows the number of tasks, not the number of files. */
public final class IngestCounts implements Serializable {
  private final RejectedFiles rejections = new RejectedFiles();
  private final IngestNotes findings = new IngestNotes();
  private final HashSet<ColumnInFile> aliases = new HashSet<>();
  private final ArrayList<ListedManifest> manifests = new ArrayList<>();
  private final ArrayList<Segment> entries = new ArrayList<>();
  private final TreeMap<Integer, ColumnsOfFiles> seenByTask = new TreeMap<>();
  private final TreeMap<Integer, ColumnsOfFiles> takenByTask = new TreeMap<>();
  // Taken here, since the threads that a task starts do not know it.
  private final int task = TaskContext.getPartitionId();
  private final HashSet<Widening> widenings = new HashSet<>();
  private final HashSet<String> replaced = new HashSet<>();
  private long addedFiles;
  private long addedBytes;
  private long records;
  private long rewrittenFiles;

  private long alreadyRegistered;
  private long ignored;
  private boolean unrecorded;
  private boolean hasData;

  void add(DataFile file, Set<ColumnInFile> needed) {
    addedFiles++;
    addedBytes += file.fileSizeInBytes();
    records += file.recordCount();
    aliases.addAll(needed);
  }

  void addRewritten(long rows) {
    rewrittenFiles++;
    records += rows;
  }

  void addKnown(boolean recorded) {
    alreadyRegistered++;
    unrecorded |= !recorded;
  }

  /** Takes back the count of a known file, which has proved to hold other content. */
  void removeKnown() {
    alreadyRegistered--;
  }

  /** For a file of Parquet, ORC or Avro that is known or has no rows. */
  void noteData() {
    hasData = true;
  }

  /** A CSV or JSON file that was ignored, if there was no other data. */
  public Optional<String> onlyText() {
    return findings.firstText().filter(any -> !hasData && !addsFiles() && rejections.count() == 0);
  }

  void addReplaced(String key) {
    replaced.add(key);
  }

  void addWidenings(Collection<Widening> needed) {
    widenings.addAll(needed);
  }

  /** What would let rejected files in. If there is any, nothing more was written after it. */
  public Set<Widening> widenings() {
    return Collections.unmodifiableSet(widenings);
  }

  /** The keys of the files that take the place of an earlier load. */
  public Set<String> replaced() {
    return Collections.unmodifiableSet(replaced);
  }

  void ignore() {
    ignored++;
  }

  public void reject(String path, long size, List<Reason> reasons) {
    rejections.add(path, size, reasons);
  }

  void addOutput(List<ListedManifest> written, Segment writtenEntries) {
    manifests.addAll(written);
    entries.add(writtenEntries);
  }

  void noteColumns(ListedFile file, FileSchema schema, boolean taken) {
    seenByTask.computeIfAbsent(task, unused -> new ColumnsOfFiles()).add(file, schema);
    if (taken) {
      takenByTask.computeIfAbsent(task, unused -> new ColumnsOfFiles()).add(file, schema);
    }
  }

  /** Of every file that was opened. */
  public ColumnsOfFiles columnsOfAll() {
    return inOrder(seenByTask);
  }

  /** Of those that were not rejected. */
  public ColumnsOfFiles columnsOfTaken() {
    return inOrder(takenByTask);
  }

  private static ColumnsOfFiles inOrder(TreeMap<Integer, ColumnsOfFiles> byTask) {
    ColumnsOfFiles all = new ColumnsOfFiles();
    byTask.values().forEach(all::addAll);
    return all;
  }

  IngestCounts addAll(IngestCounts other) {
    seenByTask.putAll(other.seenByTask);
    takenByTask.putAll(other.takenByTask);
    rejections.addAll(other.rejections);
    findings.addAll(other.findings);
    aliases.addAll(other.aliases);
    widenings.addAll(other.widenings);
    replaced.addAll(other.replaced);
    manifests.addAll(other.manifests);
    entries.addAll(other.entries);
    addedFiles += other.addedFiles;
    addedBytes += other.addedBytes;
    records += other.records;
    rewrittenFiles += other.rewrittenFiles;

    alreadyRegistered += other.alreadyRegistered;
    ignored += other.ignored;
    unrecorded |= other.unrecorded;
    hasData |= other.hasData;
    return this;
  }

  IngestNotes findings() {
    return findings;
  }

  public List<String> notes() {
    return findings.notes();
  }

  public RejectedFiles rejections() {
    return rejections;
  }

  /** The names that the table's name mapping needs for the added files. */
  public Set<ColumnInFile> aliases() {
    return Collections.unmodifiableSet(aliases);
  }

  /** In the order of their files' paths, whichever task finished first. */
  public List<ListedManifest> manifests() {
    return manifests.stream().sorted(Comparator.comparing(ListedManifest::path)).toList();
  }

  /** For the ledger: the source files, and what they were copied or rewritten to. */
  public List<Segment> entries() {
    return Collections.unmodifiableList(entries);
  }

  /** The files that go in as they are. */
  public long addedFiles() {
    return addedFiles;
  }

  /** Whether any file goes in, as it is or rewritten. */
  public boolean addsFiles() {
    return addedFiles + rewrittenFiles > 0;
  }

  public long addedBytes() {
    return addedBytes;
  }

  /** Of the added and the rewritten files. */
  public long records() {
    return records;
  }

  public long rewrittenFiles() {
    return rewrittenFiles;
  }

  public long alreadyRegistered() {
    return alreadyRegistered;
  }

  /** Whether a file was found in the table that its ledger does not have yet. */
  public boolean foundUnrecorded() {
    return unrecorded;
  }

  /** Whether no file at all was met. */
  public boolean isEmpty() {
    return addedFiles + rewrittenFiles + alreadyRegistered + ignored + rejections.count() == 0;
  }

  public long ignored() {
    return ignored;
  }
}
