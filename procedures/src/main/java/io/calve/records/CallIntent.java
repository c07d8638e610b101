package io.calve.records;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.records.CopyMark.SourcePin;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import io.calve.text.StoredRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a call is about to do to a copy, a backup or a restored table. It is stored before any other
 * change and removed after the last, so that the next call can clean up after one that died.
 *
 * @param id is in the path of every file that the call writes
 * @param location the folder of the table, in which this is stored
 * @param dataFolder where the call puts data files, if it does
 * @param previous the metadata file of the state that the call replaces, if there is one
 * @param pins those that the call sets and those that it makes needless
 */
public record CallIntent(
    String id,
    TableName table,
    String uuid,
    String location,
    String metadataFolder,
    @Nullable String dataFolder,
    @Nullable String previous,
    List<SourcePin> pins) {
  private static final int VERSION = 1;
  private static final String FOLDER = "_calve/copy";

  /** The files of the intents in a table's folder. */
  public static List<Entry> filesIn(TableStorage storage, String location) {
    return storage.list(Location.join(location, FOLDER), subfolder -> false).stream()
        .filter(file -> file.name().endsWith(".json"))
        .toList();
  }

  /**
   * Empty if the file has gone, or is still being written. One that cannot be read is a coded
   * error.
   */
  public static Optional<CallIntent> read(TableStorage storage, String path, String location) {
    return storage
        .readText(path)
        .filter(json -> !json.isEmpty())
        .map(json -> parse(path, json, location));
  }

  /** The intents in a table's folder. One that cannot be read is left alone, with a note. */
  public static List<CallIntent> list(TableStorage storage, String location, List<String> notes) {
    List<CallIntent> intents = new ArrayList<>();
    for (Entry file : filesIn(storage, location)) {
      try {
        if (file.length() == 0) { // Its call died while writing it, before any other change.
          storage.delete(List.of(file.path()));
        } else {
          read(storage, file.path(), location).ifPresent(intents::add);
        }
      } catch (CalveException e) {
        notes.add("An interrupted call may have left files or a pin. " + e.getMessage());
      }
    }
    return intents;
  }

  public void store(TableStorage storage) {
    ObjectNode json = StoredRecord.create(VERSION).put("id", id).put("uuid", uuid);
    StoredRecord.put(json, "table", table.parts());
    json.put("metadata-folder", metadataFolder).put("data-folder", dataFolder);
    json.put("previous-metadata", previous);
    SourcePin.put(json, pins);
    storage.writeText(path(), StoredRecord.sealed(json));
  }

  /** Whether it may be a backup's or a restore's: it writes data files, and replaces no state. */
  public boolean isTransfer() {
    return previous == null && dataFolder != null;
  }

  public String path() {
    return Location.join(location, FOLDER + "/" + id + ".json");
  }

  /** The files that the call has written. */
  public List<String> written(TableStorage storage) {
    Predicate<String> ours = path -> path.contains(CopyMark.filePrefix(id));
    List<Entry> files = new ArrayList<>(storage.list(metadataFolder, ours));
    if (dataFolder != null) {
      files.addAll(storage.list(dataFolder, ours));
    }
    return files.stream().map(Entry::path).filter(ours).toList();
  }

  private static CallIntent parse(String path, String json, String location) {
    StoredRecord stored = StoredRecord.parseSealed("the file " + path, json, VERSION);
    String id = stored.text("id");
    if (!Pin.isPinTag(Pin.nameFor(id)) || !path.endsWith("/" + id + ".json")) {
      throw stored.damaged("its id is not that of its name");
    }
    return new CallIntent(
        id,
        TableName.in(stored, "table"),
        stored.text("uuid"),
        location,
        stored.text("metadata-folder"),
        stored.optionalText("data-folder"),
        stored.optionalText("previous-metadata"),
        SourcePin.parse(stored));
  }
}
