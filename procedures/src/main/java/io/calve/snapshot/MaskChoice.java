package io.calve.snapshot;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.columns.SchemasAndSpecs;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.records.CopyMark;
import io.calve.records.Mask;
import io.calve.snapshot.CopyCall.SnapshotArguments;
import io.calve.text.Keywords;
import io.calve.text.Sizes;
import io.calve.transfer.StateChoice;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Settles the mask of each copy of one call: the given one, else that of the copy which it
 * replaces, else that of its namespace or of the other copies of a pattern. So no later call lets a
 * table into a masked environment unmasked.
 */
final class MaskChoice {
  private final Catalogs catalogs;
  private final @Nullable Mask given;
  private final Map<TableName, Mask> existing = new ConcurrentHashMap<>();
  private final Map<NamespaceName, Optional<Mask>> ofNamespaces = new ConcurrentHashMap<>();
  private volatile @Nullable RuntimeException unreadable;
  private volatile boolean hasSeenACopy;

  MaskChoice(Catalogs catalogs, @Nullable Map<String, String> given, boolean isForMany) {
    this.catalogs = catalogs;
    this.given = given == null ? null : new Mask(given, List.of(), isForMany);
  }

  /**
   * For a pattern: finds the masks in force, and refuses before any table is copied.
   *
   * @return whether any table is masked
   */
  boolean check(TableRunner<?> runner, StateChoice state, boolean skips) {
    Threads threads = Threads.of(catalogs.spark()).atMost(8);
    threads.forEach(
        runner.choice().namespaces().stream()
            .map(runner::namesakeOf)
            .filter(catalogs::exists)
            .flatMap(namespace -> catalogs.list(namespace).stream())
            .toList(),
        this::learnFrom);
    boolean inherits =
        !existing.isEmpty()
            || runner.choice().namespaces().stream()
                .anyMatch(from -> inherited(from, runner.namesakeOf(from)).isPresent());
    if (given == null ? !inherits : given.expressions().isEmpty()) {
      return false;
    }
    List<Schema> schemas = new ArrayList<>();
    for (TableHandle source :
        threads.mapPresent(
            runner.choice().tables(), name -> ifReadable(() -> catalogs.find(name)))) {
      TableName name = runner.namesakeOf(source.name().namespace()).table(source.name().name());
      Optional<TableHandle> copy = ifReadable(() -> catalogs.find(name));
      Schema schema =
          ifReadable(() -> Optional.of(state.in(source.name(), source.metadata()).schema()))
              .orElse(source.metadata().schema());
      schemas.add(schema);
      if (skips && copy.isPresent()) {
        requireMasked(copy.get());
      } else {
        maskOf(source.name(), schema, source.metadata().schemas(), name, copy);
      }
    }
    requireEachColumnIn(schemas, "no Iceberg table of the pattern has the column");
    return true;
  }

  /** Has the namespaces of a pattern keep the given mask, also when their copies have expired. */
  List<String> keepOn(List<NamespaceName> namespaces) {
    List<NamespaceName> without = new ArrayList<>();
    for (NamespaceName namespace : namespaces) {
      if (given != null
          && (!given.expressions().isEmpty() || Mask.of(catalogs, namespace).isPresent())
          && !given.storeOn(catalogs, namespace)) {
        without.add(namespace);
      }
    }
    return without.isEmpty()
        ? List.of()
        : List.of(
            "The catalog does not store the mask with "
                + Sizes.some(without)
                + ". Pass mask in every call that copies a table there.");
  }

  /** The mask of one copy, if it has any. */
  Optional<ColumnMask> settle(
      SnapshotArguments request,
      SchemasAndSpecs layout,
      Optional<TableHandle> replaced,
      List<String> notes) {
    Optional<ColumnMask> mask =
        maskOf(request.source(), layout.schema(), layout.schemas(), request.table(), replaced);
    if (given != null && !given.isForMany()) {
      requireEachColumnIn(List.of(layout.schema()), request.source() + " has no column");
    }
    List<String> applied = mask.map(found -> found.toRecord().applied()).orElse(List.of());
    if (!applied.isEmpty()) {
      notes.add("Masked " + String.join(", ", applied) + ". A refresh keeps the mask.");
    }
    List<String> unmasked = ListUtils.removeAll(maskedIn(replaced), applied);
    if (!unmasked.isEmpty()) {
      notes.add("No longer masked: " + String.join(", ", unmasked) + ".");
    }
    return mask;
  }

