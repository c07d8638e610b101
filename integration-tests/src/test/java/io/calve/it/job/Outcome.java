package io.calve.it.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.calve.it.support.SharedSpark;
import io.calve.job.Main;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;

/** How a command line ended, and what it printed. */
public record Outcome(int status, String out, String err) {
  /** Runs the job in this process, on the shared session. */
  public static Outcome of(String... arguments) {
    return withInput(new byte[0], arguments);
  }

  static Outcome withInput(byte[] input, String... arguments) {
    return run(SharedSpark::plain, input, arguments);
  }

  /** Runs a command line that must end without asking for Spark. */
  public static Outcome withoutSpark(String... arguments) {
    return run(
        () -> {
          throw new AssertionError("Spark was started");
        },
        new byte[0],
        arguments);
  }

  /** A failure shows the end of what was printed, without Spark's chatter. */
  public Outcome assertSucceeded() {
    String loud = (out + err).replaceAll("(?m)^(\\S+ \\S+ INFO |\tat (?!io.calve)).*\\n", "");
    assertThat(status)
        .withFailMessage("Exit %d after:%n%s", status, StringUtils.right(loud, 12_000))
        .isZero();
    return this;
  }

  /** The rows of a successful {@code --json} command. Every line of stdout must be one. */
  public List<JsonNode> rows() {
    assertSucceeded();
    List<JsonNode> rows = new ArrayList<>();
    try {
      for (String line : out.lines().toList()) {
        rows.add(new ObjectMapper().readTree(line));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    assertThat(rows).allMatch(JsonNode::isObject);
    return rows;
  }

  /** The one row of a successful {@code --json} command. */
  public JsonNode row() {
    assertThat(rows()).as(out).hasSize(1);
    return rows().get(0);
  }

  private static Outcome run(Supplier<SparkSession> spark, byte[] input, String... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        Main.run(
            List.of(arguments),
            spark,
            new ByteArrayInputStream(input),
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8));
    return new Outcome(status, out.toString(UTF_8), err.toString(UTF_8));
  }
}
