package io.calve.it.safety;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.logging.log4j.core.config.Property;

/** Looks for {@link Fault#SECRET} in outcomes, in stored files and in all that Calve logs. */
final class Leaks extends AbstractAppender implements AutoCloseable {
  private final LoggerContext context = LoggerContext.getContext(false);
  private final LoggerConfig logger = context.getConfiguration().getLoggerConfig("io.calve");
  private final Level level = logger.getLevel();
  private final Queue<String> logged = new ConcurrentLinkedQueue<>();

  Leaks() {
    super("leaks", null, null, true, Property.EMPTY_ARRAY);
    start();
    logger.addAppender(this, Level.ALL, null);
    logger.setLevel(Level.ALL);
    logger.setAdditive(false);
    context.updateLoggers();
  }

  @Override
  public void append(LogEvent event) {
    Throwable thrown = event.getThrown();
    logged.add(
        event.getMessage().getFormattedMessage()
            + (thrown == null ? "" : ExceptionUtils.getStackTrace(thrown)));
  }

  /** Checks an outcome, and what was logged since the last check. */
  void assertNone(Outcome outcome) {
    for (String line = logged.poll(); line != null; line = logged.poll()) {
      assertClean("the log", line);
    }
    // What a dead process was throwing is seen by nobody.
    if (!(outcome.failure() instanceof Steps.Death)) {
      assertClean("the outcome", outcome.text());
    }
  }

  static void assertNoneStored(World world) {
    for (var file : world.disk().files()) {
      assertClean(file.toString(), new String(Disk.read(file), ISO_8859_1));
    }
  }

  @Override
  public void close() {
    logger.removeAppender(getName());
    logger.setLevel(level);
    logger.setAdditive(true);
    context.updateLoggers();
  }

  private static void assertClean(String where, String text) {
    assertThat(text.lines().filter(line -> line.contains(Fault.SECRET)))
        .as("credentials in %s", where)
        .isEmpty();
  }
}
