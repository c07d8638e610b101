package io.calve.columns;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * The three-way merge of a copy's schema into its source's. Fields of the base are matched by id.
 * Both sides have handed out the same ids since, so new fields are matched by name.
 */
public final class SchemaMerge {
  private static final int ABSENT = -1;

  private final Map<Integer, Integer> earlierIds;
  private final Map<Integer, Integer> sourceIds = new TreeMap<>();
  private final Map<Integer, Integer> copyIds = new HashMap<>();
  private final List<String> clashes = new ArrayList<>();
  private final List<String> droppedBySource = new ArrayList<>();
  private final List<NestedField> columns;
  private int lastId;

  /**
   * @param base with the copy's ids
   * @param earlierIds the source's ids for those of the base's fields that have another there
   * @param lastId the highest id that the source has ever used
   */
  public SchemaMerge(
      Schema base, Schema copy, Schema source, Map<Integer, Integer> earlierIds, int lastId) {
    this.earlierIds = earlierIds;
    this.lastId = lastId;
    this.columns = struct("", base.asStruct(), copy.asStruct(), source.asStruct());
    sourceIds.forEach((inCopy, inSource) -> copyIds.put(inSource, inCopy));
  }

  /** What cannot be merged. Unless this is empty, the rest means nothing. */
  public List<String> clashes() {
    return clashes;
  }

  /** The source's new columns. */
  public List<NestedField> columns() {
    return columns;
  }

  public int lastId() {
    return lastId;
  }

  /** The copy's columns that the source has dropped, and that stay dropped. */
  public List<String> droppedBySource() {
    return droppedBySource;
  }

  /** The copy's id for a merged field, or one that no field has. */
  public int copyIdOf(int mergedId) {
    return copyIds.getOrDefault(mergedId, ABSENT);
  }

  /** The merged id for a field of the copy, or one that no field has. */
  public int sourceIdOf(int copyId) {
    return sourceIds.getOrDefault(copyId, ABSENT);
  }

  /** The {@code earlierIds} of the next merge. */
  public Map<Integer, Integer> differingIds() {
    Map<Integer, Integer> ids = new TreeMap<>(earlierIds);
    ids.putAll(sourceIds);
    ids.entrySet().removeIf(each -> each.getKey().equals(each.getValue()));
    return ids;
  }

  /** Whether every id that the copy's files can hold means the same in the source, or nothing. */
  public boolean keepsIds(int lastCopyId) {
    return lastCopyId <= lastId
        && differingIds().isEmpty()
        && TypeUtil.indexById(Types.StructType.of(columns)).keySet().stream()
            .allMatch(id -> id > lastCopyId || copyIdOf(id) == id);
  }

  private List<NestedField> struct(
      String path, Types.StructType base, Types.StructType copy, Types.StructType source) {
    Map<Integer, NestedField> baseBySourceId = new HashMap<>();
    base.fields().forEach(old -> baseBySourceId.put(earlierId(old), old));
    List<NestedField> added = new ArrayList<>(copy.fields());
    added.removeIf(field -> base.field(field.fieldId()) != null);
    List<NestedField> merged = new ArrayList<>();
    for (NestedField theirs : source.fields()) {
      NestedField old = baseBySourceId.remove(theirs.fieldId());
      NestedField ours = old == null ? takeNamesake(added, theirs) : copy.field(old.fieldId());
      if (ours != null) {
        merged.add(field(path, old, ours, theirs));
      } else if (old == null) {
        requireValueForOldRows(path, theirs, "source");
        merged.add(theirs);
      } else if (differs(old, theirs)) {
        clashes.add("the copy dropped column " + path + old.name() + ", and the source changed it");
      }
    }
    for (NestedField old : baseBySourceId.values()) {
      NestedField ours = copy.field(old.fieldId());
      if (ours != null && differs(old, ours)) {
        clashes.add("the source dropped column " + path + old.name() + ", and the copy changed it");
      } else if (ours != null) {
        droppedBySource.add(path + ours.name());
      }
    }
    for (NestedField ours : added) {
      requireValueForOldRows(path, ours, "copy");
      merged.add(withNewIds(ours));
    }
    requireDistinctNames(path, merged, source);
    return inOrder(merged, base, copy);
  }

