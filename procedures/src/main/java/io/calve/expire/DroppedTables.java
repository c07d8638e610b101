package io.calve.expire;

import io.calve.call.TableChoice;
import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.JobStorage;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.Failures;
import io.calve.expire.ExplainTables.Result;
import io.calve.records.Pin;
import io.calve.retention.Hold;
import io.calve.retention.RetentionPolicy;
import io.calve.storage.Absence;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.storage.MetadataFiles;
import io.calve.storage.TableStorage;
import io.calve.text.Sizes;
import io.calve.transaction.StagedTable;
import io.calve.transaction.Staging;
import io.calve.work.Progress;
import io.calve.work.Threads;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;

/**
 * Finds the metadata that dropped tables have left in the folders of some namespaces, also where a
 * new table has taken the folder.
 */
final class DroppedTables {
  private final Catalogs catalogs;
  private final TableChoice choice;
  private final Map<Location, Long> versions = new ConcurrentHashMap<>();
  private final Set<String> uuids = ConcurrentHashMap.newKeySet();
  private final Set<String> catalogsSeen = new HashSet<>();

  DroppedTables(Catalogs catalogs, TableChoice choice) {
    this.catalogs = catalogs;
    this.choice = choice;
  }

  /** Notes a table that is known to exist, and gives it back. */
  TableHandle notOf(TableHandle table) {
    uuids.add(table.uuid());
    versions.put(
        Location.of(table.metadata().location()),
        OldMetadata.versionOf(table.metadata().metadataFileLocation()));
    return table;
  }

  List<Result> find(Consumer<List<String>> notes) {
    List<Result> found = new ArrayList<>();
    List<NamespaceName> closed = new ArrayList<>();
    String cause = "";
    for (NamespaceName namespace : choice.namespaces()) {
      try {
        if (catalogs.isIceberg(namespace.catalog())) {
          Progress.phase("look for dropped tables in " + namespace);
          findIn(namespace, found);
        }
      } catch (RuntimeException e) {
        Failures.rethrowIfCancelled(e);
        cause = Failures.describe(e);
        closed.add(namespace);
      }
    }
    if (!closed.isEmpty()) {
      notes.accept(
          List.of(
              "Dropped tables could not be looked for in %s: %s"
                  .formatted(Sizes.some(closed), cause)));
    }
    Set<String> seen = new HashSet<>();
    return found.stream().filter(each -> seen.add(each.metadataFile())).toList();
  }

  private void findIn(NamespaceName namespace, List<Result> found) {
    if (namespace.levels().isEmpty()) {
      return; // A catalog does not say where a namespace would lie.
    }
    StagedTable probe =
        Staging.changingNothing(catalogs).probe(namespace.table("calve_folder_probe"), null);
    String home = StringUtils.substringBeforeLast(probe.metadata().location(), "/");
    FileIO io =
        JobStorage.readerOf(catalogs, namespace.table("any"), probe.io(), home).orElse(probe.io());
    TableStorage storage = TableStorage.of(catalogs.spark(), io);
    List<String> folders = new ArrayList<>();
    Lister.of(storage.listing(), home)
        .children(
            home,
            child ->
                Optional.of(child)
                    .filter(Entry::isFolder)
                    .map(Entry::path)
                    .ifPresent(folders::add));
    folders.sort(Comparator.naturalOrder());
    for (List<Remains> ofFolder :
        storage.threads().map(folders, folder -> strangersIn(storage, folder))) {
      for (Remains remains : ofFolder) {
        TableName name = namespace.table(Location.of(remains.folder()).name());
        if (!choice.excludes(name) && !isInCatalog(namespace.catalog(), remains.table().uuid())) {
          found.add(describe(name, remains, storage));
        }
      }
    }
    Reference.reachabilityFence(probe);
  }

  /** The last state of a table that is none of the chosen ones. */
  private record Remains(String folder, TableMetadata table) {}

  private List<Remains> strangersIn(TableStorage storage, String folder) {
    List<Entry> files =
        new ArrayList<>(storage.list(Location.join(folder, "metadata"), subfolder -> false));
    files.removeIf(file -> !MetadataFiles.isNamedLikeOne(file.path()));
    Map<Long, Long> counts =
        files.stream()
            .collect(
                Collectors.groupingBy(
                    file -> OldMetadata.versionOf(file.path()), Collectors.counting()));
    // A living table has each version once, and none above its current one.
    long current = versions.getOrDefault(Location.of(folder), Long.MIN_VALUE);
    files.removeIf(
        file ->
            OldMetadata.versionOf(file.path()) <= current
                && counts.getOrDefault(OldMetadata.versionOf(file.path()), 0L) == 1);
    files.sort(
        Comparator.comparingLong((Entry file) -> OldMetadata.versionOf(file.path()))
            .thenComparingLong(Entry::modifiedMillis)
            .reversed());
    Set<String> seen = new HashSet<>(uuids);
    List<Remains> remains = new ArrayList<>();
    for (Entry file : files) {
      if (MetadataFiles.tableUuidIn(storage.io(), file.path()).filter(seen::add).isPresent()) {
        Absence.ifPresent(() -> TableMetadataParser.read(storage.io(), file.path()))
            .ifPresent(table -> remains.add(new Remains(folder, table)));
      }
    }
    return remains;
  }

  /** A table keeps its folder when it is renamed or moved, so the whole catalog is asked, once. */
  private boolean isInCatalog(String catalog, String uuid) {
    if (!uuids.contains(uuid) && catalogsSeen.add(catalog)) {
      addAll(new NamespaceName(catalog, List.of()));
    }
    return uuids.contains(uuid);
  }

  private void addAll(NamespaceName namespace) {
    Set<TableName> chosen = Set.copyOf(choice.tables());
    Threads.of(catalogs.spark())
        .atMost(8)
        .forEach(
            catalogs.list(namespace).stream().filter(name -> !chosen.contains(name)).toList(),
            name -> {
              try {
                catalogs.find(name).ifPresent(this::notOf);
              } catch (NotFoundException
                  | UncheckedIOException
                  | ForbiddenException brokenOrHidden) {
                // One such table must not hide every dropped one.
              }
            });
    catalogs.children(namespace).forEach(this::addAll);
  }

  private Result describe(TableName name, Remains remains, TableStorage storage) {
    TableMetadata table = remains.table();
    boolean isTaken = versions.containsKey(Location.of(remains.folder()));
    AtomicLong bytes = new AtomicLong();
    if (!isTaken) {
      storage.walk(remains.folder(), file -> bytes.addAndGet(file.length()));
    }
    TableName free =
        catalogs.kindOf(name) == TableKind.MISSING
            ? name
            : name.namespace().table(name.name() + "_dropped");
    String note =
        "No expiry or erasure reaches its files in %s%s. To bring it back: CALL %s.system.register_table(%s, %s)"
            .formatted(
                remains.folder(),
                isTaken ? ", which it shares with a newer table, so its bytes are not counted" : "",
                new NamespaceName(name.catalog(), List.of()),
                literal(free.toString()),
                literal(table.metadataFileLocation()));
    return new Result(
        name.toString(),
        ExplainTables.Kind.DROPPED,
        null,
        Hold.find(List.of(RetentionPolicy.Scope.table(name.toString(), table.properties())))
            .map(Hold::reason)
            .orElse(null),
        ExplainTables.oldestSnapshotOf(table),
        0,
        bytes.get(),
        0,
        0,
        Pin.all(table).size(),
        null,
        table.metadataFileLocation(),
        null,
        List.of(note));
  }

  private static String literal(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }
}
