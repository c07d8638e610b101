package io.calve.job;

import io.calve.error.ErrorCode;
import io.calve.job.SqlScript.Statement;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/** {@code sql}: statements from a flag, a file or standard input. */
final class SqlCommand implements Command {
  private static final String TEXT = "-e";
  private static final String FILE = "-f";
  private static final String STDIN = "standard input";

  @Override
  public String name() {
    return "sql";
  }

  @Override
  public String description() {
    return "Runs Spark SQL, with Iceberg and Calve. Interactive without -e or -f.";
  }

  @Override
  public void declare(CommandSpec spec) {
    spec.addOption(Flags.single(TEXT, "STATEMENT", "Statements, with ; between them.").build());
    spec.addOption(Flags.single(FILE, "FILE", "A file of statements.").build());
  }

  @Override
  public Task prepare(Flags flags) {
    Optional<String> text = flags.value(TEXT);
    Optional<Path> file = flags.value(FILE).map(Path::of);
    if (text.isPresent() && file.isPresent()) {
      throw ErrorCode.DUPLICATE_ARGUMENT.exception("-e and -f are both given. Pass one.");
    } else if (text.isPresent()) {
      return (spark, terminal) -> script("the text of -e", text.get(), spark, flags, terminal);
    } else if (file.isPresent()) {
      return (spark, terminal) ->
          script(file.get().toString(), TextFile.read(file.get()), spark, flags, terminal);
    }
    return (spark, terminal) -> shell(new SqlRunner(spark.get(), flags, terminal), terminal);
  }

  private static int script(
      String source, String text, Supplier<SparkSession> spark, Flags flags, Terminal terminal) {
    List<Statement> statements = SqlScript.of(text, 1).all(source);
    return run(new SqlRunner(spark.get(), flags, terminal), source, statements, false);
  }

  /** Runs each statement once its semicolon arrives. Only a person may go on after a failure. */
  private static int shell(SqlRunner runner, Terminal terminal) {
    boolean atPrompt = terminal.isInteractive();
    if (atPrompt) {
      terminal.tell("End statements with ; and leave with exit. Try: CALL system.calve_help();");
    }
    BufferedReader lines = TextFile.reader(terminal.in());
    StringBuilder pending = new StringBuilder();
    int pendingLine = 1;
    int status = OK;
    for (int number = 1; status == OK || atPrompt; number++) {
      if (atPrompt) {
        terminal.err().print(pending.isEmpty() ? "calve> " : "     > ");
        terminal.err().flush();
      }
      String line = next(lines, number);
      if (line == null || (pending.isEmpty() && isExit(line.replace(";", "")))) {
        List<Statement> last = SqlScript.of(pending.toString(), pendingLine).all(STDIN);
        return Math.max(status, run(runner, STDIN, last, atPrompt));
      }
      pendingLine = pending.isEmpty() ? number : pendingLine;
      boolean isFirst = pending.isEmpty();
      pending.append(line).append('\n');
      if (isFirst || line.contains(";") || line.contains("*/")) {
        SqlScript script = SqlScript.of(pending.toString(), pendingLine);
        status = Math.max(status, run(runner, STDIN, script.finished(), atPrompt));
        if (script.finished().stream().anyMatch(statement -> isExit(statement.text()))) {
          break;
        }
        String rest = script.rest().text();
        if (rest.isEmpty() || !script.finished().isEmpty()) {
          pendingLine = script.rest().line();
          pending.setLength(0);
          pending.append(rest).append(rest.isEmpty() || script.isOpen() ? "" : "\n");
        }
      }
    }
    return status;
  }

  private static @Nullable String next(BufferedReader lines, int number) {
    try {
      // Files that were joined together keep their byte-order marks.
      return StringUtils.removeStart(lines.readLine(), "\uFEFF");
    } catch (IOException e) {
      throw ErrorCode.UNREADABLE_INPUT.exception(
          e,
          "Cannot read %s: line %d or a later one is not UTF-8 text. Save the file as UTF-8.",
          STDIN,
          number);
    }
  }

  /** Stops at the first failure, since a later statement may count on an earlier one. */
  private static int run(
      SqlRunner runner, String source, List<Statement> statements, boolean atPrompt) {
    for (Statement statement : statements) {
      if (isExit(statement.text())) {
        break;
      }
      try {
        runner.run(statement.text(), atPrompt);
      } catch (Exception e) { // Scala code throws checked exceptions without declaring them.
        runner.terminal().tell(e, runner.flags().has(Flags.VERBOSE));
        if (!atPrompt) {
          runner.terminal().tell("Stopped at line " + statement.line() + " of " + source + ".");
        }
        return FAILED;
      }
    }
    return OK;
  }

  private static boolean isExit(String text) {
    return text.strip().matches("(?i)exit|quit");
  }
}
