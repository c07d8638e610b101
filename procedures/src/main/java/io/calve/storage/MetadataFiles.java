package io.calve.storage;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.io.FileIO;

/** Reads one field of a table's or a view's metadata file, which may be large or half written. */
public final class MetadataFiles {
  private static final JsonFactory JSON = new JsonFactory();

  private MetadataFiles() {}

  public static boolean isNamedLikeOne(String path) {
    return path.endsWith(".metadata.json") || path.endsWith(".metadata.json.gz");
  }

  /** Whose file it is. Empty if it is gone or breaks off before that. */
  public static Optional<String> uuidIn(FileIO io, String path) {
    return field(io, path, "table-uuid", "view-uuid");
  }

  /** The same, and empty for a view's. */
  public static Optional<String> tableUuidIn(FileIO io, String path) {
    return field(io, path, "table-uuid");
  }

  /** When it was written. Empty if it is gone or breaks off before that. */
  public static Optional<Long> updatedMillisIn(FileIO io, String path) {
    return field(io, path, "last-updated-ms").map(NumberUtils::toLong);
  }

  private static Optional<String> field(FileIO io, String path, String... names) {
    boolean zipped = path.endsWith(".gz.metadata.json") || path.endsWith(".gz");
    try (InputStream in = io.newInputFile(path).newStream();
        JsonParser parser = JSON.createParser(zipped ? new GZIPInputStream(in) : in)) {
      parser.nextToken();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        String field = parser.currentName();
        parser.nextToken();
        if (List.of(names).contains(field)) {
          return Optional.ofNullable(parser.getText());
        }
        parser.skipChildren();
      }
      return Optional.empty();
    } catch (JsonProcessingException | ZipException | EOFException halfWritten) {
      return Optional.empty();
    } catch (IOException | RuntimeException e) {
      if (Absence.caused(e)) {
        return Optional.empty();
      }
      throw new UncheckedIOException("Cannot read " + path, new IOException(e));
    }
  }
}
