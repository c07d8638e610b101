package io.calve.storage;

import io.calve.error.Failures;
import io.calve.storage.ManifestIndex.Manifest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * Reads all that a manifest list or a manifest says, where the paths from {@link ManifestIndex} are
 * too little.
 */
public final class Manifests {
  private Manifests() {}

  /**
   * Gives each live data or delete file, with its metrics and all that it inherits. It takes one
   * request, and fails as {@link ManifestIndex} does.
   */
  public static void forEach(
      FileIO io,
      ManifestFile manifest,
      Map<Integer, PartitionSpec> specs,
      Consumer<ContentFile<?>> consumer) {
    FileIO source = manifest.keyMetadata() == null ? FetchedFile.of(io, manifest.path()) : io;
    // Iceberg's reader takes a file that is cut short for a shorter one, and trusts every length.
    ManifestIndex.files(source, Manifest.of(manifest), (path, size) -> {});
    decode(source, manifest, specs, consumer);
  }

  /** The same for content that was made of the manifest, in memory. */
  public static void forEachIn(
      InputFile content,
      ManifestFile manifest,
      Map<Integer, PartitionSpec> specs,
      Consumer<ContentFile<?>> consumer) {
    decode(new FetchedFile(content), manifest, specs, consumer);
  }

  private static void decode(
      FileIO source,
      ManifestFile manifest,
      Map<Integer, PartitionSpec> specs,
      Consumer<ContentFile<?>> consumer) {
    try (ManifestReader<? extends ContentFile<?>> reader =
        decoding(source, () -> open(source, manifest, specs))) {
      Iterator<? extends ContentFile<?>> files = decoding(source, reader::iterator);
      while (decoding(source, files::hasNext)) {
        consumer.accept(decoding(source, files::next));
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the manifest " + manifest.path(), e);
    }
  }

  private static ManifestReader<? extends ContentFile<?>> open(
      FileIO io, ManifestFile manifest, Map<Integer, PartitionSpec> specs) {
    return manifest.content() == ManifestContent.DATA
        ? ManifestFiles.read(manifest, io, specs)
        : ManifestFiles.readDeleteManifest(manifest, io, specs);
  }

  private static <T> T decoding(FileIO source, Supplier<T> step) {
    return source instanceof FetchedFile fetched ? fetched.decode(step) : step.get();
  }

  /** The same for the data files that one of Iceberg's scans plans, each with its deletes. */
  public static void forEach(TableScan scan, Consumer<FileScanTask> each) {
    try (CloseableIterable<FileScanTask> tasks = scan.planFiles()) {
      tasks.forEach(each);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * The manifests of a snapshot. {@link Snapshot#allManifests} would spend a second request on the
   * list's length, and keep the result in the snapshot for good.
   */
  public static List<ManifestFile> listedBy(FileIO io, Snapshot snapshot) {
    return listedBy(io, snapshot, length -> {});
  }

  /** The same, and tells the length of a list that is a plain file. */
  public static List<ManifestFile> listedBy(FileIO io, Snapshot snapshot, LongConsumer length) {
    String list = snapshot.manifestListLocation();
    if (list == null || snapshot.keyId() != null) {
      return snapshot.allManifests(io);
    }
    FetchedFile fetched = FetchedFile.of(io, list);
    // Iceberg's reader takes a list that is cut short for a shorter one.
    length.accept(ManifestIndex.manifests(fetched, snapshot, manifest -> {}));
    return fetched.decode(() -> twinOf(snapshot).allManifests(fetched));
  }

  /**
   * The snapshot as if its list, which must be a plain file, lacked some manifests. Iceberg's scans
   * have no filter on those.
   */
  public static Snapshot without(FileIO io, Snapshot snapshot, Set<String> manifests) {
    String list = snapshot.manifestListLocation();
    ByteArrayOutputStream kept = new ByteArrayOutputStream();
    try (InputStream in = InputFiles.of(io, list).newStream();
        DataFileStream<GenericRecord> rows = new DataFileStream<>(in, new GenericDatumReader<>());
        DataFileWriter<GenericRecord> out =
            new DataFileWriter<>(new GenericDatumWriter<GenericRecord>())
                .create(rows.getSchema(), kept)) {
      for (GenericRecord row : rows) {
        if (!manifests.contains(row.get(ManifestFile.PATH.name()).toString())) {
          out.append(row);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + list, e);
    }
    Snapshot twin = twinOf(snapshot);
    twin.allManifests(new FetchedFile(new InMemoryInputFile(list, kept.toByteArray())));
    return twin;
  }

  /** One that has not read its list yet. It keeps what it reads first. */
  private static Snapshot twinOf(Snapshot snapshot) {
    return SnapshotParser.fromJson(SnapshotParser.toJson(snapshot));
  }

  /** Those that hold a live file. */
  public static List<ManifestFile> liveIn(FileIO io, Snapshot snapshot) {
    return listedBy(io, snapshot).stream()
        .filter(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles())
        .toList();
  }

  /** Those in which the snapshot itself has marked files as removed. */
  public static List<ManifestFile> removingIn(FileIO io, Snapshot snapshot) {
    long id = snapshot.snapshotId();
    return listedBy(io, snapshot).stream()
        .filter(
            manifest ->
                manifest.hasDeletedFiles()
                    && Objects.requireNonNullElse(manifest.snapshotId(), id) == id)
        .toList();
  }

  /**
   * A FileIO of one file in memory. What then fails to read it is the content, and never storage.
   */
  record FetchedFile(InputFile file) implements FileIO {
    static FetchedFile of(FileIO io, String path) {
      try (InputStream in = InputFiles.of(io, path).newStream()) {
        return new FetchedFile(new InMemoryInputFile(path, in.readAllBytes()));
      } catch (ChecksumException e) {
        throw damaged(path, e);
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot read " + path, e);
      }
    }

    /**
     * Runs one of Iceberg's readers, and calls its failure {@link ManifestIndex#isDamaged damage}.
     */
    <T> T decode(Supplier<T> reader) {
      try {
        return reader.get();
      } catch (RuntimeException e) {
        throw damaged(file.location(), e);
      }
    }

    @Override
    public InputFile newInputFile(String path) {
      return file;
    }

    @Override
    public OutputFile newOutputFile(String path) {
      throw new UnsupportedOperationException("It only reads");
    }

    @Override
    public void deleteFile(String path) {
      throw new UnsupportedOperationException("It only reads");
    }

    private static UncheckedIOException damaged(String path, Exception cause) {
      return new UncheckedIOException(
          "Cannot read " + path, new AvroBlocks.Damaged(Failures.describe(cause)));
    }
  }

  /** The manifests that hold a live file. Empty if the snapshot's list is missing or damaged. */
  public static Optional<List<ManifestFile>> liveIfWhole(FileIO io, @Nullable Snapshot snapshot) {
    try {
      return Optional.of(snapshot == null ? List.of() : liveIn(io, snapshot));
    } catch (RuntimeException failure) {
      if (Absence.caused(failure) || ManifestIndex.isDamaged(failure)) {
        return Optional.empty();
      }
      throw failure;
    }
  }
}
