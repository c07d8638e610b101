package io.calve.job;

import java.io.InputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/** The jar's main class: {@code spark-submit calve.jar register_files --table ... --source ...}. */
public final class Main {
  private static final String PROGRAM = "spark-submit calve.jar";

  private Main() {}

  /** Exits with 0, with 1 for a failure, or with 2 for wrong usage. */
  public static void main(String[] arguments) {
    Terminal terminal = Terminal.takeOver();
    int status;
    try (SparkStarter sessions = new SparkStarter()) {
      status =
          commands()
              .run(
                  List.of(arguments),
                  flags -> sessions.start(new SparkConf(), flags.command()),
                  terminal);
    }
    // YARN takes any System.exit from a driver for a failure.
    if (status != Command.OK) {
      System.exit(status);
    }
  }

  /**
   * Runs a command line inside a program, and gives its exit status. The streams carry UTF-8.
   *
   * @param spark is asked only once the arguments are known to be good; its session is left running
   */
  public static int run(
      List<String> arguments,
      Supplier<SparkSession> spark,
      InputStream in,
      PrintStream out,
      PrintStream err) {
    return commands().run(arguments, flags -> spark.get(), new Terminal(in, out, err, false));
  }

  private static CommandTree commands() {
    return new CommandTree(PROGRAM, List.of(), List.of());
  }
}
