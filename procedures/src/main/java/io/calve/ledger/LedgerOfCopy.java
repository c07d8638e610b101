package io.calve.ledger;

import io.calve.ledger.LedgerProperty.Coverage;
import io.calve.storage.Deleter;
import io.calve.storage.OutputFiles;
import io.calve.work.Threads;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** Writes the first ledger of a copy. */
public final class LedgerOfCopy {
  private LedgerOfCopy() {}

  /**
   * Gives a copy its own ledger, of the files that came in with {@code asOf} or before it. See
   * {@link LedgerRaces}.
   *
   * @param asOf the snapshot that is copied; null if the source is empty
   * @return the properties to set on the copy; none if the source has no ledger
   */
  public static Map<String, String> duplicate(
      FileIO sourceIo,
      TableMetadata source,
      @Nullable Snapshot asOf,
      FileIO copyIo,
      String copyUuid,
      String copyLocation) {
    List<Segment> segments = Ledger.property(source).segments();
    if (segments.isEmpty() || asOf == null) {
      return Map.of();
    }
    Lineage lineage = new Lineage(source, asOf);
    return first(
        () ->
            new MergedEntries(sourceIo, segments)
                .stream()
                    .flatMap(entry -> lineage.asOfEnd(entry).stream())
                    .map(entry -> entry.from(Registration.INHERITED, entry.timestampMillis())),
        copyIo,
        copyUuid,
        copyLocation);
  }

  /**
   * Gives a copy of a Hive table a ledger of the files that it has copied or rewritten, which no
   * manifest names.
   */
  public static Map<String, String> ofImport(
      List<Segment> imported, FileIO io, TableMetadata copy) {
    long now = System.currentTimeMillis();
    return first(
        () ->
            new MergedEntries(io, imported)
                .stream()
                    .filter(entry -> entry.placement() != Registration.Placement.IN_PLACE)
                    .map(entry -> entry.from(Registration.INHERITED, now)),
        io,
        copy.uuid(),
        copy.location());
  }

  private static Map<String, String> first(
      Supplier<Stream<Registration>> entries, FileIO copyIo, String copyUuid, String copyLocation) {
    String folder = Ledger.folder(copyLocation, copyUuid);
    String file = LedgerProperty.newLocation(folder, 1);
    try {
      Segment segment =
          Segment.write(entries.get().iterator(), copyUuid, OutputFiles.of(copyIo, file));
      return Map.of(
          Ledger.PROPERTY,
          new LedgerProperty(copyUuid, folder, 1, Coverage.NOTHING, List.of(segment)).toJson());
    } catch (RuntimeException e) {
      new Deleter(copyIo, Threads.DEFAULT).delete(List.of(file));
      throw e;
    }
  }
}
