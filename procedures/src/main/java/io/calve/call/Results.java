package io.calve.call;

import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;

/** Adds to the results of any action, each of which is a record with {@code notes}. */
final class Results {
  private Results() {}

  /** Puts notes about the call as a whole on its first result. */
  @SuppressWarnings("unchecked")
  static <R> List<R> notedOnFirst(List<R> results, List<String> notes) {
    if (results.isEmpty() || notes.isEmpty()) {
      return List.copyOf(results);
    }
    List<R> noted = new ArrayList<>(results);
    R first = noted.get(0);
    RecordComponent[] parts = first.getClass().getRecordComponents();
    Object[] values = new Object[parts.length];
    try {
      for (int i = 0; i < parts.length; i++) {
        Object value = parts[i].getAccessor().invoke(first);
        values[i] =
            parts[i].getName().equals("notes")
                ? ListUtils.union((List<String>) value, notes)
                : value;
      }
      Class<?>[] types = Stream.of(parts).map(RecordComponent::getType).toArray(Class<?>[]::new);
      noted.set(0, (R) first.getClass().getConstructor(types).newInstance(values));
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
    return List.copyOf(noted);
  }
}
