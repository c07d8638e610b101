package io.calve.format.names;

import io.calve.format.names.NameMappings.ScopedName;
import io.calve.format.names.NamesInFiles.ColumnInFile;
import io.calve.storage.Snapshots;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;

/**
 * A table's mapping and record of names, checked against its files wherever the two disagree with
 * each other or with the schema. A table in which they agree costs no request.
 *
 * @param properties the mapping and the record, without the names that no file has any more
 * @param notes on each column that a change past Calve made read wrongly
 */
public record NameReview(Map<String, String> properties, List<String> notes) {
  static final String SOURCE_TABLE = "snapshot.source-table";

  /** For a table that is about to get files, and whose schema may have columns added for them. */
  public static NameReview beforeLoad(TableMetadata table, FileIO io) {
    NameSearch search = new NameSearch(table, io);
    Map<ScopedName, Integer> wanted = NameMappings.ids(table.schema());
    wanted.entrySet().removeIf(name -> !search.isDoubtful(name.getKey(), name.getValue()));
    // A mapping may send a name to another live field on purpose.
    Map<ScopedName, Integer> mapped = NameMappings.ids(NameMappings.of(table.properties()));
    mapped.keySet().removeAll(NamesInFiles.of(table).ids().keySet());
    mapped.values().removeIf(id -> table.schema().findField(id) == null);
    wanted.keySet().removeAll(mapped.keySet());
    Set<ScopedName> doubtful = new HashSet<>(wanted.keySet());
    doubtful.addAll(rebound(table));
    NamesInFiles names = search.settle(doubtful);

    Map<String, String> properties = new HashMap<>(Map.of(NamesInFiles.PROPERTY, names.toJson()));
    wanted.keySet().removeAll(names.ids().keySet());
    if (!wanted.isEmpty()) {
      NameMapping released = NameMappings.with(NameMappings.of(table.properties()), wanted);
      properties.put(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(released));
    }
    return new NameReview(properties, notes(table, search, names));
  }

  /** What any call on the table should tell its user. */
  public static List<String> notes(TableMetadata table, FileIO io) {
    if (!NamesInFiles.concern(table)) {
      return List.of();
    }
    NameSearch search = new NameSearch(table, io);
    return notes(table, search, search.settle(rebound(table)));
  }

  private static List<String> notes(TableMetadata table, NameSearch search, NamesInFiles names) {
    Stream<String> certain =
        rebound(table).stream()
            .filter(names.ids()::containsKey)
            .map(name -> misread(table, name, names, search.fileWith(name)));
    return Stream.concat(certain, reboundBeforeTheRecord(table).map(n -> suspect(table, n)))
        .sorted()
        .toList();
  }

  /** The recorded names that the mapping no longer reads as recorded. */
  private static Set<ScopedName> rebound(TableMetadata table) {
    Map<ScopedName, Integer> mapped = NameMappings.ids(NameMappings.of(table.properties()));
    NamesInFiles names = NamesInFiles.of(table);
    return names.ids().keySet().stream()
        .filter(name -> names.reserves(name, mapped.getOrDefault(name, ColumnInFile.IGNORED)))
        .collect(Collectors.toSet());
  }

  /** Without a complete record, the schemas under which files came in are the only witness. */
  private static Stream<ScopedName> reboundBeforeTheRecord(TableMetadata table) {
    if (NamesInFiles.of(table).complete()) {
      return Stream.empty();
    }
    Map<ScopedName, Integer> mapped = NameMappings.ids(NameMappings.of(table.properties()));
    return table.snapshots().stream()
        .filter(snapshot -> snapshot.schemaId() != null && broughtFiles(table, snapshot))
        .map(snapshot -> table.schemasById().get(snapshot.schemaId()))
        .filter(Objects::nonNull)
        .distinct()
        .flatMap(schema -> NameMappings.ids(schema).entrySet().stream())
        .filter(
            name -> !mapped.getOrDefault(name.getKey(), name.getValue()).equals(name.getValue()))
        .map(Map.Entry::getKey)
        .distinct();
  }

  private static boolean broughtFiles(TableMetadata table, Snapshot snapshot) {
    boolean isCopied = snapshot.parentId() == null && table.properties().containsKey(SOURCE_TABLE);
    return isCopied || Snapshots.summary(snapshot).containsKey("calve.ledger");
  }

  private static String misread(
      TableMetadata table, ScopedName name, NamesInFiles names, String file) {
    int id = names.ids().getOrDefault(name, ColumnInFile.IGNORED);
    return ("The column `%s` reads wrongly from files without field ids, such as %s: a change past"
            + " Calve gave their name to another field. In the property %s, %s. If the change was"
            + " meant, unset the property %s.")
        .formatted(
            name.in(table.schema()),
            file,
            TableProperties.DEFAULT_NAME_MAPPING,
            id == ColumnInFile.IGNORED ? "remove that name" : "move that name back to field " + id,
            NamesInFiles.PROPERTY);
  }

  private static String suspect(TableMetadata table, ScopedName name) {
    return ("The column `%s` may read wrongly: after files without field ids came in, the property"
            + " %s gave that name to another field. Compare the column with those files, and if"
            + " they have it, move the name back.")
        .formatted(name.in(table.schema()), TableProperties.DEFAULT_NAME_MAPPING);
  }
}
