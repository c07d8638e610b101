package io.calve.register;

import io.calve.error.ErrorCode;
import io.calve.format.text.TextFormat;
import io.calve.ingest.list.FileSource;
import io.calve.text.Keywords;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/** The formats of files that can be registered. */
enum SourceFormat {
  PARQUET,
  ORC,
  AVRO,
  CSV,
  JSON;

  private static final Pattern PATH_TABLE =
      Pattern.compile("\\s*`?(\\w+)`?\\s*\\.\\s*`(.+)`\\s*", Pattern.DOTALL);

  /** A source's path, and the format that it or the call names. */
  record Named(String path, @Nullable SourceFormat format) {
    /** Reads a path, or add_files' {@code `parquet`.`path`}. */
    static Named parse(String text, @Nullable SourceFormat given) {
      Matcher table = PATH_TABLE.matcher(text);
      if (!table.matches()) {
        return new Named(text, given);
      }
      SourceFormat named = Keywords.parse(SourceFormat.class, "A source's format", table.group(1));
      if (given != null && given != named) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "The source %s contradicts format => '%s'. Leave one of the two formats out.",
            text, Keywords.normalize(given.name()));
      }
      return new Named(table.group(2).replace("``", "`"), named);
    }

    FileSource toSource(FileSource.Kind kind, Map<String, String> options, ZoneId zone) {
      if (format == CSV || format == JSON) {
        return new FileSource(
            kind, path, null, Map.of(), TextFormat.of(format == JSON, options, zone));
      } else if (!options.isEmpty()) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "options are those of CSV and JSON files. Pass format => 'csv' or 'json', or leave them out.");
      }
      return new FileSource(
          kind, path, format == null ? null : FileFormat.valueOf(format.name()), Map.of(), null);
    }
  }

  /** The paths of sources that only choose among loaded files. */
  static List<String> paths(Collection<String> sources) {
    if (sources.isEmpty()) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "source names nothing. Pass a file, a folder or a glob, or an array of them.");
    }
    return sources.stream()
        .map(source -> Named.parse(RegisterFiles.text("source", source), null).path())
        .toList();
  }
}