  /** A table that is skipped must not pass for a masked one. */
  void requireMasked(TableHandle skipped) {
    Schema schema = skipped.metadata().schema();
    List<String> masked = Mask.columnsOf(skipped.metadata());
    for (String column : given == null ? Set.<String>of() : given.expressions().keySet()) {
      if (!ColumnMask.idsOf(schema, column).stream()
          .map(schema::findColumnName)
          .allMatch(masked::contains)) {
        throw ErrorCode.INVALID_MASK.exception(
            "Cannot skip %s: it exists, with no mask on %s. Pass if_exists => 'replace'.",
            skipped.name(), column);
      }
    }
  }

  private Optional<ColumnMask> maskOf(
      TableName source,
      Schema schema,
      List<Schema> history,
      TableName copy,
      Optional<TableHandle> replaced) {
    return Optional.ofNullable(given)
        .or(() -> replaced.flatMap(table -> Mask.of(table.metadata())))
        .or(() -> inherited(source.namespace(), copy.namespace()))
        .or(() -> Optional.of(ofNeighbours(copy)))
        .filter(mask -> !mask.expressions().isEmpty())
        .map(
            mask ->
                new ColumnMask(
                    catalogs.spark(), source, schema, history, mask, maskedIn(replaced)));
  }

  /** A copy within one environment is not masked twice. */
  private Optional<Mask> inherited(NamespaceName from, NamespaceName to) {
    return ofNamespace(to)
        .filter(mask -> !mask.expressions().isEmpty())
        .filter(mask -> !ofNamespace(from).equals(Optional.of(mask)));
  }

  private Optional<Mask> ofNamespace(NamespaceName namespace) {
    return ofNamespaces.computeIfAbsent(namespace, any -> Mask.of(catalogs, namespace));
  }

  private void learnFrom(TableName name) {
    try {
      for (TableHandle table : catalogs.find(name).stream().toList()) {
        if (CopyMark.of(table.metadata()).isPresent()) {
          Mask.of(table.metadata()).ifPresent(mask -> existing.put(name, mask));
          hasSeenACopy = true;
        }
      }
    } catch (RuntimeException e) {
      Failures.rethrowIfCancelled(e);
      unreadable = e;
    }
  }

  /** Where two differ, that of the copy's own namespace counts. */
  private Mask ofNeighbours(TableName copy) {
    RuntimeException failure = unreadable;
    if (failure != null && !hasSeenACopy) {
      throw ErrorCode.INVALID_MASK.exception(
          failure,
          "Cannot tell whether %s is to be masked: a table beside it cannot be read (%s). Call again, or pass mask, which is map() for none.",
          copy,
          Failures.describe(failure));
    }
    Map<String, String> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    existing.entrySet().stream()
        .filter(each -> each.getValue().isForMany())
        .sorted(
            Comparator.comparing(
                    (Map.Entry<TableName, Mask> each) ->
                        each.getKey().namespace().equals(copy.namespace()))
                .thenComparing(each -> each.getKey().toString()))
        .forEach(each -> all.putAll(each.getValue().expressions()));
    return new Mask(all, List.of(), true);
  }

  /** A misspelt column must not give a copy with the real values. */
  private void requireEachColumnIn(List<Schema> schemas, String otherwise) {
    for (String column : given == null ? Set.<String>of() : given.expressions().keySet()) {
      if (schemas.stream().allMatch(schema -> ColumnMask.idsOf(schema, column).isEmpty())) {
        throw ErrorCode.INVALID_MASK.exception(
            "Cannot use the mask: %s %s. %sCheck its name. A nested one is written as address.street.",
            otherwise,
            column,
            Keywords.didYouMean(
                column,
                schemas.stream().flatMap(each -> each.idToName().values().stream()).toList()));
      }
    }
  }

  private static List<String> maskedIn(Optional<TableHandle> copy) {
    return copy.map(table -> Mask.columnsOf(table.metadata())).orElse(List.of());
  }

  /** A table that cannot be read fails in its own turn. */
  private static <T> Optional<T> ifReadable(Supplier<Optional<T>> look) {
    try {
      return look.get();
    } catch (RuntimeException e) {
      Failures.rethrowIfCancelled(e);
      return Optional.empty();
    }
  }
}
