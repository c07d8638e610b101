package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.storage.OutputFiles;
import io.calve.transfer.ManifestListWriter;
import io.calve.transfer.SnapshotTotals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * Writes manifests again with some files replaced or left out. A copy has no DELETED entry, because
 * that would keep a file's path, partition and bounds.
 */
final class ManifestCopies {
  static final int AT_ONCE = 8;

  /**
   * What a snapshot lists in place of a manifest.
   *
   * @param listed null if no file is left
   * @param removed the files that it no longer has
   * @param added those that replace them
   */
  record Copy(
      ManifestListWriter.@Nullable Row listed, SnapshotTotals removed, SnapshotTotals added) {
    static Copy unchanged(ManifestFile manifest) {
      return new Copy(row(manifest, manifest), SnapshotTotals.NONE, SnapshotTotals.NONE);
    }
  }

  private final TableHandle table;
  private final int format;
  private final Map<Integer, PartitionSpec> specs;
  private final Consumer<String> written;

  ManifestCopies(
      TableHandle table,
      TableMetadata state,
      Map<Integer, PartitionSpec> specs,
      Consumer<String> written) {
    this.table = table;
    this.format = state.formatVersion();
    this.specs = specs;
    this.written = written;
  }

  /** Gives the live files. */
  void forEach(ManifestFile manifest, Consumer<ContentFile<?>> consumer) {
    try (ManifestReader<? extends ContentFile<?>> reader =
        manifest.content() == ManifestContent.DATA
            ? ManifestFiles.read(manifest, table.io(), specs)
            : ManifestFiles.readDeleteManifest(manifest, table.io(), specs)) {
      reader.forEach(consumer);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the manifest " + manifest.path(), e);
    }
  }

  Copy ofData(
      ManifestFile manifest, long snapshotId, Function<DataFile, Optional<DataFile>> change) {
    return copy(
        manifest,
        snapshotId,
        ManifestFiles.read(manifest, table.io(), specs),
        file ->
            ManifestFiles.write(format, specs.get(manifest.partitionSpecId()), file, snapshotId),
        change);
  }

  Copy ofDeletes(
      ManifestFile manifest, long snapshotId, Function<DeleteFile, Optional<DeleteFile>> change) {
    return copy(
        manifest,
        snapshotId,
        ManifestFiles.readDeleteManifest(manifest, table.io(), specs),
        file ->
            ManifestFiles.writeDeleteManifest(
                format, specs.get(manifest.partitionSpecId()), file, snapshotId),
        change);
  }

  /** A new Avro file in the table's metadata folder. */
  OutputFile newFile(String start) {
    String name = start + DataFileRewrite.FILE_PREFIX + UUID.randomUUID() + ".avro";
    String path = table.operations().metadataFileLocation(name);
    written.accept(path);
    return OutputFiles.of(table.io(), path);
  }

  private <F extends ContentFile<F>> Copy copy(
      ManifestFile manifest,
      long snapshotId,
      ManifestReader<F> reader,
      Function<OutputFile, ManifestWriter<F>> create,
      Function<F, Optional<F>> change) {
    SnapshotTotals removed = SnapshotTotals.NONE;
    SnapshotTotals added = SnapshotTotals.NONE;
    ManifestWriter<F> writer = null;
    try (reader;
        CloseableGroup open = new CloseableGroup() {}) {
      for (F file : reader) {
        F next = change.apply(file).orElse(null);
        if (next == null || !next.location().equals(file.location())) {
          removed = removed.plus(SnapshotTotals.of(file));
          added = next == null ? added : added.plus(SnapshotTotals.of(next));
        }
        if (next != null) {
          if (writer == null) {
            writer = create.apply(newFile(""));
            open.addCloseable(writer);
          }
          long sequence = Objects.requireNonNullElse(file.dataSequenceNumber(), 0L);
          writer.existing(next, snapshotId, sequence, file.fileSequenceNumber());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot rewrite the manifest " + manifest.path(), e);
    }
    return new Copy(writer == null ? null : row(writer.toManifestFile(), manifest), removed, added);
  }

  private static ManifestListWriter.Row row(ManifestFile manifest, ManifestFile original) {
    return new ManifestListWriter.Row(manifest, manifest.path(), original.firstRowId());
  }
}
