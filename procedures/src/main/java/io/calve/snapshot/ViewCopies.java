package io.calve.snapshot;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.SparkInternals;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopiedViews;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.snapshot.SnapshotTableAction.IfExists;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.view.View;
import org.apache.iceberg.view.ViewBuilder;
import org.apache.iceberg.view.ViewProperties;

/** Copies the Iceberg views of a namespace, so that they read the copies of its tables. */
record ViewCopies(Catalogs catalogs, TableRunner<?> runner, NamespaceName from) {
  NamespaceName to() {
    return runner.namesakeOf(from);
  }

  /** Refuses, before any table is copied, a catalog that cannot take the views. */
  void check() {
    if (catalogs.views(to()).isEmpty() && !chosen().isEmpty()) {
      throw ErrorCode.VIEW_NOT_COPIED.exception(
          "Cannot copy the views of %s: the catalog %s holds no Iceberg views. Copy into a catalog"
              + " that does, or leave out views => true.",
          from, to().catalog());
    }
  }

  /**
   * For a masked environment, before any table is copied.
   *
   * @param all whether every view is copied, and not only those that an earlier call has copied
   */
  void requireNoneReadsOutside(boolean all) {
    for (String name : chosen()) {
      List<TableName> outside = readOutside(name);
      if (!outside.isEmpty()
          && (all || catalogs.views(to()).orElse(List.of()).contains(to().table(name)))) {
        throw ErrorCode.INVALID_MASK.exception(
            "Cannot copy the view %s with a mask: it would still read %s, outside the copies, where nothing is masked. Exclude the view, or copy those namespaces too.",
            from.table(name), Sizes.some(outside));
      }
    }
  }

  /**
   * The note for a call that copies no views.
   *
   * @param listedAsTables the views that the catalog lists among its tables, as Spark's own does
   */
  List<String> leftOut(Collection<String> listedAsTables) {
    Set<String> names = new TreeSet<>(listedAsTables);
    names.addAll(chosen());
    return note("Left out the views %s of " + from + ". Pass views => true to copy them.", names);
  }

  /** Copies each view, and gives the notes. One view's failure does not stop the others. */
  List<String> copy(IfExists ifExists, Collection<String> listedAsTables) {
    List<String> names = chosen();
    List<String> copied = new ArrayList<>();
    List<String> skipped = new ArrayList<>();
    List<String> failures = new ArrayList<>();
    for (String name : names) {
      try {
        (copy(name, ifExists) ? copied : skipped).add(name);
      } catch (RuntimeException e) {
        failures.add(
            "\n- " + name + ": " + Failures.coded("copy " + from.table(name), e).getMessage());
      }
    }
    if (!failures.isEmpty()) {
      throw ErrorCode.VIEW_NOT_COPIED.exception(
          "Cannot copy %d of the views in %s; the tables and the other views are done. Mend these, and"
              + " call again with if_exists => 'skip':%s",
          failures.size(), from, String.join("", failures));
    }
    Set<String> others = new TreeSet<>(listedAsTables);
    others.removeAll(names);
    List<String> notes = new ArrayList<>(note("Copied the views %s.", copied));
    for (String name : copied) {
      notes.addAll(
          note(
              "The view " + to().table(name) + " still reads %s, outside the copies.",
              readOutside(name).stream().map(TableName::toString).toList()));
      notes.addAll(
          note(
              "The view "
                  + to().table(name)
                  + " cannot be read: it needs %s, which was not copied.",
              CopiedViews.readsOf(catalogs, from.table(name)).stream()
                  .map(CopiedViews.Read::name)
                  .filter(runner.choice()::excludes)
                  .filter(
                      read ->
                          copyOf(read).map(catalogs::kindOf).equals(Optional.of(TableKind.MISSING)))
                  .map(TableName::toString)
                  .distinct()
                  .toList()));
    }
    notes.addAll(note("Skipped the views %s, whose names are taken.", skipped));
    notes.addAll(note("Left out the views %s, which are Spark's own and not Iceberg's.", others));
    return notes;
  }

