package io.calve.register;

import io.calve.catalog.TableFormat;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.format.FileCheck;
import io.calve.format.text.TextFormat;
import io.calve.ingest.ColumnsOfFiles;
import io.calve.ingest.FileAdmitter;
import io.calve.ingest.FileAdmitter.IngestOptions;
import io.calve.ingest.IncomingFiles;
import io.calve.ingest.IngestCounts;
import io.calve.ingest.ReadSettings;
import io.calve.ingest.SourceReader;
import io.calve.ingest.TaskOutput.ManifestDestination;
import io.calve.ingest.Widening;
import io.calve.ingest.list.FileSource;
import io.calve.ingest.list.PartitionFilter;
import io.calve.ledger.PathKeys;
import io.calve.ownership.Borrowing;
import io.calve.records.RecordKind;
import io.calve.register.RegisterCall.RegisterArguments;
import io.calve.storage.Location;
import io.calve.work.Jobs;
import io.calve.work.Settings;
import io.calve.work.Threads;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * The read-only part of a call: lists the files, compares known ones that may have changed,
 * inspects their columns if the table's depend on them, and decides what becomes of each. It writes
 * manifests, and changes no table.
 */
final class RegisterPlanner {
  /** With so many paths that come back, a call copies all its files and keeps no list. */
  private static final int MOST_RETURNING = 50_000;

  /** The table, and its metadata with the columns that it is to get. */
  private record Planned(TargetTable target, TableMetadata table) {
    boolean isLike(Planned other) {
      return table.schema().sameSchema(other.table.schema())
          && table.spec().equals(other.table.spec());
    }
  }

  /** What became of the files, in that table. */
  private record Decided(Planned in, FileCheck check, long snapshotId, IngestCounts counts) {}

  private final RegisterArguments arguments;
  private final TargetTable found;
  private final ZoneId zone;
  private final SourceReader reader;
  private final ReadSettings reading;
  private final Set<Widening> widenings = new HashSet<>();
  private Set<String> replacing = Set.of();
  private Set<String> skipped = Set.of();
  private final Set<String> returning = new HashSet<>();

  /** {@code found} is the table, or the stand-in for a missing one. */
  RegisterPlanner(RegisterArguments arguments, TargetTable found) {
    this.arguments = arguments;
    this.found = found;
    this.zone = Settings.zone(found.spark());
    this.reader =
        arguments.copyFiles()
            ? SourceReader.forCopying(
                found.catalogs(), found.name(), found.io(), found.metadata(), arguments.sources())
            : SourceReader.OWN;
    this.reading = readingFor(found);
  }

  private ReadSettings readingFor(TargetTable target) {
    return new ReadSettings(
        arguments.sources().stream().map(this::withInference).toList(),
        reader.beside(target.io(), target.metadata()),
        Threads.of(found.spark()),
        arguments.retries(found.metadata().properties()));
  }

  /** A text file is read twice only if the table is to get columns from it. */
  private FileSource withInference(FileSource source) {
    TextFormat text = source.text();
    boolean hasColumns = found.exists() || arguments.shape().declared() != null;
    return text == null
        ? source
        : source.readAs(
            text.inferring(!hasColumns || (arguments.shape().grows() && text.hasNames())));
  }

  RegisterPlan plan() {
    requireWritable();
    try (IncomingFiles files = list()) {
      Corrections corrections = new Corrections(arguments, found, files, reading);
      replacing = Set.copyOf(corrections.earlier().keySet());
      returning.addAll(corrections.leavingPaths());
      Decided decided = inspectAndDecide(files.toBeCopied(copiesAll() || !returning.isEmpty()));
      return plan(withCopiesOfReturning(files, decided), corrections);
    }
  }

  private Decided withCopiesOfReturning(IncomingFiles files, Decided decided) {
    if (!returning.addAll(
        RegisterPlan.returning(found, arguments, decided.counts(), MOST_RETURNING))) {
      return decided;
    }
    decided.in().target().uncommitted().discardAllButScratch();
    return decide(files.toBeCopied(true), decided.in());
  }

  private boolean copiesAll() {
    return arguments.copyFiles() || returning.size() >= MOST_RETURNING;
  }

