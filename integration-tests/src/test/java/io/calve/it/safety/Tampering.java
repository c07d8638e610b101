package io.calve.it.safety;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.calve.it.support.Lake;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.iceberg.TableMetadata;

/** Alters Calve's stored records so that they still pass their own checks. */
final class Tampering {
  private static final Pattern TEXT_VALUE = Pattern.compile("(?<=\":\"|\\[\")[^\"]+(?=\"[,\\]}])");
  private static final String COPY_CHECK = ",\"check\":\"";
  private static final String LEDGER_CHECK = ",\"checksum\":";

  private Tampering() {}

  /** The record with each place and UUID in turn changed to that of another table, and sealed. */
  static List<String> redirected(String json, TableMetadata victim) {
    List<String> forgeries = new ArrayList<>();
    String all = json;
    for (MatchResult value : TEXT_VALUE.matcher(json).results().toList()) {
      String other = counterpart(value.group(), victim);
      if (!other.equals(value.group())) {
        forgeries.add(seal(json.substring(0, value.start()) + other + json.substring(value.end())));
        all = all.replace('"' + value.group() + '"', '"' + other + '"');
      }
    }
    if (forgeries.size() > 1) {
      forgeries.add(seal(all));
    }
    return forgeries;
  }

  /** Gives a table a journal, as if an expiry had committed it, with these lines. */
  static void plantJournal(Writer writer, List<String> lines) {
    TableMetadata table = writer.table().operations().refresh();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
      out.write(String.join("\n", lines).getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    String digest = DigestUtils.sha256Hex(bytes.toByteArray()).substring(0, 32);
    Path folder = Lake.local(table.location()).resolve("_calve/expiry");
    Disk.write(folder.resolve(table.uuid() + "-" + digest + ".journal"), bytes.toByteArray());
    writer.set(
        "calve.expiry-journal." + digest,
        "{\"version\":1,\"run\":\"planted\",\"base\":\"%s\",\"removed-refs\":[],\"lost-refs\":[]}"
            .formatted(table.metadataFileLocation()));
  }

  static String journalHeader(TableMetadata table) {
    return "{\"version\":1,\"table-uuid\":\"%s\",\"snapshots\":[1]}".formatted(table.uuid());
  }

  static String journalLine(String path) {
    return "[\"data\",1,\"" + path + "\"]";
  }

  private static String counterpart(String value, TableMetadata victim) {
    if (value.matches("[0-9a-f-]{36}")) {
      return victim.uuid();
    } else if (value.endsWith(".metadata.json")) {
      return victim.metadataFileLocation();
    } else if (value.startsWith("faulty:")) {
      return victim.location() + (value.endsWith("/metadata") ? "/metadata" : "");
    }
    return value;
  }

  private static String seal(String json) {
    if (json.contains(COPY_CHECK)) {
      String open = json.substring(0, json.lastIndexOf(COPY_CHECK));
      return open + COPY_CHECK + HexFormat.of().toHexDigits((int) crc(open)) + "\"}";
    } else if (json.contains(LEDGER_CHECK)) {
      String open = json.substring(0, json.lastIndexOf(LEDGER_CHECK));
      return open + LEDGER_CHECK + crc(open + "}") + "}";
    }
    return json;
  }

  private static long crc(String text) {
    CRC32 crc = new CRC32();
    crc.update(text.getBytes(UTF_8));
    return crc.getValue();
  }
}