  private boolean copy(String name, IfExists ifExists) {
    TableName target = to().table(name);
    boolean taken = catalogs.kindOf(target) != TableKind.MISSING;
    if (taken && ifExists == IfExists.SKIP) {
      return false;
    }
    boolean isCopy = taken && CopiedViews.isOne(catalogs, target);
    if (taken && !(isCopy && ifExists == IfExists.REPLACE)) {
      throw ErrorCode.TABLE_EXISTS.exception(
          "%s already exists%s.",
          target,
          isCopy
              ? ". Pass if_exists => 'replace'"
              : ", and is no copy of a view. Drop or rename it");
    }
    View source = CopiedViews.load(catalogs, from.table(name));
    ViewBuilder builder =
        redirected(
            source,
            CopiedViews.homeOf(source, from.table(name)),
            CopiedViews.catalogOf(catalogs, target).buildView(target.identifier()));
    Map<String, String> properties = new HashMap<>(source.properties());
    properties.keySet().removeAll(Set.of("location", ViewProperties.WRITE_METADATA_LOCATION));
    properties.putAll(CopiedViews.markFor(from.table(name)));
    builder.withSchema(source.schema()).withProperties(properties);
    if (taken) {
      builder.replace();
    } else {
      builder.create();
    }
    return true;
  }

  /** Only Spark's dialect is kept: another engine's text would still name the source's tables. */
  private ViewBuilder redirected(View source, NamespaceName home, ViewBuilder builder) {
    // A name of one part may be that of a WITH clause, so it stays, and its namespace changes.
    Function<List<String>, Optional<String>> redirect =
        parts ->
            Optional.of(CopiedViews.Read.of(catalogs, parts, home))
                .filter(CopiedViews.Read::isQualified)
                .map(read -> copyOf(read.name()).orElse(read.name()).toString());
    String query =
        Optional.ofNullable(source.sqlFor(CopiedViews.DIALECT))
            .flatMap(sql -> SparkInternals.get().redirect(catalogs.spark(), sql.sql(), redirect))
            .orElseThrow(
                () ->
                    ErrorCode.VIEW_NOT_COPIED.exception(
                        "Its query is not Spark SQL, or names a table with IDENTIFIER(...), so it cannot"
                            + " be pointed at the copies. Create it in %s yourself.",
                        to()));
    NamespaceName newHome = copyOf(home).orElse(home);
    return builder
        .withDefaultCatalog(newHome.catalog())
        .withDefaultNamespace(newHome.iceberg())
        .withQuery(CopiedViews.DIALECT, query);
  }

  private List<TableName> readOutside(String view) {
    return CopiedViews.readsOf(catalogs, from.table(view)).stream()
        .filter(read -> copyOf(read.name()).isEmpty())
        .filter(read -> read.isQualified() || catalogs.kindOf(read.name()) != TableKind.MISSING)
        .map(CopiedViews.Read::name)
        .distinct()
        .toList();
  }

  private Optional<TableName> copyOf(TableName name) {
    List<String> parts = name.parts();
    return copyOf(name.namespace())
        .map(namespace -> namespace.table(name.name()))
        .or(
            () ->
                Optional.of(parts.subList(0, parts.size() - 1))
                    .filter(owner -> owner.size() > 1)
                    .flatMap(owner -> copyOf(TableName.of(owner)))
                    .filter(any -> isPartOfATable(name))
                    .map(
                        owner ->
                            TableName.of(ListUtils.union(owner.parts(), List.of(name.name())))));
  }

  /** Such as {@code orders.snapshots} or {@code orders.branch_audit}. */
  private boolean isPartOfATable(TableName name) {
    List<String> parts = name.parts();
    return catalogs.find(TableName.of(parts.subList(0, parts.size() - 1))).isPresent();
  }

  /** Hive's and Glue's names have no letter case, so a view may spell them in any. */
  private Optional<NamespaceName> copyOf(NamespaceName namespace) {
    List<NamespaceName> copied = runner.choice().namespaces();
    return Stream.concat(
            copied.stream().filter(namespace::equals),
            copied.stream()
                .filter(
                    each ->
                        !copied.contains(namespace)
                            && namespace.toString().equalsIgnoreCase(each.toString()))
                .filter(each -> firstUuid(namespace).equals(firstUuid(each))))
        .findFirst()
        .map(runner::namesakeOf);
  }

  private Optional<String> firstUuid(NamespaceName namespace) {
    return catalogs.list(namespace).stream()
        .flatMap(name -> catalogs.find(name).stream())
        .findFirst()
        .map(table -> table.metadata().uuid());
  }

  private List<String> chosen() {
    return runner.choice().viewsIn(from).stream().map(TableName::name).toList();
  }

  private static List<String> note(String text, Collection<String> names) {
    return names.isEmpty() ? List.of() : List.of(text.replace("%s", String.join(", ", names)));
  }
}
