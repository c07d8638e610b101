package io.calve.records;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.text.StoredRecord;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;

/**
 * The mask that a copy was made with. A copy whose table has none of its columns keeps it too, for
 * the day that it gets one.
 *
 * @param expressions by the column whose values each replaces
 * @param applied the columns of this copy that hold masked values
 * @param isForMany whether it was given for a pattern, and so holds for that one's new tables too
 */
public record Mask(Map<String, String> expressions, List<String> applied, boolean isForMany) {
  /** A record that is damaged or too new is a coded error. */
  public static Optional<Mask> of(TableMetadata copy) {
    return RecordKind.MASK.read(copy).map(Mask::parse);
  }

  /**
   * That of the nearest namespace, from this one up, into which a pattern was copied with a mask.
   */
  public static Optional<Mask> of(Catalogs catalogs, NamespaceName namespace) {
    if (namespace.levels().isEmpty() || !catalogs.isIceberg(namespace.catalog())) {
      return Optional.empty();
    }
    String json;
    try {
      json = catalogs.properties(namespace).get(RecordKind.MASK.key());
    } catch (ForbiddenException | UnsupportedOperationException | BadRequestException hidden) {
      json = null;
    }
    return json == null
        ? of(catalogs, namespace.parent())
        : Optional.of(parse(RecordKind.MASK.parse("the mask of the namespace " + namespace, json)));
  }

  /** Returns false if the catalog does not take it. */
  public boolean storeOn(Catalogs catalogs, NamespaceName namespace) {
    try {
      return catalogs.iceberg(namespace.catalog()) instanceof SupportsNamespaces namespaces
          && !namespace.levels().isEmpty()
          && (catalogs.properties(namespace).entrySet().containsAll(toProperties().entrySet())
              || !catalogs.exists(namespace)
              || namespaces.setProperties(namespace.iceberg(), new HashMap<>(toProperties())));
    } catch (ForbiddenException | UnsupportedOperationException | BadRequestException refused) {
      return false;
    }
  }

  /** Ends the mask of a namespace that has no table left. */
  public static void endOn(Catalogs catalogs, NamespaceName namespace) {
    if (of(catalogs, namespace).isPresent()
        && catalogs.list(namespace).isEmpty()
        && catalogs.properties(namespace).containsKey(RecordKind.MASK.key())
        && catalogs.iceberg(namespace.catalog()) instanceof SupportsNamespaces namespaces) {
      namespaces.removeProperties(
          namespace.iceberg(), new HashSet<>(Set.of(RecordKind.MASK.key())));
    }
  }

  /** The columns of a table whose values are not its source's. */
  public static List<String> columnsOf(TableMetadata copy) {
    return of(copy).map(Mask::applied).orElse(List.of());
  }

  /**
   * Refuses to take a masked copy's rows to its source.
   *
   * @param what completes "Cannot ..."
   */
  public static void requireNone(TableHandle copy, String what) {
    List<String> columns = columnsOf(copy.metadata());
    if (!columns.isEmpty()) {
      throw ErrorCode.MASKED_COPY.exception(
          "Cannot %s: %s was made with a mask on %s, and those values must not replace the real ones. Leave it out, and make the change in a copy without a mask.",
          what, copy.name(), String.join(", ", columns));
    }
  }

  public Map<String, String> toProperties() {
    ObjectNode json = RecordKind.create().put("for-many", isForMany);
    ArrayNode columns = json.putArray("columns");
    expressions.forEach(
        (name, text) -> columns.addObject().put("name", name).put("expression", text));
    return Map.of(
        RecordKind.MASK.key(), RecordKind.MASK.write(StoredRecord.put(json, "applied", applied)));
  }

  static Mask parse(StoredRecord stored) {
    Map<String, String> expressions = new TreeMap<>();
    stored
        .records("columns")
        .forEach(each -> expressions.put(each.text("name"), each.text("expression")));
    return new Mask(expressions, stored.texts("applied"), stored.flag("for-many"));
  }
}
