package io.calve.records;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableName;
import io.calve.text.StoredRecord;
import java.util.List;

/**
 * Where a copy's pin is.
 *
 * @param source the name that the source had then
 */
public record SourcePin(TableName source, String sourceUuid, String name) {

  public static List<SourcePin> parse(StoredRecord stored) {
    return stored.records("pins").stream()
        .map(
            pin ->
                new SourcePin(
                    TableName.in(pin, "source"), pin.text("source-uuid"), pin.text("name")))
        .toList();
  }

  public static void put(ObjectNode record, List<SourcePin> pins) {
    ArrayNode array = record.putArray("pins");
    for (SourcePin pin : pins) {
      ObjectNode json = array.addObject();
      StoredRecord.put(json, "source", pin.source.parts());
      json.put("source-uuid", pin.sourceUuid).put("name", pin.name);
    }
  }
}