  private Decided inspectAndDecide(IncomingFiles files) {
    if (!arguments.shape().dependsOnFiles(found.exists())) {
      return withoutColumnsOfSkipped(files, decide(files, shape(new ColumnsOfFiles())));
    }
    ColumnsOfFiles columns = files.inspect();
    Decided decided = decide(files, columns.isSample() ? guess(columns) : shape(columns));
    if (columns.isSample()) {
      decided = reshape(files, decided, shape(decided.counts().columnsOfAll()));
    }
    return withoutColumnsOfSkipped(files, decided);
  }

  private IncomingFiles list() {
    Schema schema = found.exists() ? found.metadata().schema() : arguments.shape().declared();
    try {
      return IncomingFiles.list(
          Jobs.of(found.spark()),
          found.name().toString(),
          reading,
          new PartitionFilter(arguments.partitionFilter(), schema, zone),
          List.of(found.metadata().location(), found.metadataFolder()),
          arguments.knownTo(found));
    } catch (CalveException e) {
      if (ErrorCode.INVALID_SOURCE.isCodeOf(e) && !copiesAll()) {
        borrowedBy(found, found.metadata()); // It names the table, if that is a relative.
      }
      throw e;
    }
  }

  private Decided decide(IncomingFiles files, Planned planned) {
    TargetTable target = planned.target();
    FileCheck check = FileCheck.against(planned.table(), target.io()).inZone(zone);
    ManifestDestination destination =
        ManifestDestination.of(
            planned.table(),
            target.metadataFolder(),
            target.locations(),
            target.operations().newSnapshotId(),
            arguments.dryRun() || target.isStandIn());
    boolean ignoreExtra =
        arguments.extraColumns() == RegisterProcedures.ExtraColumns.IGNORE && !target.isStandIn();
    boolean rewrites = arguments.onIncompatible().rewrites();
    IngestOptions options =
        new IngestOptions(
            ignoreExtra,
            rewrites,
            arguments.skips(),
            copiesAll(),
            arguments.shape().widens(),
            replacing,
            Set.copyOf(returning),
            skipped);
    IngestCounts counts =
        files.decide(
            new FileAdmitter(readingFor(target), check, options, destination),
            target.uncommitted());
    Decided decided = new Decided(planned, check, destination.snapshotId(), counts);
    if (counts.widenings().isEmpty()) {
      return decided;
    }
    // Only a file's rows show whether a required column must give way.
    widenings.addAll(counts.widenings());
    Planned wider = widen(target, planned.table());
    if (wider.isLike(planned)) {
      throw new IllegalStateException("Files ask for columns that the table has: " + widenings);
    }
    return reshape(files, decided, wider);
  }

  private Planned widen(TargetTable target, TableMetadata table) {
    return new Planned(target, ColumnWidening.apply(table, target.io(), widenings));
  }

  /** A decision stands unless the table that it assumed proves to be the wrong one. */
  private Decided reshape(IncomingFiles files, Decided decided, Planned better) {
    if (better.isLike(decided.in())) {
      return decided;
    }
    decided.in().target().uncommitted().discardAllButScratch();
    return decide(files, better);
  }

  /** A file that is skipped must leave no trace in the table's columns. */
  private Decided withoutColumnsOfSkipped(IncomingFiles files, Decided decided) {
    IngestCounts counts = decided.counts();
    if (!arguments.skips() || counts.rejections().count() == 0 || !counts.addsFiles()) {
      return decided;
    }
    skipped = Set.copyOf(counts.rejections().first().keySet());
    widenings.clear();
    Planned narrower =
        guess(
            arguments.shape().dependsOnFiles(found.exists())
                ? counts.columnsOfTaken()
                : new ColumnsOfFiles());
    Decided last = narrower.target().isStandIn() ? decided : reshape(files, decided, narrower);
    if (arguments.sources().stream().anyMatch(source -> source.text() != null)) {
      // Text is refused at its first fault, and that is now a column which it was to bring.
      last.counts().rejections().explainAs(counts.rejections());
    }
    return last;
  }

  private Planned shape(ColumnsOfFiles columns) {
    PartitionSpec spec = found.exists() ? null : arguments.shape().forNewTable(columns);
    TargetTable target = spec == null ? found : found.stage(arguments, spec);
    TableMetadata table = target.metadata();
    boolean grows = arguments.shape().grows() && !target.isStandIn();
    return widen(
        target,
        grows ? TableShape.withExtraColumns(table, FileCheck.against(table), columns) : table);
  }

  /** Some of the files may lack a column that the arguments name, which is no fault of the call. */
  private Planned guess(ColumnsOfFiles ofSome) {
    try {
      return shape(ofSome);
    } catch (CalveException e) {
      return new Planned(found, found.metadata());
    }
  }

