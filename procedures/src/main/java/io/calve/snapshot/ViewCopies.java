package io.calve.snapshot;

import io.calve.call.TableChoice;
import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.SparkInternals;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.snapshot.SnapshotTableAction.IfExists;
import io.calve.text.StoredRecord;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.view.SQLViewRepresentation;
import org.apache.iceberg.view.View;
import org.apache.iceberg.view.ViewBuilder;
import org.apache.iceberg.view.ViewProperties;
import org.apache.iceberg.view.ViewVersion;

/** Copies the Iceberg views of a namespace, so that they read the copies of its tables. */
record ViewCopies(Catalogs catalogs, TableChoice choice, NamespaceName from, NamespaceName to) {
  /** On a view that is a copy. Only such a view is ever replaced or dropped. */
  private static final String MARK = "calve.copy-of-view";

  private static final int VERSION = 1;
  private static final String DIALECT = "spark";

  /** Refuses, before any table is copied, a catalog that cannot take the views. */
  void check() {
    if (list(catalogs, to).isEmpty() && !list(catalogs, from).orElse(List.of()).isEmpty()) {
      throw ErrorCode.VIEW_NOT_COPIED.exception(
          "Cannot copy the views of %s: the catalog %s holds no Iceberg views. Copy into a catalog"
              + " that does, or leave out views => true.",
          from, to.catalog());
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
    notes.addAll(note("Skipped the views %s, whose names are taken.", skipped));
    notes.addAll(note("Left out the views %s, which are Spark's own and not Iceberg's.", others));
    return notes;
  }

  /** Drops the views that {@link #copy} made, and gives a note that names them. */
  static List<String> drop(Catalogs catalogs, TableChoice choice) {
    return note(
        "Dropped the copied views %s.",
        forEachCopy(
            catalogs,
            choice,
            (name, view) -> views(catalogs, name.namespace()).dropView(name.identifier())));
  }

  /** Makes them ordinary views. */
  static void detach(Catalogs catalogs, TableChoice choice) {
    forEachCopy(catalogs, choice, (name, view) -> view.updateProperties().remove(MARK).commit());
  }

  private boolean copy(String name, IfExists ifExists) {
    TableName target = to.table(name);
    ViewCatalog catalog = views(catalogs, to);
    boolean taken = catalogs.kindOf(target) != TableKind.MISSING;
    if (taken && ifExists == IfExists.SKIP) {
      return false;
    }
    boolean isCopy =
        taken
            && catalog.viewExists(target.identifier())
            && isCopy(catalog.loadView(target.identifier()));
    if (taken && !(isCopy && ifExists == IfExists.REPLACE)) {
      throw ErrorCode.TABLE_EXISTS.exception(
          "%s already exists%s.",
          target,
          isCopy
              ? ". Pass if_exists => 'replace'"
              : ", and is no copy of a view. Drop or rename it");
    }
    View source = views(catalogs, from).loadView(from.table(name).identifier());
    ViewBuilder builder = redirected(source, catalog.buildView(target.identifier()));
    Map<String, String> properties = new HashMap<>(source.properties());
    properties.keySet().removeAll(Set.of("location", ViewProperties.WRITE_METADATA_LOCATION));
    properties.put(
        MARK, StoredRecord.create(VERSION).put("source", from.table(name).toString()).toString());
    builder.withSchema(source.schema()).withProperties(properties);
    if (taken) {
      builder.replace();
    } else {
      builder.create();
    }
    return true;
  }

  /** Only Spark's dialect is kept: another engine's text would still name the source's tables. */
  private ViewBuilder redirected(View source, ViewBuilder builder) {
    ViewVersion version = source.currentVersion();
    NamespaceName home =
        new NamespaceName(
            Objects.requireNonNullElse(version.defaultCatalog(), from.catalog()),
            List.of(version.defaultNamespace().levels()));
    SQLViewRepresentation sql = source.sqlFor(DIALECT);
    String query =
        Optional.ofNullable(sql)
            .flatMap(
                found ->
                    SparkInternals.get()
                        .redirect(catalogs.spark(), found.sql(), parts -> redirect(parts, home)))
            .orElseThrow(
                () ->
                    ErrorCode.VIEW_NOT_COPIED.exception(
                        "Its query is not Spark SQL, or names a table with IDENTIFIER(...), so it cannot"
                            + " be pointed at the copies. Create it in %s yourself.",
                        to));
    // A name of one part may be that of a WITH clause, so it stays, and its namespace changes.
    NamespaceName newHome = isSource(home) ? to : home;
    return builder
        .withDefaultCatalog(newHome.catalog())
        .withDefaultNamespace(newHome.iceberg())
        .withQuery(DIALECT, query);
  }

  private Optional<String> redirect(List<String> parts, NamespaceName home) {
    if (parts.size() == 1) {
      return Optional.empty();
    }
    List<String> full = new ArrayList<>(parts);
    if (!catalogs.isConfigured(parts.get(0))) {
      full.add(0, home.catalog());
    }
    TableName name = TableName.of(full);
    if (isSource(name.namespace())) {
      return Optional.of(to.table(name.name()).toString());
    }
    if (full.size() > 2) {
      TableName owner = TableName.of(full.subList(0, full.size() - 1));
      if (isSource(owner.namespace()) && catalogs.kindOf(name) == TableKind.METADATA_TABLE) {
        List<String> copy = new ArrayList<>(to.table(owner.name()).parts());
        copy.add(name.name());
        return Optional.of(TableName.of(copy).toString());
      }
    }
    return Optional.of(name.toString());
  }

  /** Hive's and Glue's names have no letter case, so a view may spell them in any. */
  private boolean isSource(NamespaceName namespace) {
    return namespace.equals(from)
        || (namespace.toString().equalsIgnoreCase(from.toString())
            && firstUuid(namespace).equals(firstUuid(from)));
  }

  private Optional<String> firstUuid(NamespaceName namespace) {
    return catalogs.list(namespace).stream()
        .flatMap(name -> catalogs.find(name).stream())
        .findFirst()
        .map(table -> table.metadata().uuid());
  }

  private List<String> chosen() {
    return list(catalogs, from).orElse(List.of()).stream()
        .filter(name -> !choice.excludes(from.table(name)))
        .toList();
  }

  private static List<String> forEachCopy(
      Catalogs catalogs, TableChoice choice, BiConsumer<TableName, View> action) {
    List<String> done = new ArrayList<>();
    for (NamespaceName namespace : choice.namespaces()) {
      for (String name : new ViewCopies(catalogs, choice, namespace, namespace).chosen()) {
        View view = views(catalogs, namespace).loadView(namespace.table(name).identifier());
        if (isCopy(view)) {
          action.accept(namespace.table(name), view);
          done.add(name);
        }
      }
    }
    return done;
  }

  private static boolean isCopy(View view) {
    String mark = view.properties().get(MARK);
    if (mark != null) {
      StoredRecord.parse("the property " + MARK + " of the view " + view.name(), mark, VERSION);
    }
    return mark != null;
  }

  /** Empty if the catalog holds no views, or does not show them to this user. */
  private static Optional<List<String>> list(Catalogs catalogs, NamespaceName namespace) {
    if (!catalogs.isIceberg(namespace.catalog())
        || !(catalogs.iceberg(namespace.catalog()) instanceof ViewCatalog views)) {
      return Optional.empty();
    }
    try {
      return Optional.of(
          views.listViews(namespace.iceberg()).stream()
              .map(TableIdentifier::name)
              .sorted()
              .toList());
    } catch (NoSuchNamespaceException e) {
      return Optional.of(List.of());
    } catch (UnsupportedOperationException | ForbiddenException e) {
      return Optional.empty();
    }
  }

  private static ViewCatalog views(Catalogs catalogs, NamespaceName namespace) {
    return (ViewCatalog) catalogs.iceberg(namespace.catalog());
  }

  private static List<String> note(String text, Collection<String> names) {
    return names.isEmpty() ? List.of() : List.of(text.replace("%s", String.join(", ", names)));
  }
}
