package io.calve.ledger;

import io.calve.work.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.InternalData;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Sorts the paths in a table's manifests into segments, a bounded number at a time. */
final class ManifestPaths {
  private static final int ENTRIES_IN_MEMORY = 200_000;
  private static final int DELETED = 2;

  // Iceberg's ManifestReader passes over DELETED entries, which are the point here.
  private static final Schema PROJECTION =
      new Schema(
          NestedField.required(0, "status", Types.IntegerType.get()),
          NestedField.optional(1, "snapshot_id", Types.LongType.get()),
          NestedField.required(
              2, "data_file", Types.StructType.of(DataFile.FILE_PATH, DataFile.FILE_SIZE)));

  /** A manifest, and whether its live files, its removed ones or both are wanted. */
  record Part(ManifestFile manifest, boolean live, boolean removed) {
    long entries() {
      long liveFiles = count(manifest.addedFilesCount()) + count(manifest.existingFilesCount());
      return (live ? liveFiles : 0) + (removed ? count(manifest.deletedFilesCount()) : 0);
    }

    // Old manifest lists have no counts; an entry takes some dozens of bytes.
    private long count(@Nullable Integer files) {
      return files == null ? manifest.length() / 100 : files;
    }
  }

  private final FileIO io;
  private final TableMetadata table;
  private final PathKeys keys;
  private final Threads threads;
  private final Supplier<@Nullable OutputFile> spill;

  ManifestPaths(
      FileIO io, TableMetadata table, Threads threads, Supplier<@Nullable OutputFile> spill) {
    this.io = io;
    this.table = table;
    this.keys = PathKeys.of(io);
    this.threads = threads;
    this.spill = spill;
  }

  /** The files that are not in {@code recorded}. */
  List<Segment> unrecorded(List<Part> parts, List<Segment> recorded) {
    return segments(parts, recorded, false);
  }

  /** The files of a snapshot, and a key for each source file whose rewritten rows it holds. */
  List<Segment> live(Snapshot snapshot) {
    List<Part> parts =
        UnseenManifests.manifests(io, snapshot).stream()
            .map(manifest -> new Part(manifest, true, false))
            .toList();
    return segments(parts, List.of(), true);
  }

  private List<Segment> segments(List<Part> parts, List<Segment> except, boolean withSources) {
    List<List<Part>> groups = groups(parts);
    List<Segment> segments = new ArrayList<>();
    for (List<Part> group : groups) {
      List<Registration> entries = new ArrayList<>();
      threads.map(group, part -> read(part, withSources)).forEach(entries::addAll);
      // Of one path that was added twice, the later file counts.
      entries.sort(Registration.BY_KEY.thenComparingLong(entry -> -entry.timestampMillis()));
      Lookup lookup = new Lookup(io, except);
      entries.removeIf(entry -> lookup.find(entry.key()) != null);
      if (!entries.isEmpty()) {
        segments.add(Segment.of(entries, groups.size() > 1 ? spill.get() : null));
      }
    }
    return segments;
  }

  private static List<List<Part>> groups(List<Part> parts) {
    List<List<Part>> groups = new ArrayList<>();
    long entries = 0;
    for (Part part : parts) {
      if (groups.isEmpty() || entries + part.entries() > ENTRIES_IN_MEMORY) {
        groups.add(new ArrayList<>());
        entries = 0;
      }
      groups.get(groups.size() - 1).add(part);
      entries += part.entries();
    }
    return groups;
  }

  private List<Registration> read(Part part, boolean withSources) {
    ManifestFile manifest = part.manifest();
    long inherited = Objects.requireNonNullElse(manifest.snapshotId(), Registration.INHERITED);
    List<Registration> entries = new ArrayList<>();
    try (CloseableIterable<StructLike> rows =
        InternalData.read(FileFormat.AVRO, io.newInputFile(manifest)).project(PROJECTION).build()) {
      for (StructLike row : rows) {
        if (row.get(0, Integer.class) == DELETED ? part.removed() : part.live()) {
          long snapshotId = Objects.requireNonNullElse(row.get(1, Long.class), inherited);
          Snapshot snapshot = table.snapshot(snapshotId);
          long millis = snapshot == null ? 0 : snapshot.timestampMillis();
          StructLike file = row.get(2, StructLike.class);
          String path = file.get(0, CharSequence.class).toString();
          entries.add(
              new Registration(keys.key(path), file.get(1, Long.class), snapshotId, millis));
          String source = withSources ? PathKeys.rewrittenPrefixOf(path) : null;
          if (source != null) {
            entries.add(Registration.of(source, 0));
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return entries;
  }
}
