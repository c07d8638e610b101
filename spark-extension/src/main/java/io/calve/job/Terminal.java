package io.calve.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.calve.error.CalveException;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.parser.ParseException;

/**
 * The streams of a command. Results go to {@code out}, and all else to {@code err}.
 *
 * @param isInteractive whether a person is typing
 */
public record Terminal(InputStream in, PrintStream out, PrintStream err, boolean isInteractive) {
  /** The process's own streams. Whatever a library prints from now on goes to stderr. */
  static Terminal takeOver() {
    PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    PrintStream err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    System.setOut(System.err);
    return new Terminal(System.in, out, err, System.console() != null);
  }

  /** Prints progress or an error. */
  public void tell(String text) {
    err.println(Secrets.redact(text));
  }

  public void tell(Throwable failure, boolean withTrace) {
    tell(message(failure));
    if (withTrace) {
      tell(ExceptionUtils.getStackTrace(failure));
    }
  }

  /** What a failure says, without the stack traces and plans that Spark puts into its text. */
  static String message(Throwable failure) {
    if (failure instanceof AnalysisException analysis) {
      String text =
          analysis instanceof ParseException ? analysis.getMessage() : analysis.getSimpleMessage();
      return Secrets.redact(String.valueOf(text).strip());
    }
    return ExceptionUtils.getThrowableList(failure).stream()
        .filter(CalveException.class::isInstance)
        .findFirst()
        .map(Throwable::getMessage)
        .orElseGet(() -> Failures.describe(failure));
  }
}
