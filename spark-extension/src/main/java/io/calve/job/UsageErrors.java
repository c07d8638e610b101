package io.calve.job;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.text.Keywords;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.MissingParameterException;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.OverwrittenOptionException;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Gives picocli's complaints the codes that the same slips have in SQL. */
public final class UsageErrors {
  private UsageErrors() {}

  public static CalveException explain(ParameterException slip) {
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
  public static void refuseSwallowedFlag(ParseResult command) {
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
