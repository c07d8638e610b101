package io.calve.editor;

import io.calve.format.avro.ManifestStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * Writes the manifests of one snapshot, on the driver or in a task: one for each kind of content
 * and spec, and a further one whenever that is full. Not for several threads.
 *
 * <p>It writes no DELETED entry. Such an entry would keep a file's path and bounds, let a purge
 * reach a file that is not the table's, and have Iceberg's own expiry delete a file that has come
 * back.
 */
public final class ManifestWriters implements AutoCloseable {
  private final int format;
  private final IntFunction<PartitionSpec> specs;
  private final long snapshotId;
  private final Supplier<OutputFile> files;
  private final Map<List<Object>, Open<?>> open = new LinkedHashMap<>();
  private final List<ListedManifest> written = new ArrayList<>();
  private long targetBytes = Long.MAX_VALUE;
  private @Nullable Long firstRowId;
  private boolean addsAgain;

  /**
   * @param specs gives the spec to write with, for the spec id of a file
   */
  public ManifestWriters(
      int format, IntFunction<PartitionSpec> specs, long snapshotId, Supplier<OutputFile> files) {
    this.format = format;
    this.specs = specs;
    this.snapshotId = snapshotId;
    this.files = files;
  }

  /** The size at which a table wants its manifests to end. */
  public static long targetBytes(TableMetadata table) {
    return table.propertyAsLong(
        TableProperties.MANIFEST_TARGET_SIZE_BYTES,
        TableProperties.MANIFEST_TARGET_SIZE_BYTES_DEFAULT);
  }

  public ManifestWriters fullAt(long bytes) {
    targetBytes = bytes;
    return this;
  }

  /** For the entries of this manifest, which say their row ids themselves if it has any. */
  public ManifestWriters inPlaceOf(ManifestFile manifest) {
    firstRowId = manifest.firstRowId();
    return this;
  }

  /**
   * Marks the data files that it {@link #keep keeps} as ADDED, for a snapshot that brings them into
   * a new history.
   */
  public ManifestWriters addingAgain(boolean added) {
    addsAgain = added;
    return this;
  }

  /** A file that is new, and gets the snapshot's sequence number and fresh row ids. */
  public void add(DataFile file) {
    writerFor(file).add(file);
  }

  /**
   * A file with the sequence numbers of an entry, which decide the deletes that apply to it. It
   * keeps its row ids.
   */
  public void keep(ContentFile<?> file, ContentFile<?> entry) {
    keep(
        file,
        Objects.requireNonNullElse(entry.dataSequenceNumber(), 0L),
        entry.fileSequenceNumber());
  }

  public void keep(ContentFile<?> file, long dataSequence, @Nullable Long fileSequence) {
    writerFor(file)
        .keep(ChangedEntries.under(specs.apply(file.specId()), file), dataSequence, fileSequence);
  }

  /**
   * A new deletion vector. A DELETE in flight looks only for ADDED ones, and would give the file a
   * second.
   */
  public void addVector(DeleteFile file, long dataSequence) {
    writerFor(file).add(ChangedEntries.under(specs.apply(file.specId()), file), dataSequence);
  }

  /** Completes the manifests. There is none without an entry. */
  public List<ListedManifest> finish() {
    open.values().forEach(each -> written.add(each.finish()));
    open.clear();
    return written;
  }

  /** Closes what was not finished, after a failure. */
  @Override
  public void close() {
    open.values()
        .forEach(
            each -> {
              try {
                each.writer.close();
              } catch (IOException | RuntimeException alsoFailed) {
                // The first failure is the one to report.
              }
            });
  }

  private Open<?> writerFor(ContentFile<?> file) {
    boolean isData = file.content() == FileContent.DATA;
    List<Object> kind = List.of(isData, file.specId());
    Open<?> current = open.get(kind);
    if (current != null && current.writer.length() >= targetBytes) {
      open.remove(kind);
      written.add(current.finish());
    }
    return open.computeIfAbsent(kind, unused -> begin(isData, specs.apply(file.specId())));
  }

  private Open<?> begin(boolean isData, PartitionSpec spec) {
    if (!isData) {
      return new Open<>(
          ManifestFiles.writeDeleteManifest(format, spec, files.get(), snapshotId),
          DeleteFile.class,
          null);
    }
    // Iceberg's writer takes the row ids off an ADDED entry, so the draft has them as EXISTING.
    OutputFile draft = addsAgain && format > 2 ? new InMemoryOutputFile("draft.avro") : null;
    return new Open<>(
        ManifestFiles.write(format, spec, draft == null ? files.get() : draft, snapshotId),
        DataFile.class,
        draft);
  }

  private final class Open<F extends ContentFile<F>> {
    private final ManifestWriter<F> writer;
    private final Class<F> type;
    private final @Nullable OutputFile draft;
    private SnapshotTotals totals = SnapshotTotals.NONE;

    Open(ManifestWriter<F> writer, Class<F> type, @Nullable OutputFile draft) {
      this.writer = writer;
      this.type = type;
      this.draft = draft;
    }

    void add(ContentFile<?> file) {
      writer.add(type.cast(file));
      totals = totals.plus(SnapshotTotals.of(file));
    }

    void add(ContentFile<?> file, long dataSequence) {
      writer.add(type.cast(file), dataSequence);
      totals = totals.plus(SnapshotTotals.of(file));
    }

    void keep(ContentFile<?> file, long dataSequence, @Nullable Long fileSequence) {
      if (addsAgain && draft == null && type == DataFile.class) {
        add(file, dataSequence);
      } else {
        writer.existing(type.cast(file), snapshotId, dataSequence, fileSequence);
        totals = totals.plus(SnapshotTotals.of(file));
      }
    }

    ListedManifest finish() {
      try {
        writer.close();
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot write a manifest", e);
      }
      ManifestFile file = writer.toManifestFile();
      Long rowId = type == DataFile.class ? firstRowId : null;
      if (draft == null) {
        return new ListedManifest(
            file,
            file.path(),
            file.length(),
            rowId,
            totals,
            type == DataFile.class && !file.hasExistingFiles());
      }
      OutputFile to = files.get();
      return new ListedManifest(
          file,
          to.location(),
          ManifestStatus.allAdded(draft.toInputFile(), to),
          rowId,
          totals,
          true);
    }
  }
}
