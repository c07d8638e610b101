package io.calve.call;

import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The tables that some names and patterns stand for. Making it changes nothing. */
public final class TableChoice {
  private final Catalogs catalogs;
  private final List<Predicate<TableName>> exclusions = new ArrayList<>();
  private final List<NamespaceName> closed = new ArrayList<>();
  private final Set<NamespaceName> namespaces = new LinkedHashSet<>();
  private final Set<TableName> tables = new LinkedHashSet<>();
  private final Set<TableName> named = new HashSet<>();
  private final Map<String, CalveException> unlisted = new TreeMap<>();
  private final List<String> notes = new ArrayList<>();

  /**
   * @param destination where the call writes, which is never chosen from a tree around it
   */
  TableChoice(
      Catalogs catalogs,
      List<String> patterns,
      List<String> excluded,
      @Nullable NamespaceName destination) {
    this.catalogs = catalogs;
    excluded.forEach(this::exclude);
    List<NamespaceName> flat = new ArrayList<>();
    for (String text : patterns) {
      if (!Catalogs.isWildcard(text)) {
        named.add(catalogs.resolve(text));
        tables.add(catalogs.resolve(text));
        continue;
      }
      NamespaceName root = catalogs.resolveWildcard(text);
      if (destination != null && root.contains(destination)) {
        closed.add(destination);
      }
      add(root);
      if (Catalogs.isTree(text)) {
        addBelow(root);
      } else {
        flat.add(root);
      }
    }
    flat.forEach(this::noteLeftOut);
    tables.removeIf(this::excludes);
  }

  /** Each once. They may include views and other kinds of table. */
  public List<TableName> tables() {
    return List.copyOf(tables);
  }

  /** Those whose tables were asked for, each before those below it. */
  public List<NamespaceName> namespaces() {
    return namespaces.stream().filter(each -> !isClosed(each)).toList();
  }

  /** The Iceberg views of those namespaces. */
  public List<TableName> views() {
    return namespaces().stream().flatMap(each -> viewsIn(each).stream()).toList();
  }

  public List<TableName> viewsIn(NamespaceName namespace) {
    return catalogs.views(namespace).orElse(List.of()).stream()
        .filter(name -> !excludes(name))
        .toList();
  }

  public boolean excludes(TableName name) {
    return isClosed(name.namespace()) || exclusions.stream().anyMatch(each -> each.test(name));
  }

  /** Whether it was asked for by its name, so that passing it over would mislead. */
  public boolean isNamed(TableName name) {
    return named.contains(name);
  }

  /** For a call that must have all of its tables, or none. */
  public void requireAllListed() {
    if (!unlisted.isEmpty()) {
      throw unlisted.values().iterator().next();
    }
  }

  /** The namespaces of a tree that could not be listed, and why. */
  Map<String, CalveException> unlisted() {
    return unlisted;
  }

  List<String> notes() {
    return notes;
  }

  /** A slip here would put a table under a call that was meant to spare it. */
  private void exclude(String text) {
    boolean exists;
    if (!Catalogs.isWildcard(text)) {
      TableName name = catalogs.resolve(text);
      exists = catalogs.kindOf(name) != TableKind.MISSING;
      exclusions.add(
          each ->
              isSame(each.namespace(), name.namespace())
                  && (each.name().equals(name.name())
                      || (each.name().equalsIgnoreCase(name.name())
                          && !catalogs
                              .list(each.namespace())
                              .contains(each.namespace().table(name.name())))));
    } else {
      NamespaceName namespace = catalogs.resolveWildcard(text);
      exists = catalogs.exists(namespace);
      if (Catalogs.isTree(text)) {
        closed.add(namespace);
      } else {
        exclusions.add(each -> isSame(each.namespace(), namespace));
      }
    }
    if (!exists) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "exclude names no table or namespace with '%s'. Check the name. A namespace is written as ns.* or ns.**.",
          text);
    }
  }

  private boolean isClosed(NamespaceName namespace) {
    return closed.stream()
        .anyMatch(
            top ->
                top.contains(namespace)
                    || namespace.andParents().stream().anyMatch(each -> isSame(each, top)));
  }

  /**
   * Hive's and Glue's names have no letter case, so one that is typed may differ from the listed.
   */
  private boolean isSame(NamespaceName one, NamespaceName other) {
    if (one.equals(other) || !one.toString().equalsIgnoreCase(other.toString())) {
      return one.equals(other);
    }

    return !catalogs.children(one.parent()).containsAll(List.of(one, other));
  }

  private void add(NamespaceName namespace) {
    if (namespaces.add(namespace)) {
      tables.addAll(catalogs.list(namespace));
    }
  }

  private void addBelow(NamespaceName parent) {
    for (NamespaceName child : catalogs.children(parent)) {
      try {
        if (!isClosed(child)) {
          add(child);
          addBelow(child);
        }
      } catch (RuntimeException e) {
        Failures.rethrowIfCancelled(e);
        unlisted.put(child + ".*", Failures.coded("list " + child, e));
      }
    }
  }

  private void noteLeftOut(NamespaceName flat) {
    List<NamespaceName> left = new ArrayList<>();
    findTablesBelow(flat, left);
    if (left.isEmpty()) {
      return;
    } else if (tables.stream().noneMatch(name -> name.namespace().equals(flat))) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "%s.* stands for no table, and those of %s lie below it. Pass %s.** to take every namespace below.",
          flat, Sizes.some(left), flat);
    }
    notes.add("Left out the tables of %s. %s.** takes them too.".formatted(Sizes.some(left), flat));
  }

  private void findTablesBelow(NamespaceName parent, List<NamespaceName> found) {
    try {
      for (NamespaceName child : catalogs.children(parent)) {
        if (!isClosed(child)) {
          if (catalogs.list(child).stream()
              .anyMatch(name -> !tables.contains(name) && !excludes(name))) {
            found.add(child);
          }
          findTablesBelow(child, found);
        }
      }
    } catch (RuntimeException notForThisUser) {
      Failures.rethrowIfCancelled(notForThisUser);
    }
  }
}
