package io.calve.format;

import io.calve.format.avro.AvroFooters;
import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.content.FileLayout;
import io.calve.format.content.Footer;
import io.calve.format.content.PerSchemaCache;
import io.calve.format.orc.OrcFooters;
import io.calve.format.parquet.ParquetFooters;
import io.calve.format.schema.FileSchema;
import io.calve.format.text.TextSource;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** Tells a file's format by its content and reads its footer. Safe to share between threads. */
public final class FileInspector {
  private static final int MIN_TAIL = FileBytes.END_BYTES;
  private static final int MAX_TAIL = 2 << 20;
  private static final int BYTES_PER_FOOTER_BYTE = 512;
  private static final int HEAD = 64;
  private static final Pattern DATA_NAME = Pattern.compile("(?i)\\.(parquet|parq|orc|avro)$");
  private static final Pattern TEXT = Pattern.compile("[\\p{Print}\\s]{8,}");

  private final FileIO io;
  private final ParquetFooters parquet = new ParquetFooters();
  private final OrcFooters orc = new OrcFooters();
  private final AvroFooters avro = new AvroFooters();
  private final PerSchemaCache<FileLayout, FileSchema> schemas = new PerSchemaCache<>();
  // Files of one batch are alike: after one long footer, the next is fetched in a single request.
  private volatile int usualTail = MIN_TAIL;

  public FileInspector(FileIO io) {
    this.io = io;
  }

  /**
   * Makes one request for an ordinary Parquet or ORC file. Bad content is reported in the result; a
   * failure of storage is thrown as the FileIO threw it, or as an UncheckedIOException.
   */
  public SourceFile inspect(String path, long length) {
    FileBytes bytes = new FileBytes(io, path, length);
    try {
      Footer footer = length == 0 ? null : bytes.decode(() -> footer(bytes));
      FileSchema schema =
          footer == null ? FileSchema.EMPTY : schemas.get(footer.layout(), FileSchema::of);
      return new SourceFile(bytes, footer, null, schema, null);
    } catch (BadContentException e) {
      return new SourceFile(bytes, null, null, FileSchema.EMPTY, Problem.of(e));
    } finally {
      bytes.releaseTail();
    }
  }

  private @Nullable Footer footer(FileBytes file) throws IOException {
    long guess = Math.max(usualTail, Math.min(file.length() / BYTES_PER_FOOTER_BYTE, MAX_TAIL));
    byte[] tail = file.prefetch((int) guess);
    int last = Math.min(tail.length, 4);
    String end = new String(tail, tail.length - last, last, StandardCharsets.ISO_8859_1);
    if (end.equals("PARE")) {
      throw BadContentException.unsupported("the file is encrypted");
    } else if (file.isInMemory() || !(end.equals("PAR1") || end.startsWith("ORC"))) {
      return footerByHead(file, end);
    }
    Footer footer = end.equals("PAR1") ? parquet.read(file) : orc.read(file);
    int needed = file.tail(0).length;
    if (needed > tail.length) {
      usualTail = Math.min(needed + needed / 4, MAX_TAIL);
    }
    return footer;
  }

  private @Nullable Footer footerByHead(FileBytes file, String end) throws IOException {
    String head = new String(file.head(HEAD), StandardCharsets.ISO_8859_1);
    if (head.startsWith("PAR1") && end.equals("PAR1")) {
      return parquet.read(file);
    } else if (head.startsWith("Obj\1")) {
      return avro.read(file);
    }
    boolean named = DATA_NAME.matcher(file.path()).find();
    if (head.startsWith("ORC") && (named || end.startsWith("ORC") || !isText(head))) {
      return orc.read(file);
    } else if (head.startsWith("PAR1") && (named || !isText(head))) {
      throw BadContentException.truncated("it starts as Parquet but has no footer");
    } else if (named) {
      // Ignoring it would hide rows that someone believes were delivered.
      throw BadContentException.damaged("it is named as data but is not Parquet, ORC or Avro");
    }
    return null;
  }

  private static boolean isText(String head) {
    return TEXT.matcher(head).matches();
  }

  /**
   * What was found at a path: a data file with its footer, an unusable one, or something else.
   *
   * @param text what a readable CSV or JSON file has in place of a footer
   * @param schema empty unless this is a readable data file
   * @param problem why a data file has no footer; null for one that has, and for any other content
   */
  public record SourceFile(
      FileBytes bytes,
      @Nullable Footer footer,
      @Nullable TextSource text,
      FileSchema schema,
      @Nullable Problem problem) {
    public String path() {
      return bytes.path();
    }

    long length() {
      return bytes.length();
    }

    public boolean isData() {
      return footer != null || text != null;
    }

    public boolean hasRows() {
      return footer == null ? text != null && text.hasRows() : footer.rowCount() > 0;
    }

    /** Null unless this is a readable data file with a footer. */
    public @Nullable FileFormat format() {
      return footer == null ? null : footer.layout().format();
    }
  }
}
