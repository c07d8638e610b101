package io.calve.it.expire;

import io.calve.CalveActions;
import io.calve.expire.ExpireByPolicy;
import io.calve.it.support.Backdating;
import io.calve.it.support.Lake;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeSet;
import java.util.UUID;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.types.Types;

/** A table of real files, written without Spark so that a long history takes no time to build. */
final class Orders {
  static final Schema SCHEMA =
      new Schema(
          Types.NestedField.optional(1, "id", Types.LongType.get()),
          Types.NestedField.optional(2, "shop", Types.IntegerType.get()));

  final Lake lake;
  final String name;

  private Orders(Lake lake, String name) {
    this.lake = lake;
    this.name = name;
  }

  /** A new table, partitioned by shop, with properties as keys and values in turn. */
  static Orders create(Lake lake, String name, String... properties) {
    Map<String, String> map = new HashMap<>();
    for (int index = 0; index < properties.length; index += 2) {
      map.put(properties[index], properties[index + 1]);
    }
    PartitionSpec spec = PartitionSpec.builderFor(SCHEMA).identity("shop").build();
    lake.iceberg().createTable(lake.identifier(name), SCHEMA, spec, map);
    return new Orders(lake, name);
  }

  /** A table that exists already. */
  static Orders of(Lake lake, String name) {
    return new Orders(lake, name);
  }

  BaseTable table() {
    return lake.table(name);
  }

  ExpireByPolicy expiry() {
    return CalveActions.get(lake.spark()).expireByPolicy(lake.name(name));
  }

  /** Overwrites the table once for each age, with the single row 1, then 2, and so on. */
  Orders versions(int... daysAgo) {
    BaseTable table = table();
    for (long id = 1; id <= daysAgo.length; id++) {
      table
          .newOverwrite()
          .overwriteByRowFilter(Expressions.alwaysTrue())
          .addFile(file(table, 0, id))
          .commit();
    }
    return backdate(daysAgo);
  }

  Orders backdate(int... daysAgo) {
    Backdating.toDaysAgo(lake.spark(), lake.name(name), daysAgo);
    return this;
  }

  List<Long> snapshotIds() {
    return table().operations().current().snapshots().stream().map(Snapshot::snapshotId).toList();
  }

  SortedMap<Path, Long> files() {
    return Lake.files(lake.folderOf(name));
  }

  List<Path> filesIn(String folder) {
    return List.copyOf(Lake.files(lake.folderOf(name).resolve(folder)).keySet());
  }

  List<String> ids() {
    lake.refresh(name);
    return lake.rows("SELECT id FROM " + lake.name(name));
  }

  /** The one data file of a snapshot that {@link #versions} made, by its position from zero. */
  DataFile fileOf(int position) {
    BaseTable table = table();
    try (var tasks = table.newScan().useSnapshot(snapshotIds().get(position)).planFiles()) {
      return tasks.iterator().next().file().copy();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static DataFile file(BaseTable table, int shop, long... ids) {
    return fileIn(table.location() + "/data/shop=" + shop, table, shop, ids);
  }

  static DataFile fileIn(String folder, BaseTable table, int shop, long... ids) {
    try {
      DataWriter<Record> writer =
          Avro.writeData(table.io().newOutputFile(folder + "/" + UUID.randomUUID() + ".avro"))
              .schema(SCHEMA)
              .withSpec(table.spec())
              .withPartition(partition(table, shop))
              .createWriterFunc(org.apache.iceberg.data.avro.DataWriter::create)
              .build();
      try (writer) {
        for (long id : ids) {
          writer.write(GenericRecord.create(SCHEMA).copy("id", id, "shop", shop));
        }
      }
      return writer.toDataFile();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static StructLike partition(BaseTable table, int shop) {
    PartitionData partition = new PartitionData(table.spec().partitionType());
    partition.set(0, shop);
    return partition;
  }

  /** The rows of a snapshot, sorted, as Iceberg's own reader gives them. */
  static List<String> read(BaseTable table, long snapshotId) {
    List<String> rows = new ArrayList<>();
    try (CloseableIterable<Record> records =
        IcebergGenerics.read(table).useSnapshot(snapshotId).build()) {
      records.forEach(record -> rows.add(record.get(0) + "|" + record.get(1)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows.stream().sorted().toList();
  }

  /** Every file that the snapshots reach, found with Iceberg's readers and none of Calve's. */
  static Set<Path> reachable(BaseTable table) {
    Set<Path> files = new TreeSet<>();
    table.statisticsFiles().forEach(file -> files.add(Lake.local(file.path())));
    table.partitionStatisticsFiles().forEach(file -> files.add(Lake.local(file.path())));
    for (Snapshot snapshot : table.snapshots()) {
      files.add(Lake.local(snapshot.manifestListLocation()));
      for (ManifestFile manifest : snapshot.allManifests(table.io())) {
        if (files.add(Lake.local(manifest.path()))) {
          try (ManifestReader<?> reader =
              manifest.content() == ManifestContent.DATA
                  ? ManifestFiles.read(manifest, table.io(), table.specs())
                  : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
            reader.forEach(file -> files.add(Lake.local(file.location())));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      }
    }
    return files;
  }

  /** The files in the table's folder that it does not reach, its metadata versions aside. */
  Set<Path> leftovers() {
    Set<Path> files = new TreeSet<>(files().keySet());
    files.removeAll(reachable(table()));
    files.removeIf(file -> file.toString().matches(".*(metadata\\.json|version-hint\\.text)"));
    return files;
  }
}
