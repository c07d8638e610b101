package io.calve.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.zip.CRC32;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** A JSON object with a {@code version}, read strictly: any fault is a coded error. */
public record StoredRecord(String subject, JsonNode node) {
  /** The start of every table property and summary key that is Calve's own. */
  public static final String PREFIX = "calve.";

  private static final String VERSION = "version";
  private static final String CHECK = ",\"check\":\"";
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  /** A record to fill in. Its {@code toString()} is the JSON to store. */
  public static ObjectNode create(int version) {
    return JSON.createObjectNode().put(VERSION, version);
  }

  /**
   * Reads a record, and refuses one newer than {@code newestVersion}.
   *
   * @param subject what and where the record is, such as "the property calve.copy of prod.orders"
   */
  public static StoredRecord parse(String subject, String json, int newestVersion) {
    StoredRecord stored;
    try {
      stored = new StoredRecord(subject, JSON.readTree(json));
    } catch (JsonProcessingException | StackOverflowError e) {
      throw damaged(subject, "it is not JSON");
    }
    long version = stored.number(VERSION);
    if (version < 1) {
      throw stored.damaged("its version is " + version);
    }
    if (version > newestVersion) {
      throw ErrorCode.UNSUPPORTED_FORMAT_VERSION.exception(
          "Cannot read %s: it has format version %d, and this Calve reads up to %d. Upgrade Calve.",
          subject, version, newestVersion);
    }
    return stored;
  }

  /** The same for a record that {@link #sealed} wrote. */
  public static StoredRecord parseSealed(String subject, String json, int newestVersion) {
    StoredRecord record = parse(subject, json, newestVersion);
    int end = json.lastIndexOf(CHECK);
    if (end < 0 || !withChecksum(json.substring(0, end)).equals(json)) {
      throw record.damaged("it was altered, and does not match its checksum");
    }
    return record;
  }

  /**
   * The JSON with a checksum at its end. Such records decide what may be deleted, and anyone can
   * edit a table property, so one that is still valid JSON after an edit must not pass.
   */
  public static String sealed(ObjectNode record) {
    return withChecksum(StringUtils.chop(record.toString()));
  }

  /** Adds an array of texts to a record. */
  public static ObjectNode put(ObjectNode record, String key, List<String> texts) {
    texts.forEach(record.putArray(key)::add);
    return record;
  }

  /** Adds a time, if there is one. */
  public static ObjectNode put(ObjectNode record, String key, @Nullable Instant time) {
    return time == null ? record : record.put(key, time.toEpochMilli());
  }

  /** The fields without the checksum, to change and store again. */
  public ObjectNode fields() {
    return node.<ObjectNode>deepCopy().without("check");
  }

  public String text(String key) {
    return field(key, JsonNode::isTextual).textValue();
  }

  public @Nullable String optionalText(String key) {
    return node.hasNonNull(key) ? text(key) : null;
  }

  public long number(String key) {
    return field(key, value -> value.isIntegralNumber() && value.canConvertToLong()).longValue();
  }

  public @Nullable Long optionalNumber(String key) {
    return node.hasNonNull(key) ? number(key) : null;
  }

  public @Nullable Instant optionalTime(String key) {
    return node.hasNonNull(key) ? Instant.ofEpochMilli(number(key)) : null;
  }

  /** False if absent. */
  public boolean flag(String key) {
    return node.hasNonNull(key) && field(key, JsonNode::isBoolean).booleanValue();
  }

  public List<String> texts(String key) {
    return elements(key, JsonNode::isTextual).stream().map(JsonNode::textValue).toList();
  }

  /** For an object of texts. */
  public Map<String, String> textsByKey() {
    Map<String, String> texts = new TreeMap<>();
    node.fieldNames().forEachRemaining(key -> texts.put(key, text(key)));
    return texts;
  }

  public List<Long> numbers(String key) {
    return elements(key, value -> value.isIntegralNumber() && value.canConvertToLong()).stream()
        .map(JsonNode::longValue)
        .toList();
  }

  public List<StoredRecord> records(String key) {
    return elements(key, JsonNode::isObject).stream()
        .map(element -> new StoredRecord(subject, element))
        .toList();
  }

  /** The error for a fault that the caller found in the content. */
  public CalveException damaged(String why) {
    return damaged(subject, why);
  }

  private static CalveException damaged(String subject, String why) {
    return ErrorCode.DAMAGED_RECORD.exception(
        "Cannot read %s: %s. Restore it from an earlier version of the table's metadata or files.",
        subject, why);
  }

  private List<JsonNode> elements(String key, Predicate<JsonNode> valid) {
    List<JsonNode> elements = new ArrayList<>();
    field(key, JsonNode::isArray).forEach(elements::add);
    if (!elements.stream().allMatch(valid)) {
      throw damaged("'" + key + "' has an element of the wrong type");
    }
    return elements;
  }

  private JsonNode field(String key, Predicate<JsonNode> valid) {
    JsonNode value = node.path(key);
    if (!valid.test(value)) {
      throw damaged("'" + key + "' is missing or of the wrong type");
    }
    return value;
  }

  private static String withChecksum(String open) {
    CRC32 checksum = new CRC32();
    checksum.update(open.getBytes(UTF_8));
    return open + CHECK + HexFormat.of().toHexDigits((int) checksum.getValue()) + "\"}";
  }
}
