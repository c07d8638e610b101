package io.calve.job;

import io.calve.Procedures;
import io.calve.catalog.IcebergVersion;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.job.watch.WatchCommand;
import io.calve.text.Keywords;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.MissingParameterException;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.OverwrittenOptionException;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Parses a command line, runs its command, and turns what happens into an exit status. */
final class CommandTree {
  private static final String HELP = "--help";
  private static final String VERSION = "--version";

  private final String program;
  private final List<Command> ownCommands;
  private final List<OptionSpec> sharedOptions = new ArrayList<>();

  /** Every program has the procedures, {@code sql} and {@code watch}, beside what is its own. */
  CommandTree(String program, List<Command> ownCommands, List<OptionSpec> ownOptions) {
    this.program = program;
    this.ownCommands = ownCommands;
    sharedOptions.addAll(ownOptions);
    sharedOptions.add(Flags.toggle(Flags.JSON, "Print one JSON object for each row.").build());
    sharedOptions.add(Flags.toggle(Flags.VERBOSE, "Print a failure's stack trace.").build());
    sharedOptions.add(
        Flags.toggle(HELP, "Print this help.").names("-h", HELP).usageHelp(true).build());
  }

  int run(List<String> arguments, Function<Flags, SparkSession> spark, Terminal terminal) {
    try {
      int status = dispatch(arguments, spark, terminal);
      if (terminal.out().checkError()) {
        terminal.tell("The command ran, but its result could not be written to stdout.");
        return Command.FAILED;
      }
      return status;
    } catch (NoClassDefFoundError missing) {
      try {
        IcebergVersion.check();
      } catch (CalveException explained) {
        terminal.tell(explained, false);
        return Command.FAILED;
      }
      throw missing;
    }
  }

  private int dispatch(
      List<String> arguments, Function<Flags, SparkSession> spark, Terminal terminal) {
    Map<String, Command> commands = commands();
    CommandLine parser = parser(commands);
    Flags flags;
    Command.Task task;
    try {
      ParseResult parsed = parser.parseArgs(withHelpAsFlag(arguments));
      if (printedHelp(parsed, terminal)) {
        return Command.OK;
      }
      if (!parsed.hasSubcommand()) {
        terminal.err().print(parser.getUsageMessage(Ansi.OFF));
        throw ErrorCode.MISSING_ARGUMENT.exception("No command is given. Name one of the above.");
      }
      UsageErrors.refuseSwallowedFlag(parsed.subcommand());
      flags = new Flags(parsed);
      for (OptionSpec option : sharedOptions) {
        if (option.isMultiValue()) {
          flags.map(option.longestName());
        }
      }
      task = Objects.requireNonNull(commands.get(flags.command())).prepare(flags);
    } catch (ParameterException e) {
      terminal.tell(UsageErrors.explain(e), false);
      return Command.WRONG_USAGE;
    } catch (CalveException e) {
      terminal.tell(e, false);
      return Command.WRONG_USAGE;
    }
    try {
      return task.run(() -> spark.apply(flags), terminal);
    } catch (Exception e) { // Scala code throws checked exceptions without declaring them.
      terminal.tell(Failures.coded("run " + flags.command(), e), flags.has(Flags.VERBOSE));
      return Command.FAILED;
    }
  }

  private Map<String, Command> commands() {
    List<Command> all = new ArrayList<>(ownCommands);
    Procedures.all().forEach(procedure -> all.add(new ProcedureCommand(procedure)));
    all.add(new WatchCommand());
    all.add(new SqlCommand());
    Map<String, Command> byName = new LinkedHashMap<>();
    all.forEach(command -> byName.put(command.name(), command));
    return byName;
  }

  private CommandLine parser(Map<String, Command> commands) {
    CommandSpec root = spec(program, "Copies, loads and expires Apache Iceberg tables safely.");
    sharedOptions.forEach(option -> root.addOption(option.toBuilder().build()));
    root.addOption(Flags.toggle(VERSION, "Print Calve's version.").versionHelp(true).build());
    root.usageMessage()
        .footer(
            "",
            "COMMAND --help lists a command's flags.",
            "The exit status is 0, 1 for a failure, or 2 for wrong usage. A command's help names"
                + " others.");
    for (Command command : commands.values()) {
      CommandSpec spec = spec(command.name(), command.description());
      command.declare(spec);
      sharedOptions.forEach(option -> spec.addOption(option.toBuilder().build()));
      root.addSubcommand(command.name(), spec);
    }
    return new CommandLine(root)
        .setExpandAtFiles(false)
        .setPosixClusteredShortOptionsAllowed(false)
        // SQL may start with a comment, which looks like a flag.
        .setUnmatchedOptionsAllowedAsOptionParameters(true)
        .setSubcommandsCaseInsensitive(true);
  }

