package io.calve.job;

import io.calve.Procedures;
import io.calve.text.Sizes;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs statements, and prints what they give. */
record SqlRunner(SparkSession spark, Flags flags, Terminal terminal) {
  /** So that a careless query at the prompt neither floods the screen nor fills the memory. */
  private static final int MOST_AT_PROMPT = 1000;

  void run(String statement, boolean atPrompt) {
    ResultPrinter printer = ResultPrinter.of(spark, flags, terminal);
    Dataset<Row> result =
        printer.withPartialResults(
            () -> ProgressLines.during(spark, terminal, () -> spark.sql(statement)));
    if (result.schema().isEmpty()) {
      return;
    }
    List<Row> rows = atPrompt ? result.takeAsList(MOST_AT_PROMPT + 1) : result.collectAsList();
    boolean cut = atPrompt && rows.size() > MOST_AT_PROMPT;
    List<Row> shown = cut ? rows.subList(0, MOST_AT_PROMPT) : rows;
    if (Procedures.all().stream().anyMatch(known -> known.schema().equals(result.schema()))) {
      printer.report(result.schema(), shown);
    } else {
      printer.table(result.schema(), shown);
    }
    if (cut) {
      terminal.tell(
          "Only the first "
              + Sizes.count(MOST_AT_PROMPT, "row")
              + " are shown; sql -e prints all.");
    }
  }
}
