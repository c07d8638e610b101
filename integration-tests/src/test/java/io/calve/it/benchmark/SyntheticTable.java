package io.calve.it.benchmark;

import static org.apache.iceberg.types.Types.NestedField.optional;

import io.calve.it.support.Lake;
import io.calve.it.support.SameThread;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;

/**
 * A large table, built by Iceberg's own operations with its metadata held in memory. Its manifests
 * are real; its data files are empty, and exist only where a benchmark deletes or lists them.
 */
final class SyntheticTable implements TableOperations {
  private static final Schema SCHEMA =
      new Schema(
          optional(1, "id", Types.LongType.get()),
          optional(2, "day", Types.IntegerType.get()),
          optional(3, "amount", Types.LongType.get()));

  private static final FileTime LONG_AGO = FileTime.from(Instant.now().minus(Duration.ofDays(30)));

  private final Lake lake;
  private final String name;
  private final Storage storage;
  private final Path staged;
  private final Path folder;
  private final FileIO io;
  private TableMetadata metadata;
  private Set<Path> saved;
  private long files;

  SyntheticTable(Lake lake, Storage storage, String name) {
    this.lake = lake;
    this.name = name;
    this.storage = storage;
    this.staged = lake.dir().resolve(name);
    this.folder = storage == Storage.S3 ? DistantStore.get().onDisk(staged) : staged;
    io = storage.io();
    PartitionSpec spec = PartitionSpec.builderFor(SCHEMA).identity("day").build();
    metadata = TableMetadata.newTableMetadata(SCHEMA, spec, storage.location(staged), Map.of());
  }

  /**
   * Merges manifests up to 512 KiB. These entries compress so well that Iceberg's default would put
   * a million into one, and in a short history hardly ever merge.
   */
  SyntheticTable withSmallManifests() {
    table()
        .updateProperties()
        .set(TableProperties.MANIFEST_TARGET_SIZE_BYTES, Integer.toString(512 << 10))
        .commit();
    return this;
  }

  /**
   * One commit a day. Every tenth also replaces the files of the fifth day before it, so 10% of the
   * files become obsolete.
   */
  SyntheticTable withHistory(int snapshots, int filesEach) {

    List<DataFile> replaced = List.of();
    for (int day = 0; day < snapshots; day++) {
      List<DataFile> added = newFiles(day, filesEach, day % 10 == 4);
      if (day % 10 == 9) {
        var overwrite = onThisThread(table().newOverwrite());
        replaced.forEach(overwrite::deleteFile);
        added.forEach(overwrite::addFile);
        overwrite.commit();
      } else {
        append(added);
        replaced = day % 10 == 4 ? added : replaced;
      }
      if (day % 500 == 499) {
        // Lets go of the manifests that its snapshots have cached.
        metadata = TableMetadataParser.fromJson(TableMetadataParser.toJson(metadata));
      }
    }
    return this;
  }

  /** One commit, with a manifest for each day. The files are not on the disk. */
  SyntheticTable withOneSnapshot(int days, int filesEach) {
    var append = table().newFastAppend();
    for (int day = 0; day < days; day++) {
      append.appendManifest(manifestOf(newFiles(day, filesEach, false)));
    }
    append.commit();
    return this;
  }

  void append(List<DataFile> added) {
    var append = onThisThread(table().newAppend());
    added.forEach(append::appendFile);
    append.commit();
  }