  /** The old field is null if both sides added this one. */
  private NestedField field(
      String path, @Nullable NestedField old, NestedField ours, NestedField theirs) {
    sourceIds.put(ours.fieldId(), theirs.fieldId());
    String name = path + ours.name();
    NestedField ancestor = old == null ? ours : old;
    boolean renamed = !ours.name().equals(ancestor.name());
    if (renamed && !theirs.name().equals(ancestor.name()) && !theirs.name().equals(ours.name())) {
      clashes.add(
          "the copy renamed column %s to %s, and the source to %s"
              .formatted(path + ancestor.name(), ours.name(), theirs.name()));
    }
    if (ours.isOptional() != theirs.isOptional() && (old == null || old.isOptional())) {
      String side = ours.isRequired() ? "copy" : "source";
      clashes.add("column " + name + " is required in the " + side + " only");
    }
    if (old == null && !Objects.equals(ours.initialDefault(), theirs.initialDefault())) {
      clashes.add("both added column " + name + ", with different defaults");
    }
    NestedField.Builder merged =
        NestedField.from(theirs)
            .withName(renamed ? ours.name() : theirs.name())
            .ofType(type(name, old == null ? null : old.type(), ours.type(), theirs.type()))
            .isOptional(ours.isOptional() || theirs.isOptional())
            .withDoc(Objects.equals(theirs.doc(), ancestor.doc()) ? ours.doc() : theirs.doc());
    if (Objects.equals(theirs.writeDefault(), ancestor.writeDefault()) && clashes.isEmpty()) {
      merged.withWriteDefault(ours.writeDefaultLiteral());
    }
    return merged.build();
  }

  private Type type(String name, @Nullable Type old, Type ours, Type theirs) {
    boolean sameKind =
        ours.typeId() == theirs.typeId() && (old == null || old.typeId() == ours.typeId());
    if (sameKind && ours.isStructType()) {
      Types.StructType base = old == null ? Types.StructType.of() : old.asStructType();
      return Types.StructType.of(
          struct(name + ".", base, ours.asStructType(), theirs.asStructType()));
    } else if (sameKind && ours.isNestedType()) {
      List<NestedField> parts = new ArrayList<>();
      for (int at = 0; at < ours.asNestedType().fields().size(); at++) {
        parts.add(
            field(
                name + ".", old == null ? null : part(old, at), part(ours, at), part(theirs, at)));
      }
      return SchemaHistory.nested(ours, parts);
    } else if (old == null
        ? ours.equals(theirs)
        : SchemaHistory.widensTo(old, ours) && SchemaHistory.widensTo(old, theirs)) {
      return SchemaHistory.widensTo(ours, theirs) ? theirs : ours;
    }
    clashes.add(
        "column %s is %s in the copy and %s in the source%s"
            .formatted(
                name,
                SchemaChange.describe(ours),
                SchemaChange.describe(theirs),
                old == null ? "" : ", and was " + SchemaChange.describe(old)));
    return theirs;
  }

  private NestedField withNewIds(NestedField ours) {
    int id = ++lastId;
    Type type = TypeUtil.assignFreshIds(ours.type(), () -> ++lastId);
    NestedField fresh = NestedField.from(ours).withId(id).ofType(type).build();
    link(ours, fresh);
    return fresh;
  }

  private void link(NestedField ours, NestedField fresh) {
    sourceIds.put(ours.fieldId(), fresh.fieldId());
    if (ours.type().isNestedType()) {
      for (int at = 0; at < ours.type().asNestedType().fields().size(); at++) {
        link(part(ours.type(), at), part(fresh.type(), at));
      }
    }
  }

  /** The source's order stands, unless the copy moved a column or put one among the old ones. */
  private List<NestedField> inOrder(
      List<NestedField> merged, Types.StructType base, Types.StructType copy) {
    List<Integer> now = copy.fields().stream().map(NestedField::fieldId).toList();
    List<Integer> kept =
        base.fields().stream().map(NestedField::fieldId).filter(now::contains).toList();
    if (!now.subList(0, kept.size()).equals(kept)) {
      List<Integer> order = now.stream().map(this::sourceIdOf).toList();
      merged.sort(
          Comparator.comparingInt(
              each -> Math.floorMod(order.indexOf(each.fieldId()), order.size() + 1)));
    }
    return merged;
  }

  private void requireValueForOldRows(String path, NestedField added, String side) {
    if (added.isRequired() && added.initialDefault() == null) {
      clashes.add(
          "the %s added the required column %s, which the other's rows lack"
              .formatted(side, path + added.name()));
    }
  }

  private void requireDistinctNames(
      String path, List<NestedField> merged, Types.StructType source) {
    for (NestedField field : merged) {
      NestedField before = source.field(field.fieldId());
      if ((before == null || !before.name().equals(field.name()))
          && merged.stream().filter(each -> each.name().equalsIgnoreCase(field.name())).count()
              > 1) {
        clashes.add("two different columns would be called " + path + field.name());
      }
    }
  }

  private int earlierId(NestedField old) {
    return earlierIds.getOrDefault(old.fieldId(), old.fieldId());
  }

  private static @Nullable NestedField takeNamesake(List<NestedField> added, NestedField theirs) {
    Optional<NestedField> found =
        added.stream().filter(ours -> ours.name().equalsIgnoreCase(theirs.name())).findFirst();
    found.ifPresent(added::remove);
    return found.orElse(null);
  }

  private static boolean differs(NestedField old, NestedField now) {
    return !old.name().equals(now.name())
        || !SchemaChange.describe(old.type()).equals(SchemaChange.describe(now.type()));
  }

  private static NestedField part(Type nested, int position) {
    return nested.asNestedType().fields().get(position);
  }
}
