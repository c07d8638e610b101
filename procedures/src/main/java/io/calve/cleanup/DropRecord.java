package io.calve.cleanup;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableName;
import io.calve.records.CopyMark.SourcePin;
import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import io.calve.text.StoredRecord;
import io.calve.transaction.StagedTable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;

/** What is left to do once a copy has left its catalog. */
record DropRecord(String uuid, String metadataFile, List<SourcePin> pins) {
  private static final int VERSION = 1;
  private static final Schema ANY_SCHEMA =
      new Schema(Types.NestedField.optional(1, "id", Types.LongType.get()));

  /**
   * The file for the record of one name. It lies in the namespace's folder, where the name alone
   * finds it, and where a Hadoop catalog's drop does not delete it.
   *
   * @param staged a table that is never committed; the catalog closes its FileIO once it is garbage
   */
  record Slot(StagedTable staged, TableStorage storage, String path) {
    /** Empty if the catalog does not say where it puts tables, as when the user may create none. */
    static Optional<Slot> of(Catalogs catalogs, TableName name) {
      StagedTable staged;
      try {
        // Only staging a table reveals the folder.
        staged =
            StagedTable.of(
                catalogs.iceberg(name.catalog()),
                name.namespace().table("calve_folder_probe"),
                null,
                PartitionSpec.builderFor(ANY_SCHEMA).build(),
                Map.of());
      } catch (RuntimeException e) {
        return Optional.empty();
      }
      String folder = StringUtils.substringBeforeLast(staged.metadata().location(), "/");
      UUID key = UUID.nameUUIDFromBytes(name.identifier().toString().getBytes(UTF_8));
      return Optional.of(
          new Slot(
              staged,
              TableStorage.of(catalogs.spark(), staged.io()),
              Location.join(folder, "_calve_drop_" + key + ".json")));
    }

    Optional<DropRecord> read() {
      return storage
          .readText(path)
          .filter(json -> !json.isEmpty())
          .map(json -> StoredRecord.parseSealed("the file " + path, json, VERSION))
          .map(
              stored ->
                  new DropRecord(
                      stored.text("uuid"), stored.text("metadata-file"), SourcePin.parse(stored)));
    }

    void write(DropRecord record) {
      ObjectNode json = StoredRecord.create(VERSION).put("uuid", record.uuid);
      json.put("metadata-file", record.metadataFile);
      SourcePin.put(json, record.pins);
      storage.writeText(path, StoredRecord.sealed(json));
    }

    void clear() {
      storage.delete(List.of(path));
    }
  }
}
