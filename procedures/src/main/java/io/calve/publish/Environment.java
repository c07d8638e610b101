package io.calve.publish;

import io.calve.call.TableChoice;
import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.ownership.Family;
import io.calve.ownership.TableSearch;
import io.calve.records.BackupMark;
import io.calve.records.CopyMark;
import io.calve.records.Mask;
import io.calve.records.RecordKind;
import io.calve.text.Sizes;
import io.calve.work.Threads;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.collections4.ListUtils;
import org.apache.commons.lang3.ObjectUtils;

/**
 * The tables of a call, sorted into copies and the tables that were created among them. A copy that
 * has its source's name shows which namespace its own stands for.
 */
final class Environment {
  private final Catalogs catalogs;
  private final TableChoice choice;
  private final List<TableHandle> tables;
  private final Set<TableName> chosen;
  private final Set<TableName> copied = new HashSet<>();
  private boolean isMasked;
  private final Map<NamespaceName, Set<NamespaceName>> origins = new LinkedHashMap<>();
  private final Map<NamespaceName, Set<NamespaceName>> ofParents = new HashMap<>();
  private final Map<NamespaceName, Instant> expiries = new HashMap<>();

  Environment(Catalogs catalogs, TableChoice choice) {
    this.catalogs = catalogs;
    this.choice = choice;
    this.chosen = Set.copyOf(choice.tables());
    this.tables =
        Threads.of(catalogs.spark())
            .atMost(8)
            .mapPresent(
                choice.tables(),
                name ->
                    choice.isNamed(name) ? Optional.of(catalogs.load(name)) : catalogs.find(name));
    tables.stream().filter(Environment::isCopy).forEach(this::learnFrom);
    if (origins.isEmpty() && !tables.isEmpty()) {
      // The pattern may take only new tables, whose copies are excluded or lie further up.
      Threads.of(catalogs.spark())
          .atMost(8)
          .mapPresent(
              choice.namespaces().stream()
                  .flatMap(namespace -> namespace.andParents().stream())
                  .filter(namespace -> !namespace.levels().isEmpty())
                  .distinct()
                  .flatMap(namespace -> TableSearch.tablesIn(catalogs, namespace).stream())
                  .filter(name -> !chosen.contains(name))
                  .toList(),
              name -> TableSearch.ifVisible(catalogs, name).filter(Environment::isCopy))
          .forEach(this::learnFrom);
    }
  }

  /** Refuses a table that may have been filled with masked values. */
  void requireUnmasked(NewTable table) {
    if (isMasked) {
      throw ErrorCode.MASKED_COPY.exception(
          "Cannot publish %s: it was created among masked copies, so it may hold masked values. Exclude it, and build it beside copies without a mask.",
          table.table().name());
    }
  }

  /** A table that was asked for by its name is among them, and is refused if it is none. */
  List<TableHandle> copies() {
    return tables.stream().filter(table -> isCopy(table) || choice.isNamed(table.name())).toList();
  }

  List<NewTable> newTables() {
    List<NewTable> found = new ArrayList<>();
    for (TableHandle table : tables) {
      TableName name = table.name();
      if (!isCopy(table) && !choice.isNamed(name) && !isCalvesOwn(table)) {
        originOf(name)
            .ifPresent(
                origin ->
                    found.add(
                        new NewTable(
                            table, origin.table(name.name()), expiries.get(name.namespace()))));
      }
    }
    return found;
  }

  /** Names what is not published. */
  List<String> notes() {
    List<String> notes = new ArrayList<>();
    List<TableName> views = origins.isEmpty() ? List.of() : choice.views();
    if (!views.isEmpty()) {
      notes.add("Views are not published: " + Sizes.some(views, 20) + ".");
    }
    List<TableName> absent = new ArrayList<>();

    origins.forEach(
        (own, sources) ->
            sources.stream()
                .filter(
                    source ->
                        choice.namespaces().contains(own)
                            && catalogs.isIceberg(source.catalog())
                            && catalogs.exists(source))
                .flatMap(source -> catalogs.list(source).stream())
                .filter(
                    name ->
                        !copied.contains(name)
                            && !chosen.contains(own.table(name.name()))
                            && !choice.excludes(own.table(name.name())))
                .forEach(absent::add));
    if (!absent.isEmpty()) {
      notes.add(
          "Dropping a copy is not published, so these tables without one stay: "
              + Sizes.some(absent, 20)
              + ".");
    }
    return notes;
  }

  private void learnFrom(TableHandle copy) {
    NamespaceName own = copy.name().namespace();
    isMasked |= Mask.of(copy.metadata()).isPresent();
    Family.sourceName(catalogs, copy.metadata()).ifPresent(copied::add);
    Optional<TableName> source =
        Family.sourceName(catalogs, copy.metadata())
            .filter(
                name -> name.name().equals(copy.name().name()) && !name.namespace().equals(own));
    if (source.isEmpty()) {
      return;
    }
    origins.computeIfAbsent(own, any -> new HashSet<>()).add(source.get().namespace());
    CopyMark.of(copy.metadata())
        .map(CopyMark::expiresAt)
        .ifPresent(time -> expiries.merge(own, time, ObjectUtils::max));
    // If test.sales stands for prod.sales, test stands for prod.
    NamespaceName ours = own;
    NamespaceName theirs = source.get().namespace();
    while (!ours.levels().isEmpty() && last(ours).equals(last(theirs))) {
      ours = ours.parent();
      theirs = theirs.parent();
      ofParents.computeIfAbsent(ours, any -> new HashSet<>()).add(theirs);
    }
  }

  private Optional<NamespaceName> originOf(TableName table) {
    List<String> levels = table.namespace().levels();
    // A tree may hold the sources too.
    if (origins.values().stream().anyMatch(sources -> sources.contains(table.namespace()))
        && !origins.containsKey(table.namespace())) {
      return Optional.empty();
    }
    for (int depth = levels.size(); depth >= 0; depth--) {
      NamespaceName above = new NamespaceName(table.catalog(), levels.subList(0, depth));
      Set<NamespaceName> sources =
          origins.getOrDefault(above, ofParents.getOrDefault(above, Set.of()));
      if (sources.size() > 1) {
        throw ErrorCode.NO_SOURCE.exception(
            "Cannot tell where the new table %s belongs: the copies beside it are of %s. Exclude it, or the copies of all but one of those.",
            table, Sizes.some(sources));
      } else if (!sources.isEmpty()) {
        NamespaceName source = sources.iterator().next();
        return Optional.of(
            new NamespaceName(
                source.catalog(),
                ListUtils.union(source.levels(), levels.subList(depth, levels.size()))));
      }
    }
    return Optional.empty();
  }

  private static String last(NamespaceName namespace) {
    return namespace.levels().stream().reduce("", (earlier, later) -> later);
  }

  private static boolean isCopy(TableHandle table) {
    return CopyMark.of(table.metadata()).isPresent();
  }

  private static boolean isCalvesOwn(TableHandle table) {
    return BackupMark.of(table.metadata()).isPresent()
        || !RecordKind.RUN_LOG.keysIn(table.metadata()).isEmpty()
        || table.name().name().contains("__calve_");
  }
}
