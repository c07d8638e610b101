package io.calve.cleanup;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.ownership.CheckedRecord;
import io.calve.ownership.CopyMark;
import io.calve.ownership.Pin;
import io.calve.ownership.SourcePin;
import io.calve.storage.Entry;
import io.calve.storage.Location;
import io.calve.text.StoredRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a call is about to do to a copy. It is stored before any other change and removed after the
 * last, so that the next call can clean up after one that died.
 *
 * @param id is in the path of every file that the call writes
 * @param location the folder of the copy, in which this is stored
 * @param dataFolder where the call puts data files, if it does
 * @param previous the metadata file of the state that the call replaces, if there is one
 * @param pins those that the call sets and those that it makes needless
 */
public record CopyIntent(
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

  /** The intents in a table's folder. One that cannot be read is left alone, with a note. */
  static List<CopyIntent> list(StoredFiles storage, String location, List<String> notes) {
    List<CopyIntent> intents = new ArrayList<>();
    for (Entry file : storage.list(Location.join(location, FOLDER), subfolder -> false)) {
      if (file.length() == 0) {
        // Its call died while writing it, before any other change.
        storage.delete(List.of(file.path()));
      } else if (file.name().endsWith(".json")) {
        Optional<String> json = storage.readText(file.path());
        try {
          json.ifPresent(text -> intents.add(parse(file.path(), text, location)));
        } catch (CalveException e) {
          notes.add("An interrupted call may have left files or a pin. " + e.getMessage());
        }
      }
    }
    return intents;
  }

  public void store(StoredFiles storage) {
    ObjectNode json = StoredRecord.create(VERSION).put("id", id).put("uuid", uuid);
    CheckedRecord.put(json, "table", table.parts());
    json.put("metadata-folder", metadataFolder).put("data-folder", dataFolder);
    json.put("previous-metadata", previous);
    SourcePin.put(json, pins);
    storage.writeText(path(), CheckedRecord.write(json));
  }

  public String path() {
    return Location.join(location, FOLDER + "/" + id + ".json");
  }

  /** The files that the call has written. */
  public List<String> written(StoredFiles storage) {
    Predicate<String> ours = path -> path.contains(CopyMark.filePrefix(id));
    List<Entry> files = new ArrayList<>(storage.list(metadataFolder, ours));
    if (dataFolder != null) {
      files.addAll(storage.list(dataFolder, ours));
    }
    return files.stream().map(Entry::path).filter(ours).toList();
  }

  private static CopyIntent parse(String path, String json, String location) {
    StoredRecord stored = CheckedRecord.read("the file " + path, json, VERSION);
    String id = stored.text("id");
    if (!Pin.isPinTag(Pin.nameFor(id)) || !path.endsWith("/" + id + ".json")) {
      throw stored.damaged("its id is not that of its name");
    }
    return new CopyIntent(
        id,
        CheckedRecord.name(stored, "table"),
        stored.text("uuid"),
        location,
        stored.text("metadata-folder"),
        stored.optionalText("data-folder"),
        stored.optionalText("previous-metadata"),
        SourcePin.parse(stored));
  }
}
