package io.calve.ingest;

import io.calve.editor.ListedManifest;
import io.calve.error.ErrorCode;
import io.calve.format.FileCheck;
import io.calve.ingest.TaskOutput.ManifestDestination;
import io.calve.ingest.list.FileSource;
import io.calve.ingest.list.PartitionFilter;
import io.calve.ledger.KnownFiles;
import io.calve.ledger.LedgerOfCopy;
import io.calve.storage.Location;
import io.calve.text.Sizes;
import io.calve.transaction.NewFilePaths;
import io.calve.work.Jobs;
import io.calve.work.Settings;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Writes the manifests for the folders of a Hive or Spark table. */
public final class FolderImport {
  private static final int RETRIES = 3;

  /**
   * The files directly in a folder. One that does not exist is empty.
   *
   * @param partitionValues by column, as the metastore's unescaped text
   * @param format that its files must have; null for any
   */
  public record Folder(
      String location,
      Map<String, @Nullable String> partitionValues,
      @Nullable FileFormat format) {}

  /**
   * What was written.
   *
   * @param manifests their entries carry the given snapshot id
   * @param properties the table's name mapping, the record of its files' names, and any ledger
   * @param bytes of the shared files
   */
  public record Result(
      List<ListedManifest> manifests,
      Map<String, String> properties,
      long bytes,
      List<String> notes) {}

  /**
   * How the files get into the table.
   *
   * @param io reads them, and writes the table's
   * @param copies whether they are copied, or stay in place
   * @param held the copies that an earlier import made, which serve again where they are the same
   */
  public record Way(FileIO io, boolean copies, Collection<String> held) {}

  private FolderImport() {}

  /**
   * Checks every file against the target. One that Iceberg would misread in place is rewritten into
   * the target's data folder. If that too would change a value, it refuses.
   *
   * <p>As in Hive, columns that the table lacks are ignored, and an ORC file's {@code _colN} is the
   * Nth column that is not a partition column.
   *
   * @param subject names the source table, in errors and job descriptions
   * @param executor reads the files in place of Calve's threads and jobs, and is left running
   */
  public static Result run(
      SparkSession spark,
      String subject,
      NewFilePaths paths,
      TableMetadata target,
      long snapshotId,
      List<Folder> folders,
      Way way,
      @Nullable ExecutorService executor) {
    ReadSettings reading =
        new ReadSettings(
            sources(subject, folders), way.io(), Threads.of(spark).on(executor), RETRIES);
    FileCheck check =
        FileCheck.against(target).inZone(Settings.zone(spark)).asSparkTable(dataColumns(target));
    ManifestDestination destination =
        ManifestDestination.of(
                target,
                paths.manifestFolder(),
                LocationProviders.locationsFor(target.location(), target.properties()),
                snapshotId,
                false)
            .holding(way.held());
    Jobs jobs = Jobs.of(spark);

    try (IncomingFiles files =
        executor == null
            ? IncomingFiles.list(
                jobs, subject, reading, PartitionFilter.NONE, List.of(), KnownFiles.NONE)
            : IncomingFiles.listOnThreads(jobs, subject, reading)) {
      IngestCounts counts =
          files
              .toBeCopied(way.copies())
              .decide(
                  new FileAdmitter(
                      reading,
                      check,
                      new FileAdmitter.IngestOptions(
                          true, true, false, way.copies(), false, Set.of(), Set.of(), Set.of()),
                      destination),
                  paths.written());
      requireNoRejections(subject, counts.rejections());
      Map<String, String> properties = new HashMap<>(check.nameProperties(counts.aliases()));
      if (counts.rewrittenFiles() > 0 || (way.copies() && counts.addsFiles())) {
        properties.putAll(LedgerOfCopy.ofImport(counts.entries(), way.io(), target));
      }
      return result(counts, properties);
    }
  }

  private static Result result(IngestCounts counts, Map<String, String> properties) {
    List<String> notes = new ArrayList<>(counts.notes());
    if (counts.rewrittenFiles() > 0) {
      notes.add(
          "Iceberg would misread "
              + Sizes.files(counts.rewrittenFiles())
              + " of the source in place, so those rows were copied into files of the copy.");
    }
    return new Result(counts.manifests(), properties, counts.addedBytes(), notes);
  }

  private static List<FileSource> sources(String subject, List<Folder> folders) {
    Set<Location> seen = new HashSet<>();
    for (Folder folder : folders) {
      if (!seen.add(Location.of(folder.location()))) {
        throw ErrorCode.INVALID_SOURCE.exception(
            "Cannot share the files of %s: two of its partitions are in the folder %s, and an"
                + " Iceberg table holds a file only once. Give each its own folder.",
            subject, folder.location());
      }
    }
    return folders.stream()
        .map(
            folder ->
                FileSource.partition(folder.location(), folder.format(), folder.partitionValues()))
        .toList();
  }

  private static List<String> dataColumns(TableMetadata table) {
    Set<Integer> partitionColumns = table.spec().identitySourceIds();
    return table.schema().columns().stream()
        .filter(column -> !partitionColumns.contains(column.fieldId()))
        .map(NestedField::name)
        .toList();
  }

  private static void requireNoRejections(String subject, RejectedFiles rejections) {
    if (rejections.count() > 0) {
      throw ErrorCode.INCOMPATIBLE_FILES.exception(
          "Cannot share the files of %s: Iceberg would not read %s back exactly. Mend or remove"
              + " them, or correct the table's schema.%s",
          subject, Sizes.files(rejections.count()), rejections.describe());
    }
  }
}
