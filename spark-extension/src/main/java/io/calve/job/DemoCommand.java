package io.calve.job;

import io.calve.error.ErrorCode;
import io.calve.job.SqlScript.Statement;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Model.CommandSpec;

/**
 * {@code demo}: plays SQL scenes in a temporary folder. In a scene, comment lines are narration,
 * {@code ${home}} is a scratch folder, and {@code -- refused} marks a statement that must fail.
 *
 * @param embedded starts Spark over a warehouse folder
 */
record DemoCommand(Path sceneFolder, BiFunction<Flags, Path, SparkSession> embedded)
    implements Command {
  private static final String SCENE = "--scene";
  private static final String REFUSED = "-- refused";

  @Override
  public String name() {
    return "demo";
  }

  @Override
  public String description() {
    return "Shows the procedures at work, in a temporary folder.";
  }

  @Override
  public void declare(CommandSpec spec) {
    spec.addOption(
        Flags.repeated(SCENE, "FILE", "A scene to play. Default: all of examples/demo.").build());
  }

  @Override
  public Task prepare(Flags flags) {
    if (flags.has(Flags.JSON) || flags.has("--warehouse")) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "demo prints text and keeps nothing. For --json or --warehouse, use sql.");
    }
    return (lasting, terminal) -> {
      try {
        List<Path> scenes =
            flags.has(SCENE) ? flags.values(SCENE).stream().map(Path::of).toList() : allScenes();
        Path folder = Files.createTempDirectory("calve-demo").toRealPath();
        // Priority 0 runs after Spark has stopped, also when the demo is interrupted.
        ShutdownHookManager.get()
            .addShutdownHook(() -> FileUtils.deleteQuietly(folder.toFile()), 0);
        Path home = Files.createDirectory(folder.resolve("home"));
        terminal.tell("Starting Spark, with the catalog lake in " + folder + " ...");
        SparkSession spark = embedded.apply(flags, folder.resolve("warehouse"));
        scenes.forEach(scene -> play(scene, home, new SqlRunner(spark, flags, terminal)));
        return OK;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private List<Path> allScenes() throws IOException {
    try (Stream<Path> files = Files.list(sceneFolder)) {
      return files.filter(file -> file.toString().endsWith(".sql")).sorted().toList();
    }
  }

  private static void play(Path scene, Path home, SqlRunner runner) {
    PrintStream out = runner.terminal().out();
    SqlScript script = SqlScript.of(TextFile.read(scene).replace("${home}", home.toString()), 1);
    out.println("=== " + scene.getFileName() + " ===");
    out.println();
    for (Statement statement : script.all(scene.toString())) {
      narrate(statement, out);
      out.println(statement.text() + ";");
      perform(statement, scene, runner);
      out.println();
    }
    if (script.rest().text().isEmpty() && !script.rest().before().isBlank()) {
      narrate(script.rest(), out);
      out.println();
    }
  }

  private static void narrate(Statement statement, PrintStream out) {
    comments(statement).filter(line -> !line.equals(REFUSED)).forEach(out::println);
  }

  private static Stream<String> comments(Statement statement) {
    return statement.before().lines().map(String::strip).filter(line -> !line.isEmpty());
  }

  private static void perform(Statement statement, Path scene, SqlRunner runner) {
    boolean mustFail = comments(statement).anyMatch(REFUSED::equals);
    try {
      runner.run(statement.text(), false);
    } catch (Exception e) { // Scala code throws checked exceptions without declaring them.
      if (!mustFail) {
        throw ErrorCode.DEMO_FAILED.exception(
            e, "Line %d of %s failed: %s", statement.line(), scene, Terminal.message(e));
      }
      runner.terminal().out().println("Refused, as it should be: " + Terminal.message(e));
      return;
    }
    if (mustFail) {
      throw ErrorCode.DEMO_FAILED.exception(
          "Line %d of %s ran, and should have been refused.", statement.line(), scene);
    }
  }
}