  private ManifestFile manifestOf(List<DataFile> added) {
    var file = io.newOutputFile(metadataFileLocation("upto-" + files + ".avro"));
    var writer = ManifestFiles.write(metadata.formatVersion(), metadata.spec(), file, null);
    try (writer) {
      writer.addAll(added);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return writer.toManifestFile();
  }

  Table table() {
    return new BaseTable(this, name, report -> {});
  }

  List<DataFile> newFiles(int day, int count, boolean onDisk) {
    List<DataFile> created = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      long id = files++;
      String relative =
          "data/day="
              + day
              + "/"
              + id
              + "-"
              + Long.toHexString(id * 0x9E3779B97F4A7C15L)
              + ".parquet";
      if (onDisk) {
        touch(staged.resolve(relative));
      }
      Map<Integer, Long> counts = Map.of(1, 1000L, 2, 1000L, 3, 1000L);
      Metrics metrics =
          new Metrics(
              1000L,
              counts,
              counts,
              Map.of(1, 0L, 2, 0L, 3, 0L),
              null,
              bounds(id * 1000),
              bounds(id * 1000 + 999));
      created.add(
          DataFiles.builder(metadata.spec())
              .withPath(metadata.location() + "/" + relative)
              .withPartitionPath("day=" + day)
              .withFileSizeInBytes(1 << 20)
              .withMetrics(metrics)
              .build());
    }
    return created;
  }

  /** Puts the table into the catalog, and remembers its files for {@link #restore}. */
  SyntheticTable publish() {
    TableMetadataParser.write(
        metadata, io.newOutputFile(metadataFileLocation("00000-built.metadata.json")));
    // Read anew, to let go of the manifests that its snapshots have cached.
    metadata = TableMetadataParser.read(io, metadataFileLocation("00000-built.metadata.json"));
    storage.upload(staged);
    saved = Lake.files(folder).keySet();
    saved.forEach(file -> link(file, backup(file)));
    restore();
    return this;
  }

  /** Puts the table into the catalog for good, without holding the list of its files. */
  void register() {
    String file = metadataFileLocation("00000-built.metadata.json");
    TableMetadataParser.write(metadata, io.newOutputFile(file));
    lake.iceberg().registerTable(lake.identifier(name), file);
  }

  /** Undoes whatever was done since it was published. */
  void restore() {
    TableIdentifier identifier = lake.identifier(name);
    lake.iceberg().dropTable(identifier, false);
    Lake.files(folder).keySet().stream()
        .filter(file -> !saved.contains(file))
        .forEach(file -> file.toFile().delete());
    saved.stream().filter(Files::notExists).forEach(file -> link(backup(file), file));
    lake.iceberg().registerTable(identifier, metadataFileLocation("00000-built.metadata.json"));
    lake.refresh(name);
  }

  /** How many of its files have gone since it was published, and a hash of their names. */
  String deleted() {
    List<Path> gone = saved.stream().filter(Files::notExists).toList();
    return gone.size() + " files, hash " + gone.hashCode();
  }

  Path folder() {
    return folder;
  }

  static void touch(Path file) {
    try {
      Files.createDirectories(file.getParent());
      Files.setLastModifiedTime(Files.createFile(file), LONG_AGO);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <T extends SnapshotUpdate<T>> T onThisThread(T update) {
    return update.scanManifestsWith(SameThread.EXECUTOR).writeManifestsWith(SameThread.EXECUTOR, 1);
  }

  private Path backup(Path file) {
    return lake.dir().resolve(name + "-backup").resolve(folder.relativize(file));
  }

  private static void link(Path existing, Path link) {
    try {
      Files.createDirectories(link.getParent());
      Files.createLink(link, existing);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Map<Integer, ByteBuffer> bounds(long value) {
    ByteBuffer bytes = Conversions.toByteBuffer(Types.LongType.get(), value);
    return Map.of(1, bytes, 3, bytes);
  }

  @Override
  public TableMetadata current() {
    return metadata;
  }

  @Override
  public TableMetadata refresh() {
    return metadata;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata updated) {
    metadata = TableMetadata.buildFrom(updated).discardChanges().build();
  }

  @Override
  public FileIO io() {
    return io;
  }

  @Override
  public String metadataFileLocation(String fileName) {
    return metadata.location() + "/metadata/" + fileName;
  }

  @Override
  public LocationProvider locationProvider() {
    return LocationProviders.locationsFor(metadata.location(), metadata.properties());
  }
}
