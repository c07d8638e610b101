package io.calve.cleanup;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.CloudErrors;
import io.calve.records.CopyMark.SourcePin;
import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import io.calve.text.StoredRecord;
import io.calve.transaction.StagedTable;
import io.calve.transaction.Staging;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.hadoop.HadoopCatalog;

/** What is left to do once a copy has left its catalog. */
record DropRecord(String uuid, String metadataFile, List<SourcePin> pins) {
  private static final int VERSION = 1;

  /**
   * The file for the record of one name, where the name alone finds it: in the folder that the
   * catalog derives from the name, or beside that folder.
   *
   * @param keeper what the FileIO belongs to, which the catalog closes once that is garbage
   */
  record Slot(Object keeper, TableStorage storage, String path) {
    /**
     * For a table that is about to be dropped. Only staging a table reveals the folder, so it is
     * empty if the user may create none.
     */
    static Optional<Slot> of(TableHandle table) {
      TableName name = table.name();
      String own = table.metadata().location();
      return stage(table.catalogs(), name.namespace().table("calve_folder_probe"))
          .map(
              probe -> {
                String beside = StringUtils.substringBeforeLast(probe.metadata().location(), "/");
                // A Hadoop catalog's drop deletes the table's folder.
                return !(table.catalog() instanceof HadoopCatalog)
                        && Location.of(own).equals(Location.of(Location.join(beside, name.name())))
                    ? in(own, name, table, table.storage())
                    : in(beside, name, probe, TableStorage.of(table.spark(), probe.io()));
              });
    }

    /** Those that a name which is free may have. */
    static List<Slot> of(Catalogs catalogs, TableName name) {
      return stage(catalogs, name).stream()
          .flatMap(
              staged -> {
                String own = staged.metadata().location();
                return Stream.of(own, StringUtils.substringBeforeLast(own, "/"))
                    .map(
                        folder ->
                            in(
                                folder,
                                name,
                                staged,
                                TableStorage.of(catalogs.spark(), staged.io())));
              })
          .toList();
    }

    private static Slot in(String folder, TableName name, Object keeper, TableStorage storage) {
      UUID key = UUID.nameUUIDFromBytes(name.identifier().toString().getBytes(UTF_8));
      return new Slot(keeper, storage, Location.join(folder, "_calve_drop_" + key + ".json"));
    }

    private static Optional<StagedTable> stage(Catalogs catalogs, TableName name) {
      try {
        return Optional.of(Staging.changingNothing(catalogs).probe(name, null));
      } catch (RuntimeException e) {
        return Optional.empty();
      }
    }

    /** Where these credentials may not read, they cannot have left a record either. */
    Optional<DropRecord> readIfAllowed() {
      try {
        return read();
      } catch (RuntimeException e) {
        if (CloudErrors.isDenial(e)) {
          return Optional.empty();
        }
        throw e;
      }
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
