package io.calve.cleanup;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.SparkInternals;
import io.calve.catalog.TableName;
import io.calve.text.StoredRecord;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.view.SQLViewRepresentation;
import org.apache.iceberg.view.View;
import org.apache.iceberg.view.ViewVersion;

/**
 * The views that {@code snapshot_table} has copied. Only such a view is ever replaced or dropped.
 */
public final class CopiedViews {
  /** The only dialect that they have. */
  public static final String DIALECT = "spark";

  private static final String MARK = "calve.copy-of-view";
  private static final int VERSION = 1;

  private CopiedViews() {}

  /** The property that makes a view the copy of another. */
  public static Map<String, String> markFor(TableName source) {
    return Map.of(MARK, StoredRecord.create(VERSION).put("source", source.toString()).toString());
  }

  public static boolean isOne(Catalogs catalogs, TableName name) {
    ViewCatalog catalog = catalogOf(catalogs, name);
    return catalog.viewExists(name.identifier()) && isMarked(catalog.loadView(name.identifier()));
  }

  /** Drops these of the views, and gives a note that names them. */
  public static List<String> drop(Catalogs catalogs, Collection<TableName> views) {
    List<TableName> copies = views.stream().filter(name -> isOne(catalogs, name)).toList();
    copies.forEach(name -> catalogOf(catalogs, name).dropView(name.identifier()));
    return note("Dropped", copies);
  }

  /** Makes them ordinary views. */
  public static void detach(Catalogs catalogs, Collection<TableName> views) {
    views.stream()
        .filter(name -> isOne(catalogs, name))
        .forEach(name -> load(catalogs, name).updateProperties().remove(MARK).commit());
  }

  /** Drops those that read a table or a view which is gone, after some copies have expired. */
  public static List<String> dropBroken(
      Catalogs catalogs, Collection<TableName> views, Set<TableName> expired, boolean dryRun) {
    Map<TableName, List<Read>> reads = new LinkedHashMap<>();
    views.stream()
        .filter(name -> isOne(catalogs, name))
        .forEach(name -> reads.put(name, readsOf(catalogs, name)));
    Set<TableName> gone = new HashSet<>(expired);
    reads.values().stream()
        .flatMap(List::stream)
        .filter(
            read ->
                read.isQualified() && catalogs.kindOf(read.name()) == Catalogs.TableKind.MISSING)
        .forEach(read -> gone.add(read.name()));
    List<TableName> broken = new ArrayList<>();
    for (int before = -1; before < broken.size(); gone.addAll(broken)) {
      before = broken.size();
      reads.forEach(
          (name, tables) -> {
            if (!broken.contains(name)
                && tables.stream().anyMatch(read -> gone.contains(read.name()))) {
              broken.add(name);
            }
          });
    }
    return dryRun ? note("Would drop", broken) : drop(catalogs, broken);
  }

  /**
   * A name in a view's query.
   *
   * @param isQualified if not, it may be that of a WITH clause
   */
  public record Read(TableName name, boolean isQualified) {
    public static Read of(Catalogs catalogs, List<String> parts, NamespaceName home) {
      if (parts.size() == 1) {
        return new Read(home.table(parts.get(0)), false);
      }
      boolean isFull = catalogs.isConfigured(parts.get(0));
      return new Read(
          TableName.of(isFull ? parts : ListUtils.union(List.of(home.catalog()), parts)), true);
    }
  }

  /** The names in a view's query, as far as Spark can parse that. */
  public static List<Read> readsOf(Catalogs catalogs, TableName name) {
    View view = load(catalogs, name);
    List<Read> reads = new ArrayList<>();
    SQLViewRepresentation sql = view.sqlFor(DIALECT);
    if (sql != null) {
      SparkInternals.get()
          .redirect(
              catalogs.spark(),
              sql.sql(),
              parts -> {
                reads.add(Read.of(catalogs, parts, homeOf(view, name)));
                return Optional.empty();
              });
    }
    return reads;
  }

  /** Where a view's query finds a name that is not given in full. */
  public static NamespaceName homeOf(View view, TableName name) {
    ViewVersion version = view.currentVersion();
    return new NamespaceName(
        Objects.requireNonNullElse(version.defaultCatalog(), name.catalog()),
        List.of(version.defaultNamespace().levels()));
  }

  public static View load(Catalogs catalogs, TableName name) {
    return catalogOf(catalogs, name).loadView(name.identifier());
  }

  public static ViewCatalog catalogOf(Catalogs catalogs, TableName name) {
    return (ViewCatalog) catalogs.iceberg(name.catalog());
  }

  private static boolean isMarked(View view) {
    String mark = view.properties().get(MARK);
    if (mark != null) {
      StoredRecord.parse("the property " + MARK + " of the view " + view.name(), mark, VERSION);
    }
    return mark != null;
  }

  private static List<String> note(String verb, List<TableName> views) {
    return views.isEmpty()
        ? List.of()
        : List.of(
            verb
                + " the copied views "
                + views.stream().map(TableName::name).collect(Collectors.joining(", "))
                + ".");
  }
}
