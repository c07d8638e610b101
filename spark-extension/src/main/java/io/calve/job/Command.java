package io.calve.job;

import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Model.CommandSpec;

/** A subcommand. */
public interface Command {
  int OK = 0;
  int FAILED = 1;
  int WRONG_USAGE = 2;

  /** A command line that was found good. */
  interface Task {
    /** Gives the exit status. Spark starts when it is asked for, which a task does at most once. */
    int run(Supplier<SparkSession> spark, Terminal terminal);
  }

  String name();

  String description();

  /** Adds the command's own flags. */
  void declare(CommandSpec spec);

  /** Checks the flags, and touches nothing. What it refuses is wrong usage. */
  Task prepare(Flags flags);
}
