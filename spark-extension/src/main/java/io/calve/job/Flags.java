package io.calve.job;

import io.calve.error.ErrorCode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** The flags of one command line, as text. Shared flags may stand on either side of the command. */
public final class Flags {
  static final String JSON = "--json";
  public static final String VERBOSE = "--verbose";

  private final ParseResult program;
  private final ParseResult command;

  Flags(ParseResult program) {
    this.program = program;
    this.command = program.subcommand();
  }

  /** Declares a flag that takes no value. */
  public static OptionSpec.Builder toggle(String name, String description) {
    return option(name, description).type(boolean.class).arity("0");
  }

  /** Declares a flag that takes one value. */
  public static OptionSpec.Builder single(String name, String label, String description) {
    return option(name, description).type(String.class).arity("1").paramLabel(label);
  }

  /** Declares a flag that may be repeated. A comma is part of a value, as globs have them. */
  static OptionSpec.Builder repeated(String name, String label, String description) {
    return option(name, description).type(String[].class).arity("1").paramLabel(label);
  }

  /** Declares a flag for {@link #map}. */
  static OptionSpec.Builder pairs(String name, String description) {
    return repeated(name, "KEY=VALUE", description + " Repeat the flag for each key.");
  }

  // To picocli, a description is a format string.
  private static OptionSpec.Builder option(String name, String description) {
    return OptionSpec.builder(name).description(description.replace("%", "%%"));
  }

  String command() {
    return command.commandSpec().name();
  }

  public boolean has(String name) {
    return command.hasMatchedOption(name) || program.hasMatchedOption(name);
  }

  List<String> values(String name) {
    List<String> values = new ArrayList<>();
    for (ParseResult part : List.of(program, command)) {
      if (part.hasMatchedOption(name)) {
        values.addAll(part.matchedOption(name).stringValues());
      }
    }
    return values;
  }

  /** The value of a flag that takes one; the later, if it stands on both sides of the command. */
  public Optional<String> value(String name) {
    return values(name).stream().reduce((earlier, later) -> later);
  }

  Map<String, String> map(String name) {
    Map<String, String> map = new LinkedHashMap<>();
    for (String pair : values(name)) {
      int equals = pair.indexOf('=');
      if (equals < 1) {
        // The text is not shown: it may be a credential that lost its key.
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "A value of %s is not KEY=VALUE. Write %s key=value, once for each key.", name, name);
      }
      String key = pair.substring(0, equals).strip();
      if (map.put(key, pair.substring(equals + 1)) != null) {
        throw ErrorCode.DUPLICATE_ARGUMENT.exception(
            "The key %s of %s is given twice. Pass it once.", key, name);
      }
    }
    return map;
  }
}
