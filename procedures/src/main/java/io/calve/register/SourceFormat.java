package io.calve.register;

import io.calve.error.ErrorCode;
import io.calve.ingest.list.FileSource;
import io.calve.text.Keywords;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/** The formats of files that can be registered. */
enum SourceFormat {
  PARQUET,
  ORC,
  AVRO;

  private static final Pattern PATH_TABLE =
      Pattern.compile("\\s*`?(\\w+)`?\\s*\\.\\s*`(.+)`\\s*", Pattern.DOTALL);

  /** Reads a path, or add_files' {@code `parquet`.`path`}. */
  static FileSource search(String text, @Nullable SourceFormat given) {
    Matcher table = PATH_TABLE.matcher(text);
    if (!table.matches()) {
      return FileSource.search(text, toIceberg(given));
    }
    SourceFormat named = Keywords.parse(SourceFormat.class, "A source's format", table.group(1));
    if (given != null && given != named) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "The source %s contradicts format => '%s'. Leave one of the two formats out.",
          text, Keywords.normalize(given.name()));
    }
    return FileSource.search(table.group(2).replace("``", "`"), toIceberg(named));
  }

  /** The paths of sources that only choose among loaded files. */
  static List<String> paths(Collection<String> sources) {
    if (sources.isEmpty()) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "source names nothing. Pass a file, a folder or a glob, or an array of them.");
    }
    return sources.stream()
        .map(source -> search(RegisterFiles.text("source", source), null).path())
        .toList();
  }

  static @Nullable FileFormat toIceberg(@Nullable SourceFormat format) {
    return format == null ? null : FileFormat.valueOf(format.name());
  }
}
