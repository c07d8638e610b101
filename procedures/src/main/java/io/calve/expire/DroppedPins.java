package io.calve.expire;

import io.calve.cleanup.DroppedCopies;
import io.calve.expire.TableUnderPolicy.ExpiryArguments;
import io.calve.ownership.Dependents;
import io.calve.records.CopyMark;
import io.calve.records.Offshoot;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import io.calve.transaction.TableTransaction;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.TableMetadata;

/**
 * Releases the pins of copies that were dropped past Calve. The first expiry that finds one notes
 * the time, so that {@code max-age} is left in which to register the copy again.
 */
final class DroppedPins {
  private final TableUnderPolicy state;
  private final Instant now;
  private final Map<Pin, List<TableMetadata>> dropped = new HashMap<>();
  private final List<Pin> back = new ArrayList<>();

  DroppedPins(TableUnderPolicy state, ExpiryArguments request, DroppedCopies copies) {
    this.state = state;
    this.now = request.now();
    for (Pin pin : Pin.all(state.metadata())) {
      PinRecord record = pin.record();
      if (record != null && !pin.tagLost()) {
        copies.remainsOf(state.table(), record).ifPresent(last -> dropped.put(pin, last));
        if (record.droppedAt() != null && !dropped.containsKey(pin)) {
          back.add(pin);
        }
      }
    }
  }

  boolean isEmpty() {
    return dropped.isEmpty() && back.isEmpty();
  }

  /** Whether it has committed. */
  boolean settle(boolean dryRun, Consumer<String> notes) {
    Map<Pin, Instant> since = new HashMap<>();
    dropped.forEach((pin, last) -> since.put(pin, droppedSince(pin, last)));
    since.forEach(
        (pin, time) ->
            notes.accept(
                isOver(time)
                    ? "%s the pin of %s, which was dropped."
                        .formatted(dryRun ? "Would release" : "Released", pin.copyLabel())
                    : "%s was dropped. Its pin goes after %s, unless it is registered again."
                        .formatted(
                            pin.copyLabel(),
                            time.plus(state.policy().maxAge()).truncatedTo(ChronoUnit.SECONDS))));
    if (dryRun || isEmpty()) {
      return false;
    }
    TableTransaction.update(
        state.table(),
        "release the pins of dropped copies on " + state.table().name(),
        (base, builder) -> {
          for (Pin pin : Pin.all(base)) {
            Instant time = since.get(pin);
            PinRecord record = pin.record();
            if (record != null && time != null && isOver(time)) {
              release(pin, record, base, builder);
            } else if (record != null
                && (time == null ? back.contains(pin) : !time.equals(record.droppedAt()))) {
              builder.setProperties(record.withDroppedAt(time).toProperties(pin.name(), base));
            }
          }
        });
    return !state
        .table()
        .metadata()
        .metadataFileLocation()
        .equals(state.metadata().metadataFileLocation());
  }

  /** An erasure must still learn of the files that the copy has written. */
  private void release(
      Pin pin, PinRecord record, TableMetadata base, TableMetadata.Builder builder) {
    builder.removeRef(pin.name()).removeProperties(pin.properties());
    for (TableMetadata last : dropped.getOrDefault(pin, List.of())) {
      if (Dependents.hasWritten(last) || CopyMark.conditionOf(last).isPresent()) {
        builder.setProperties(
            new Offshoot(record.copy(), record.copyUuid(), last.location()).toProperties(base));
      }
    }
  }

  /** A commit since then shows that it was in use, in a catalog that is not known here. */
  private Instant droppedSince(Pin pin, List<TableMetadata> last) {
    return Optional.ofNullable(pin.record())
        .map(PinRecord::droppedAt)
        .filter(
            time -> last.stream().allMatch(each -> each.lastUpdatedMillis() <= time.toEpochMilli()))
        .orElse(now.truncatedTo(ChronoUnit.MILLIS));
  }

  private boolean isOver(Instant droppedAt) {
    return Duration.between(droppedAt, now).compareTo(state.policy().maxAge()) >= 0;
  }
}
