package io.calve.catalog;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.Namespace;

/** A namespace of a Spark catalog. */
public record NamespaceName(String catalog, List<String> levels) implements Serializable {
  private static final Pattern PLAIN = Pattern.compile("\\w*[A-Za-z_]\\w*");

  public NamespaceName {
    levels = List.copyOf(levels);
  }

  public TableName table(String name) {
    return new TableName(this, name);
  }

  public Namespace iceberg() {
    return Namespace.of(levels.toArray(String[]::new));
  }

  /** Whether another is this one, or lies below it. */
  public boolean contains(NamespaceName other) {
    return catalog.equals(other.catalog)
        && other.levels.size() >= levels.size()
        && other.levels.subList(0, levels.size()).equals(levels);
  }

  /** The one that encloses it. Above the top level lies the catalog's own, with no level. */
  public NamespaceName parent() {
    return new NamespaceName(catalog, levels.subList(0, levels.size() - 1));
  }

  /** This namespace and those that enclose it, the nearest first. */
  public List<NamespaceName> andParents() {
    List<NamespaceName> names = new ArrayList<>();
    for (int depth = levels.size(); depth > 0; depth--) {
      names.add(new NamespaceName(catalog, levels.subList(0, depth)));
    }
    return names;
  }

  /** The full name, with backticks where SQL needs them. */
  @Override
  public String toString() {
    return quote(catalog)
        + levels.stream().map(level -> "." + quote(level)).collect(Collectors.joining());
  }

  /** A name as SQL reads it, whatever characters it has. */
  public static String backticked(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  /** The same, with backticks only where they are needed. */
  public static String quote(String part) {
    return PLAIN.matcher(part).matches() ? part : backticked(part);
  }
}
