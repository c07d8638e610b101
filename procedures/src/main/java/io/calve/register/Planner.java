package io.calve.register;

import io.calve.catalog.Catalogs;
import io.calve.catalog.Reserved;
import io.calve.error.CalveException;
import io.calve.format.FileCheck;
import io.calve.intake.Admission;
import io.calve.intake.Destination;
import io.calve.intake.Intake;
import io.calve.intake.OnIncompatible;
import io.calve.intake.PartitionFilter;
import io.calve.intake.Reading;
import io.calve.intake.Survey;
import io.calve.intake.Tally;
import io.calve.ledger.PathKeys;
import io.calve.storage.Location;
import io.calve.work.Jobs;
import io.calve.work.Settings;
import io.calve.work.Threads;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.spark.sql.SparkSession;

/** Lists and checks the files, and writes their manifests. Changes no table. */
final class Planner {

  /** The target, and its metadata with any added columns. */
  private record Shape(Target target, TableMetadata table) {
    boolean isLike(Shape other) {
      return table.schema().sameSchema(other.table.schema())
          && table.spec().equals(other.table.spec());
    }
  }

  private final Catalogs catalogs;
  private final Request request;
  private final ZoneId zone;

  Planner(Catalogs catalogs, Request request) {
    this.catalogs = catalogs;
    this.request = request;
    this.zone = Settings.zone(catalogs.spark());
  }

  /** The state is that of the table, or of the stand-in for a missing one. */
  Plan plan(TableState state) {
    Target found = state.target();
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
    try (Intake intake =
        Intake.list(Jobs.of(spark), name, reading, filter, ownFolders, state.known())) {
      Function<Shape, Plan> admit = shape -> admit(intake, reading, shape, state);
      return TableLayout.needsSurvey(request, found)
          ? fit(found, intake.survey(), admit)
          : admit.apply(shape(found, new Survey()));
    }
  }

  /** Shapes the table after the files, and checks them again whenever that shape proves wrong. */
  private Plan fit(Target found, Survey survey, Function<Shape, Plan> admit) {
    Shape shape = survey.isSample() ? guess(found, survey) : shape(found, survey);
    Plan plan = admit.apply(shape);
    if (survey.isSample()) {
      Shape exact = shape(found, plan.tally().surveyOfAll());
      plan = exact.isLike(shape) ? plan : admit.apply(exact);
      shape = exact;
    }
    // A file that is skipped must leave no trace in the table's columns.
    boolean skips =
        request.onIncompatible() == OnIncompatible.SKIP && plan.tally().rejections().count() > 0;
    if (skips && plan.tally().addsFiles()) {
      Shape narrower = guess(found, plan.tally().surveyOfTaken());
      if (!narrower.isLike(shape) && !narrower.target().isStandIn()) {
        return admit.apply(narrower);
      }
    }
    return plan;
  }

  private Shape shape(Target found, Survey survey) {
    Target target = found;
    if (!found.exists()) {
      PartitionSpec spec = TableLayout.forNewTable(request, survey);
      target = spec == null ? found : Target.stage(catalogs, request, spec.schema(), spec);
    }
    TableMetadata table = target.metadata();
    boolean grows = request.extraColumns() == ExtraColumns.ADD && !target.isStandIn();
    return new Shape(
        target, grows ? TableLayout.withExtraColumns(table, check(table), survey) : table);
  }

  /** Some of the files may lack a column that the arguments name, which is no fault of the call. */
  private Shape guess(Target found, Survey ofSome) {
    try {
      return shape(found, ofSome);
    } catch (CalveException e) {
      return new Shape(found, found.metadata());
    }
  }

  private Plan admit(Intake intake, Reading reading, Shape shape, TableState state) {
    state.uncommitted().discardManifests();
    Target target = shape.target();
    FileCheck check = check(shape.table());
    Destination destination =
        Destination.of(
            shape.table(),
            target.metadataFolder(),
            target.locations(),
            target.operations().newSnapshotId(),
            request.dryRun() || target.isStandIn());
    boolean ignoreExtra = request.extraColumns() == ExtraColumns.IGNORE && !target.isStandIn();
    Admission admission =
        new Admission(reading, check, ignoreExtra, request.onIncompatible(), destination);
    Tally tally = intake.admit(admission, state.uncommitted());
    return plan(shape, state.branch(), check, destination.snapshotId(), tally);
  }

  private Plan plan(Shape shape, String branch, FileCheck check, long id, Tally tally) {
    Target target = shape.target();
    TableMetadata table = shape.table();

    // A schema that was guessed from nothing but rejected files is not worth keeping.
    boolean creates =
        !target.exists()
            && !target.isStandIn()
            && (tally.addsFiles() || request.schema() != null || tally.rejections().count() == 0);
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
      properties.put(Reserved.GC_DISABLED_BY, Reserved.BY_REGISTER_FILES);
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

  private FileCheck check(TableMetadata table) {
    return FileCheck.against(table).inZone(zone);
  }

  private boolean hasOutsideSource(Target target) {
    PathKeys keys = PathKeys.of(target.io());
    Location table = keys.locate(target.metadata().location());
    return request.sources().stream().anyMatch(each -> !table.contains(keys.locate(each.path())));
  }
}
