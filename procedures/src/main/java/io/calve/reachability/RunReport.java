package io.calve.reachability;

import io.calve.storage.Deleter;
import io.calve.storage.TableStorage;
import io.calve.work.Progress;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.collections4.ListUtils;
import org.jspecify.annotations.Nullable;

/**
 * Tells the log, and a view, what the call on this thread does to files. Its threads inherit who
 * listens.
 */
public final class RunReport {
  /** Files of unknown size have this one. */
  public static final long UNKNOWN_SIZE = -1;

  private static final InheritableThreadLocal<@Nullable List<Listener>> LISTENERS =
      new InheritableThreadLocal<>();

  /** What became of a file. */
  public enum Action {
    DELETED,
    REJECTED
  }

  /** Several threads may tell it at once. */
  public interface Listener {
    /**
     * @param table null for the one that the call is working on
     * @param reason holds no value of a row
     */
    void files(@Nullable String table, Action action, String reason, List<TableFile> files);

    default void policy(Map<String, String> applied) {}
  }

  private RunReport() {}

  public static <T> T during(Listener listener, Supplier<T> work) {
    List<Listener> before = listeners();
    LISTENERS.set(ListUtils.union(before, List.of(listener)));
    try {
      return work.get();
    } finally {
      LISTENERS.set(before);
    }
  }

  /** Whether it is worth a request to learn a file's size. */
  public static boolean isHeard() {
    return !listeners().isEmpty();
  }

  /** The files that went, or in a dry run would. */
  public static void deleted(
      @Nullable String table,
      String reason,
      List<TableFile> files,
      List<Deleter.Failure> failures) {
    Progress.files("deleted", files.size() - failures.size());
    if (isHeard()) {
      Set<String> left = failures.stream().map(Deleter.Failure::path).collect(Collectors.toSet());
      List<TableFile> gone = files.stream().filter(file -> !left.contains(file.path())).toList();
      listeners().forEach(each -> each.files(table, Action.DELETED, reason, gone));
    }
  }

  /** Deletes files whose kind only their path tells, as {@link TableStorage#delete} does. */
  public static void delete(TableStorage storage, String reason, Collection<String> paths) {
    List<TableFile> files =
        paths.stream()
            .map(
                path ->
                    new TableFile(
                        path.contains("/metadata/") || path.contains("/_calve")
                            ? TableFile.Kind.METADATA
                            : TableFile.Kind.DATA,
                        path,
                        UNKNOWN_SIZE))
            .toList();
    storage.delete(paths, failures -> deleted(null, reason, files, failures));
  }

  public static void rejected(TableFile file, String reason) {
    listeners().forEach(each -> each.files(null, Action.REJECTED, reason, List.of(file)));
  }

  public static void policy(Map<String, String> applied) {
    listeners().forEach(each -> each.policy(applied));
  }

  private static List<Listener> listeners() {
    return Objects.requireNonNullElse(LISTENERS.get(), List.of());
  }
}
