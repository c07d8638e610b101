package io.calve.register;

import io.calve.catalog.Catalogs;
import io.calve.format.FileCheck;
import io.calve.intake.Admission;
import io.calve.intake.Destination;
import io.calve.intake.Intake;
import io.calve.intake.PartitionFilter;
import io.calve.intake.Reading;
import io.calve.intake.Survey;
import io.calve.intake.Tally;
import io.calve.intake.Uncommitted;
import io.calve.ledger.KnownFiles;
import io.calve.ledger.PathKeys;
import io.calve.storage.Location;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.spark.sql.SparkSession;

/** Lists and checks the files, and writes their manifests. Changes no table. */
final class Planner {
  /** Tells expiry that the table's GC is off by Calve's doing, and not its owner's. */
  private static final String GC_DISABLED_BY = "calve.gc-disabled-by";

  private final Catalogs catalogs;
  private final Request request;
  private final ZoneId zone;

  Planner(Catalogs catalogs, Request request) {
    this.catalogs = catalogs;
    this.request = request;
    this.zone =
        ZoneId.of(catalogs.spark().conf().get("spark.sql.session.timeZone"), ZoneId.SHORT_IDS);
  }

  /** {@code found} is the table, or the stand-in for a missing one. */
  Plan plan(Target found, String branch, KnownFiles known, Uncommitted uncommitted) {
    SparkSession spark = catalogs.spark();
    Reading reading =
        new Reading(request.sources(), found.io(), Threads.of(spark), request.retryCount());
    PartitionFilter filter =
        new PartitionFilter(
            request.partitionFilter(),
            found.exists() ? found.metadata().schema() : request.schema(),
            zone);
    List<String> ownFolders = List.of(found.metadata().location(), found.metadataFolder());
    String name = request.table().toString();
    try (Intake intake = Intake.list(Jobs.of(spark), name, reading, filter, ownFolders, known)) {
      Target target = found.exists() ? found : stage(found, intake);
      TableMetadata table = target.metadata();
      if (request.extraColumns() == ExtraColumns.ADD && !target.isStandIn()) {
        table = TableLayout.withExtraColumns(table, check(table), intake.survey());
      }
      FileCheck check = check(table);
      Destination destination =
          Destination.of(
              table,
              target.metadataFolder(),
              target.locations(),
              target.operations().newSnapshotId(),
              request.dryRun() || target.isStandIn());
      boolean ignoreExtra = request.extraColumns() == ExtraColumns.IGNORE && !target.isStandIn();
      Tally tally =
          intake.admit(
              new Admission(reading, check, ignoreExtra, request.onIncompatible(), destination),
              uncommitted);
      return plan(target, branch, table, check, destination.snapshotId(), tally);
    }
  }

  private Plan plan(
      Target target, String branch, TableMetadata table, FileCheck check, long id, Tally tally) {
    boolean addsFiles = tally.addedFiles() + tally.rewrittenFiles() > 0;
    // A schema that was guessed from nothing but rejected files is not worth keeping.
    boolean creates =
        !target.exists()
            && !target.isStandIn()
            && (addsFiles || request.schema() != null || tally.rejections().count() == 0);
    Map<String, String> properties = new HashMap<>();
    if (tally.addedFiles() > 0) {
      String mapping = NameMappingParser.toJson(check.nameMapping(tally.aliases()));
      if (!mapping.equals(table.properties().get(TableProperties.DEFAULT_NAME_MAPPING))) {
        properties.put(TableProperties.DEFAULT_NAME_MAPPING, mapping);
      }
    }
    boolean outside = hasOutsideSource(target);
    boolean disablesGc =
        creates && outside && !table.properties().containsKey(TableProperties.GC_ENABLED);
    if (disablesGc) {
      properties.put(TableProperties.GC_ENABLED, "false");
      properties.put(GC_DISABLED_BY, "register_files");
    }
    List<String> notes = new ArrayList<>();
    if (!target.exists()) {
      notes.add(Notes.creation(request, table, creates, disablesGc));
    }
    if (outside && tally.addedFiles() > 0 && !disablesGc) {
      Notes.stockExpiry(table).ifPresent(notes::add);
    }
    notes.addAll(tally.notes());
    return new Plan(target, branch, table.schema(), properties, id, tally, creates, notes);
  }

  private Target stage(Target standIn, Intake intake) {
    Survey survey = TableLayout.needsSurvey(request) ? intake.survey() : new Survey();
    PartitionSpec spec = TableLayout.forNewTable(request, survey);
    return spec == null ? standIn : Target.stage(catalogs, request, spec.schema(), spec);
  }

  private FileCheck check(TableMetadata table) {
    return FileCheck.against(table.schema(), table.spec(), table.sortOrder(), table.properties())
        .inZone(zone);
  }

  private boolean hasOutsideSource(Target target) {
    PathKeys keys = PathKeys.of(target.io());
    Location table = keys.locate(target.metadata().location());
    return request.sources().stream().anyMatch(each -> !table.contains(keys.locate(each.path())));
  }
}
