package io.calve.format.rewrite;

import io.calve.error.Failures;
import io.calve.format.FileMetrics;
import io.calve.format.TableRules;
import io.calve.storage.OutputFiles;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.orc.GenericOrcWriter;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.orc.ORC;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.PropertyUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The data files of one rewrite, in the table's settings. Closing deletes them unless kept. */
final class RewrittenFiles implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RewrittenFiles.class);
  private static final int ROWS_BETWEEN_SIZE_CHECKS = 250;
  private static final long LEAST_BUFFERED_BYTES = 32 << 20;

  private final TableRules rules;
  private final FileIO io;
  private final LocationProvider locations;
  private final String name;
  private final FileFormat format;
  private final long targetSize;
  private final long groupSize;
  private final Set<Record> seen = new HashSet<>();

  /** The smaller row groups of the partitions that did not fit in memory. */
  private final Map<Record, Long> crowded = new HashMap<>();

  private final Map<Record, DataWriter<Record>> open = new HashMap<>();
  private final List<String> paths = new ArrayList<>();
  private final List<DataFile> finished = new ArrayList<>();
  private long rows;

  RewrittenFiles(TableRules rules, FileIO io, LocationProvider locations, String namePrefix) {
    this.rules = rules;
    this.io = io;
    this.locations = locations;
    // Unique to this attempt: Spark may run the same task twice at once.
    this.name = namePrefix + UUID.randomUUID();
    Map<String, String> properties = rules.properties();
    this.format =
        FileFormat.fromString(
            properties.getOrDefault(
                TableProperties.DEFAULT_FILE_FORMAT, TableProperties.DEFAULT_FILE_FORMAT_DEFAULT));
    this.targetSize =
        PropertyUtil.propertyAsLong(
            properties,
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES,
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT);
    this.groupSize =
        switch (format) {
          case AVRO -> 0;
          case ORC ->
              PropertyUtil.propertyAsLong(
                  properties,
                  TableProperties.ORC_STRIPE_SIZE_BYTES,
                  TableProperties.ORC_STRIPE_SIZE_BYTES_DEFAULT);
          default ->
              PropertyUtil.propertyAsLong(
                  properties,
                  TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
                  TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES_DEFAULT);
        };
  }

  void write(Record partition, Record row) {
    DataWriter<Record> writer = open.computeIfAbsent(partition, this::create);
    writer.write(format == FileFormat.ORC ? GenericRows.of(row) : row);
    if (++rows % ROWS_BETWEEN_SIZE_CHECKS == 0) {
      List.copyOf(open.entrySet()).stream()
          .filter(entry -> entry.getValue().length() >= targetSize)
          .forEach(entry -> finish(entry.getKey(), entry.getValue()));
      makeRoom();
    }
  }

  /**
   * Keeps what all the open files buffer to the size of one row group. The largest ends: in sorted
   * rows it is complete, and else its partition goes on in a file of smaller groups.
   */
  private void makeRoom() {
    long room = Math.max(groupSize, LEAST_BUFFERED_BYTES);
    while (open.size() > 1 && open.keySet().stream().mapToLong(this::buffered).sum() > room) {
      Record largest = Collections.max(open.keySet(), Comparator.comparingLong(this::buffered));
      finish(largest, Objects.requireNonNull(open.get(largest)));
      crowded.put(largest, Math.min(groupSize, room / (seen.size() + 1)));
    }
  }

  private long buffered(Record partition) {
    return Math.min(
        Objects.requireNonNull(open.get(partition)).length(),
        crowded.getOrDefault(partition, groupSize));
  }

  void finishOpenFiles() {
    Map.copyOf(open).forEach(this::finish);
    seen.clear();
  }

  /** Hands the finished files to the caller. */
  List<DataFile> keep() {
    paths.clear();
    return List.copyOf(finished);
  }

  @Override
  public void close() {
    if (!paths.isEmpty()) {
      Threads.undisturbed(this::discard);
    }
  }

  private void discard() {
    for (DataWriter<Record> writer : open.values()) {
      try {
        writer.close();
      } catch (IOException | RuntimeException e) {
        LOG.debug("Cannot close a file of an abandoned rewrite: {}", Failures.describe(e));
      }
    }
    for (String path : paths) {
      try {
        io.deleteFile(path);
      } catch (RuntimeException e) {
        LOG.warn(
            "Cannot delete {}, a file of an abandoned rewrite: {}", path, Failures.describe(e));
      }
    }
  }

  private void finish(Record partition, DataWriter<Record> writer) {
    open.remove(partition);
    try {
      writer.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    finished.add(FileMetrics.withoutMisleadingBounds(writer.toDataFile(), rules));
  }

  private DataWriter<Record> create(Record partition) {
    String fileName = format.addExtension(name + "-" + paths.size());
    String path =
        rules.spec().isPartitioned()
            ? locations.newDataLocation(rules.spec(), partition, fileName)
            : locations.newDataLocation(fileName);
    paths.add(path);
    seen.add(partition);
    try {
      return writer(OutputFiles.of(io, path), partition);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private DataWriter<Record> writer(OutputFile file, Record partition) throws IOException {
    Map<String, String> properties = new HashMap<>(rules.properties());
    if (crowded.containsKey(partition)) {
      properties.put(
          TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, crowded.get(partition).toString());
      properties.put(TableProperties.ORC_STRIPE_SIZE_BYTES, crowded.get(partition).toString());
    }
    return switch (format) {
      case ORC ->
          ORC.writeData(file)
              .schema(rules.schema())
              .setAll(properties)
              .metricsConfig(rules.metrics())
              .createWriterFunc(GenericOrcWriter::buildWriter)
              .withSpec(rules.spec())
              .withPartition(partition)
              .build();
      case AVRO ->
          Avro.writeData(file)
              .schema(rules.schema())
              .setAll(properties)
              .metricsConfig(rules.metrics())
              .createWriterFunc(org.apache.iceberg.avro.InternalWriter::create)
              .withSpec(rules.spec())
              .withPartition(partition)
              .build();
      default ->
          Parquet.writeData(file)
              .schema(rules.schema())
              .setAll(properties)
              .metricsConfig(rules.metrics())
              .createWriterFunc((schema, type) -> InternalWriter.createWriter(schema, type))
              .withSpec(rules.spec())
              .withPartition(partition)
              .build();
    };
  }
}