  private RegisterPlan plan(Decided decided, Corrections corrections) {
    TargetTable target = decided.in().target();
    TableMetadata table = decided.in().table();
    IngestCounts counts = decided.counts();
    // A schema that was guessed from nothing but rejected files is not worth keeping.
    boolean creates =
        !target.exists()
            && !target.isStandIn()
            && (counts.addsFiles()
                || arguments.shape().declared() != null
                || counts.rejections().count() == 0);
    Map<String, String> properties = new HashMap<>();
    if (counts.addedFiles() > 0) {
      properties.putAll(decided.check().nameProperties(counts.aliases()));
      properties.entrySet().removeAll(table.properties().entrySet());
    }
    boolean outside = !copiesAll() && hasOutsideSource(target);
    List<Location> borrowed = outside ? borrowedBy(target, table) : List.of();
    boolean disablesGc =
        (creates || (target.exists() && counts.addedFiles() > 0)) && outside && !hasChosenGc(table);
    if (disablesGc) {
      properties.put(TableProperties.GC_ENABLED, "false");
      properties.put(RecordKind.GC_DISABLED_BY.key(), RecordKind.BY_REGISTER_FILES);
    }

    List<String> notes = new ArrayList<>();
    if (!target.exists()) {
      notes.add(RegisterNotes.creation(arguments, table, creates, disablesGc));
    }
    if (target.exists() && disablesGc) {
      notes.add(RegisterNotes.GC_OFF);
    } else if (outside && counts.addedFiles() > 0 && !disablesGc) {
      RegisterNotes.stockExpiry(table).ifPresent(notes::add);
    }
    if (!returning.isEmpty() && !arguments.copyFiles() && counts.addedFiles() > 0) {
      notes.add(RegisterNotes.RETURNING);
    }
    notes.addAll(decided.check().notes());
    if (target.exists() && counts.addsFiles()) {
      keepWidenedFilesReadable(table, properties, notes);
    }
    notes.addAll(counts.notes());
    notes.addAll(corrections.notes(counts));
    return new RegisterPlan(
        target,
        table.schema(),
        properties,
        borrowed,
        decided.snapshotId(),
        counts,
        corrections,
        creates,
        notes);
  }

  private void keepWidenedFilesReadable(
      TableMetadata wider, Map<String, String> properties, List<String> notes) {
    String vectorized = TableProperties.PARQUET_VECTORIZATION_ENABLED;
    ColumnWidening.checkFiles(
            found.name(), found.metadata(), wider.schema(), found.spark(), reading)
        .filter(why -> wider.propertyAsBoolean(vectorized, true))
        .ifPresent(
            why -> {
              properties.put(vectorized, "false");
              notes.add(
                  "The table gets "
                      + vectorized
                      + "=false, which turns Iceberg's faster reader off, because "
                      + why
                      + ". Unset it after rewrite_data_files has rewritten such files.");
            });
  }

  private List<Location> borrowedBy(TargetTable target, TableMetadata table) {
    List<String> sources = arguments.sources().stream().map(FileSource::path).toList();
    return Borrowing.check(target.catalogs(), target.name(), table, sources);
  }

  private boolean hasOutsideSource(TargetTable target) {
    PathKeys keys = PathKeys.of(target.io());
    Location table = keys.locate(target.metadata().location());
    return arguments.sources().stream().anyMatch(each -> !table.contains(keys.locate(each.path())));
  }

  private void requireWritable() {
    if (found.branchIsTag()) {
      throw ErrorCode.CANNOT_REGISTER.exception(
          "Cannot register files into %s: `%s` is the name of a tag, not of a branch. Pass another"
              + " branch.",
          found.name(), found.branch());
    }
    TableFormat.requirePlain(
        found.name(),
        found.metadata(),
        "register files into " + found.name(),
        ErrorCode.CANNOT_REGISTER);
    if (found.exists()) {
      arguments.shape().requireAgreement(found.name(), found.metadata());
    }
  }

  /** A detach turns it on without being asked. */
  private static boolean hasChosenGc(TableMetadata table) {
    boolean isFromDetach =
        table.property(TableProperties.GC_ENABLED, "").equals("true")
            && !RecordKind.DETACHED.keysIn(table).isEmpty()
            && RecordKind.GC_DISABLED_BY.keysIn(table).isEmpty();
    return table.properties().containsKey(TableProperties.GC_ENABLED) && !isFromDetach;
  }
}