  private static CommandSpec spec(String name, String description) {
    CommandSpec spec = CommandSpec.create().name(name).interpolateVariables(false);
    spec.usageMessage()
        .description(description.replace("%", "%%"), "")
        .abbreviateSynopsis(true)
        .sortOptions(false)
        .longOptionsMaxWidth(32)
        .width(100);
    return spec;
  }

  /** People also type {@code help} and {@code help COMMAND}. */
  private static String[] withHelpAsFlag(List<String> arguments) {
    List<String> words = new ArrayList<>(arguments);
    if (!words.isEmpty() && words.get(0).equals("help")) {
      words.remove(0);
      if (!words.isEmpty() && !words.get(0).startsWith("-")) {
        words.add(1, HELP);
      } else if (!words.contains(HELP)) {
        words.add(HELP);
      }
    }
    return words.toArray(String[]::new);
  }

  private static boolean printedHelp(ParseResult parsed, Terminal terminal) {
    if (parsed.isVersionHelpRequested()) {
      String version = Main.class.getPackage().getImplementationVersion();
      terminal.out().println("Calve " + Objects.requireNonNullElse(version, "(not packaged)"));
      return true;
    }
    ParseResult last = parsed.hasSubcommand() ? parsed.subcommand() : parsed;
    boolean wanted = parsed.isUsageHelpRequested() || last.isUsageHelpRequested();
    if (wanted) {
      terminal.out().print(last.commandSpec().commandLine().getUsageMessage(Ansi.OFF));
    }
    return wanted;
  }

  /** Gives picocli's complaints the codes that the same slips have in SQL. */
  static final class UsageErrors {
    private UsageErrors() {}

    static CalveException explain(ParameterException slip) {
      CommandSpec spec = slip.getCommandLine().getCommandSpec();
      String help = help(spec);
      // A misspelt flag is also a missing one, and the spelling is what helps.
      List<String> unmatched =
          slip instanceof UnmatchedArgumentException unknown
              ? unknown.getUnmatched()
              : slip.getCommandLine().getUnmatchedArguments();
      if (!unmatched.isEmpty()) {
        return unknown(spec, unmatched.get(0));
      }
      if (slip instanceof OverwrittenOptionException twice
          && twice.getOverwritten() instanceof OptionSpec option) {
        return ErrorCode.DUPLICATE_ARGUMENT.exception(
            "%s is given twice. Pass it once.", option.longestName());
      }
      if (slip instanceof MissingParameterException missing) {
        String flags =
            missing.getMissing().stream()
                .map(
                    flag ->
                        (flag instanceof OptionSpec option ? option.longestName() + " " : "")
                            + flag.paramLabel())
                .collect(Collectors.joining(" and "));
        return ErrorCode.MISSING_ARGUMENT.exception("%s needs %s. %s", spec.name(), flags, help);
      }
      return ErrorCode.SYNTAX_ERROR.exception("%s. %s", slip.getMessage(), help);
    }

    /** After a list, picocli takes a misspelt flag such as {@code --dry_run} for one more value. */
    static void refuseSwallowedFlag(ParseResult command) {
      for (OptionSpec option : command.matchedOptions()) {
        for (String value : option.stringValues()) {
          if (value.matches("--[A-Za-z][\\w-]*(=.*)?")) {
            throw unknown(command.commandSpec(), value);
          }
        }
      }
    }

    private static String help(CommandSpec spec) {
      return "See " + spec.qualifiedName() + " --help.";
    }

    private static CalveException unknown(CommandSpec spec, String word) {
      String help = help(spec);
      if (word.startsWith("-")) {
        String flag = word.split("=", 2)[0];
        List<String> known = spec.options().stream().map(OptionSpec::longestName).toList();
        return ErrorCode.UNKNOWN_ARGUMENT.exception(
            "%s has no flag %s. %s%s", spec.name(), flag, Keywords.didYouMean(flag, known), help);
      }
      if (spec.subcommands().isEmpty()) {
        return ErrorCode.UNKNOWN_ARGUMENT.exception(
            "'%s' belongs to no flag of %s. Put a flag before each value, and quotes around a value"
                + " that has spaces or a *. %s",
            word, spec.name(), help);
      }
      return ErrorCode.UNKNOWN_PROCEDURE.exception(
          "Calve has no command %s. %s%s",
          word, Keywords.didYouMean(word, spec.subcommands().keySet()), help);
    }
  }
}
