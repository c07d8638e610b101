package io.calve.recover;

import io.calve.catalog.Catalogs;
import io.calve.catalog.EachTable;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableKind;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.storage.Location;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs an action on one pair of tables, or on each table of {@code ns.*} and its namesake. */
record TablePairs(
    Catalogs catalogs, String verb, String source, String table, @Nullable String location) {

  /** One source, the table to write to, and the folder for that if one was given. */
  record Pair(TableName source, TableName table, @Nullable String location) {}

  boolean isNamespace() {
    return Catalogs.isWildcard(source);
  }

  /**
   * Gives a result for each table. Views are passed over.
   *
   * @param notIceberg the result for a table of a namespace that is of another kind
   */
  <R> List<R> run(Function<Pair, R> action, Function<Pair, R> notIceberg) {
    if (isNamespace() != Catalogs.isWildcard(table)) {
      throw invalid("Name two tables, or ns.* twice");
    }
    if (location != null && location.isBlank()) {
      throw invalid("location cannot be empty. Name a folder, or leave it out");
    }
    return Failures.coded(
        verb + " " + source,
        () ->
            isNamespace()
                ? eachTable(action, notIceberg)
                : List.of(
                    action.apply(
                        pair(catalogs.resolve(source), catalogs.resolve(table), location))));
  }

  private <R> List<R> eachTable(Function<Pair, R> action, Function<Pair, R> notIceberg) {
    NamespaceName from = catalogs.resolveWildcard(source);
    NamespaceName to = catalogs.resolveWildcard(table);
    if (from.equals(to)) {
      throw invalid("They are one namespace. Name another");
    }
    catalogs.iceberg(to.catalog());
    return EachTable.in(
        catalogs,
        from,
        verb,
        name -> {
          TableKind kind = catalogs.kindOf(name);
          if (location != null && TableName.leavesFolder(name.name())) {
            throw invalid(name + " has a name that is no folder's. Name it in a call of its own");
          }
          String folder = location == null ? null : Location.join(location, name.name());
          Pair pair = pair(name, to.table(name.name()), folder);
          return switch (kind) {
            case ICEBERG -> Optional.of(action.apply(pair));
            case OTHER -> Optional.of(notIceberg.apply(pair));
            case VIEW, METADATA_TABLE, MISSING -> Optional.empty();
          };
        });
  }

  private Pair pair(TableName from, TableName to, @Nullable String folder) {
    if (from.equals(to)) {
      throw invalid("They are one table. Name another");
    }
    return new Pair(from, to, folder);
  }

  CalveException invalid(String why) {
    return ErrorCode.INVALID_ARGUMENT.exception(
        "Cannot %s %s with table => '%s'. %s.", verb, source, table, why);
  }
}
