package io.calve.it.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Backdating;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import io.calve.job.Main;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Plays one page of the manual through the job's {@code sql} command, in catalogs of its own.
 * docs/internals/development.md has the format.
 */
final class Transcript {
  private static final Pattern STEP =
      Pattern.compile(
          "```sql\n(?<sql>.*?)```\n(?:\n```text\n(?<output>.*?)```\n)?"
              + "|<!-- (?<verb>setup|backdate|remove|replace|text)\\s(?<rest>.*?)-->",
          Pattern.DOTALL);
  private static final String REFUSAL = "[CALVE_";
  private static final String BUCKETS = "s3://";

  private final Path folder = Files.createTempDirectory(SharedSpark.root(), "page");
  private final SparkSession spark = SharedSpark.plain().newSession();

  Transcript() throws IOException {
    for (String catalog : List.of("lake", "vault")) {
      String key = "spark.sql.catalog." + catalog;
      Map<String, String> options = Lake.jdbc(folder.getFileName() + "/" + catalog);
      spark.conf().set(key, "org.apache.iceberg.spark.SparkCatalog");
      options.forEach((option, value) -> spark.conf().set(key + "." + option, value));
    }
    spark.conf().set("spark.sql.defaultCatalog", "lake");
  }

  /**
   * The page with the output of this run, wherever that differs in more than ids, sizes and times.
   */
  String play(String page) throws IOException {
    StringBuilder played = new StringBuilder();
    int copied = 0;
    for (Matcher step = STEP.matcher(page); step.find(); ) {
      if (step.group("verb") != null) {
        prepare(step.group("verb"), step.group("rest").strip());
        continue;
      }
      String shown = step.group("output");
      String output = run(step.group("sql"), shown != null && shown.startsWith(REFUSAL));
      if (shown != null && !steady(shown).equals(steady(output))) {
        played.append(page, copied, step.start("output")).append(output);
        copied = step.end("output");
      }
    }
    return played.append(page, copied, page.length()).toString();
  }

  private void prepare(String verb, String text) throws IOException {
    String[] words = text.split("\\s+");
    switch (verb) {
      case "backdate" ->
          Backdating.toDaysAgo(
              spark, words[0], Arrays.stream(words).skip(1).mapToInt(Integer::parseInt).toArray());
      case "text" -> {
        Path file = Path.of(local(words[0]));
        Files.createDirectories(file.getParent());
        Files.writeString(file, text.substring(words[0].length()).strip() + "\n");
      }
      case "remove" -> {
        for (Path path : paths(text)) {
          FileUtils.forceDelete(path.toFile());
        }
      }
      case "replace" -> {
        Path target = Path.of(local(words[0]));
        Path scratch = Files.createTempDirectory(folder, "written").resolve("rows");
        spark
            .sql(text.substring(words[0].length()))
            .coalesce(1)
            .write()
            .parquet(scratch.toString());
        Files.createDirectories(target.getParent());
        Path written =
            Lake.files(scratch).keySet().stream()
                .filter(file -> file.toString().endsWith(".parquet"))
                .findFirst()
                .orElseThrow();
        Files.write(target, Files.readAllBytes(written));
      }
      default -> run(text, false);
    }
  }

  private List<Path> paths(String pathOrQuery) {
    return pathOrQuery.startsWith(BUCKETS)
        ? List.of(Path.of(local(pathOrQuery)))
        : spark.sql(pathOrQuery).collectAsList().stream()
            .map((Row row) -> Lake.local(row.getString(0)))
            .toList();
  }

  /** Gives what the last statement printed. */
  private String run(String script, boolean endsInRefusal) {
    String[] statements = local(script).strip().split(";[ \t]*(\n|$)");
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    PrintStream out = new PrintStream(printed, true, UTF_8);
    for (int index = 0; index < statements.length; index++) {
      printed.reset();
      List<String> command = List.of("sql", "-e", "\n" + statements[index]);
      int status =
          spark.withActive(
              () -> Main.run(command, () -> spark, InputStream.nullInputStream(), out, out));
      assertThat(status)
          .as("%s%n%s", statements[index], printed)
          .isEqualTo(endsInRefusal && index == statements.length - 1 ? 1 : 0);
    }
    String text =
        printed
            .toString(UTF_8)
            .replaceAll(
                "(file:/*)?/?" + Pattern.quote(folder.toString().substring(1) + "/"), BUCKETS);
    return endsInRefusal
        ? text.substring(text.indexOf(REFUSAL), text.lastIndexOf("Stopped at"))
        : text;
  }

  private String local(String text) {
    return text.replace(BUCKETS, folder + "/");
  }

  private static String steady(String output) {
    return output
        .replaceAll("[\\d.,]+ (bytes?|B|[KMG]iB)\\b", "size")
        .replaceAll("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}|\\p{XDigit}{12,}", "id")
        .replaceAll("\\d{5}-\\d+-", "task")
        .replaceAll("\\d{4}-\\d\\d(-\\d\\d)?([T ][\\d:.]{5,}Z?)?", "time")
        .replaceAll("-{2,}", "-")
        .replaceAll("\\s+", " ");
  }
}
