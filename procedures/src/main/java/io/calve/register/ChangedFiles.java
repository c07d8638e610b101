package io.calve.register;

import io.calve.format.FileCheck;
import io.calve.format.FileInspector;
import io.calve.format.FileInspector.SourceFile;
import io.calve.ingest.FilteredFiles.KnownFile;
import io.calve.ingest.ReadSettings;
import io.calve.ledger.Registration;
import io.calve.register.TargetTable.LoadedTable;
import io.calve.storage.Absence;
import io.calve.text.Sizes;
import io.calve.work.Jobs;
import io.calve.work.Workload;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.spark.sql.SparkSession;

/**
 * Known files that were opened, because the listing left a doubt.
 *
 * @param changed those that hold other content now
 * @param touched the entries of the rest, with the time of change that spares the next call the
 *     look
 */
record ChangedFiles(List<KnownFile> changed, List<Registration> touched) {
  private static final long MOST_OPENED = 1_000;
  private static final long BYTES_PER_FOOTER = 4L << 20;
  private static final int METRICS_IN_MEMORY = 5_000;
  private static final long VANISHED = 0;

  static ChangedFiles among(
      List<KnownFile> doubtful,
      LoadedTable table,
      String branch,
      SparkSession spark,
      ReadSettings reading) {
    ChangedFiles result = new ChangedFiles(new ArrayList<>(), new ArrayList<>());
    List<KnownFile> fingerprinted = new ArrayList<>();
    List<KnownFile> older = new ArrayList<>();
    for (KnownFile file : doubtful) {
      boolean hasFingerprint = file.entry().content().fingerprint() != 0;
      (file.hasOtherLength() ? result.changed : hasFingerprint ? fingerprinted : older).add(file);
    }
    Iterator<Long> now = fingerprints(fingerprinted, spark, reading).iterator();
    for (KnownFile file : fingerprinted) {
      long fingerprint = now.next();
      result.add(file, fingerprint, fingerprint != file.entry().content().fingerprint());
    }
    for (List<KnownFile> some : Jobs.slices(older, METRICS_IN_MEMORY)) {
      result.compareWithManifests(some, table, branch, reading);
    }
    return result;
  }

  private void add(KnownFile file, long fingerprint, boolean differs) {
    Registration.Content before = file.entry().content();
    long modified = file.listed().modifiedMillis();
    Registration.Content now =
        new Registration.Content(modified == 0 ? before.modifiedMillis() : modified, fingerprint);
    if (fingerprint != VANISHED && differs) {
      changed.add(file);
    } else if (fingerprint != VANISHED && (!now.equals(before) || file.entry().forgotten())) {
      touched.add(file.entry().with(now).forgotten(false));
    }
  }

  /** For files that version 1 of the ledger recorded, or that another writer added. */
  private void compareWithManifests(
      List<KnownFile> files, LoadedTable table, String branch, ReadSettings reading) {
    RowHolders holders = new RowHolders(table, files.stream().map(KnownFile::entry).toList());
    Map<String, List<FileScanTask>> held = holders.filesOf(table.head(branch), true);
    FileCheck check = FileCheck.against(table.metadata()).ignoringExtraColumns();
    FileInspector inspector = new FileInspector(reading.io());
    record Look(long fingerprint, boolean differs) {}
    Function<KnownFile, Look> look =
        file -> {
          SourceFile now = inspector.inspect(file.listed().path(), file.listed().length());
          List<DataFile> recorded =
              held.getOrDefault(file.entry().key(), List.of()).stream()
                  .map(FileScanTask::file)
                  .toList();
          // Once its rows have left those files, there is nothing to compare with.
          boolean comparable =
              !recorded.isEmpty() && recorded.size() == holders.parts(file.entry());
          long fingerprint =
              file.entry().placement().isTakenIn()
                  ? file.fingerprint(reading.io(), inspector)
                  : now.bytes().endFingerprint();
          return new Look(fingerprint, comparable && RecordedMetrics.differ(check, now, recorded));
        };
    Iterator<Look> looks =
        reading
            .threads()
            .map(
                files,
                file ->
                    read(reading, file, () -> look.apply(file)).orElse(new Look(VANISHED, false)))
            .iterator();
    for (KnownFile file : files) {
      Look found = looks.next();
      add(file, found.fingerprint(), found.differs());
    }
  }

  private static List<Long> fingerprints(
      List<KnownFile> files, SparkSession spark, ReadSettings reading) {
    Workload.Worker<KnownFile, Long> worker = some -> fingerprints(some, reading);
    String description = "compare " + Sizes.files(files.size()) + " with the ledger";
    return new Workload<>(description, files, ChangedFiles::weight, MOST_OPENED)
        .run(spark, worker, () -> worker);
  }

  private static List<Long> fingerprints(List<KnownFile> files, ReadSettings reading) {
    FileInspector inspector = new FileInspector(reading.io());
    return reading
        .threads()
        .map(
            files,
            file ->
                read(reading, file, () -> file.fingerprint(reading.io(), inspector))
                    .orElse(VANISHED));
  }

  /** Empty if the file has vanished since it was listed. */
  private static <T> Optional<T> read(ReadSettings reading, KnownFile file, Supplier<T> request) {
    return Absence.ifPresent(() -> reading.retrying("read", file.listed().path(), request));
  }

  private static long weight(KnownFile file) {
    return 1
        + (file.entry().placement().isTakenIn() ? file.listed().length() / BYTES_PER_FOOTER : 0);
  }
}
