package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.SharedSpark;
import io.calve.it.support.Sweep;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A real Spark process gets SIGKILL in mid-expiry. */
@Sweep
class KilledProcessTest {
  private static final int KILLED = 128 + 9;

  @Test
  @Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void theNextRunFinishesAnExpiryWhoseProcessWasKilled() throws Exception {
    Path folder = SharedSpark.root().resolve("safety/killed");
    World world = new World(World.Kind.JDBC, folder);
    for (String table : DoomedProcess.HALTS.keySet()) {
      Writer.create(world, table, 2).append(1, 2).deleteByPosition(1).overwrite(3).append(4);
    }
    Census before = Census.checked(world);

    Process process = start(folder);
    try {
      assertThat(process.inputReader().readLine())
          .as(() -> new String(Disk.read(folder.resolve("log"))))
          .isEqualTo(DoomedProcess.READY);
    } finally {
      process.toHandle().destroyForcibly();
    }
    assertThat(process.waitFor()).isEqualTo(KILLED);

    Census killed = Census.checked(world);
    assertThat(killed.rows()).isEqualTo(before.rows());
    assertThat(killed.table("prod.before_commit").ids()).hasSize(4);
    assertThat(killed.table("prod.amid_deletes").ids()).hasSize(1);
    assertThat(before.table("prod.amid_deletes").files())
        .anyMatch(file -> !Files.exists(file))
        .anyMatch(killed.leftovers()::contains);

    List<Step> steps = Steps.of(() -> world.run(Scenario.expire("prod.*")));

    Census after = Census.checked(world);
    assertThat(steps).noneMatch(step -> step.kind() == Step.Kind.LIST);
    assertThat(after.rows()).isEqualTo(before.rows());
    assertThat(after.tables().values()).allMatch(table -> table.ids().size() == 1);
    // The catalog had written this one for the commit that never came.
    assertThat(after.leftovers())
        .singleElement()
        .asString()
        .contains("before_commit")
        .endsWith(".metadata.json");
  }

  private static Process start(Path folder) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "@" + SharedSpark.project().resolve("config/spark-java-options"),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Xmx1g",
            "-Djava.io.tmpdir=" + folder,
            "-cp",
            System.getProperty("java.class.path"),
            DoomedProcess.class.getName(),
            folder.toString())
        .redirectError(folder.resolve("log").toFile())
        .start();
  }
}
