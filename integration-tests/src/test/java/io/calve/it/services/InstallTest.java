package io.calve.it.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.job.Child;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Installs the last commit as a new user would: into the local Maven repository. */
@Tag("services")
class InstallTest {
  private static final String REPOSITORY =
      System.getProperty("localRepository", System.getProperty("user.home") + "/.m2/repository");

  private static Path built;

  @BeforeAll
  static void cloneAndInstall(@TempDir Path folder) throws IOException {
    Child.run(folder, "git", "clone", "file://" + SharedSpark.project(), "calve").assertSucceeded();
    Path clone = folder.resolve("calve");
    Child.run(
            clone,
            "mvn",
            "-B",
            "install",
            "-Prelease",
            "-DskipTests",
            "-pl",
            "spark-extension",
            "-am",
            "-Dmaven.repo.local=" + REPOSITORY)
        .assertSucceeded();
    built = Installed.calveIn(clone);
  }

  @Test
  void theJarOfACloneRunsEveryProcedure(@TempDir Path folder) throws IOException {
    new Submission(folder).jars(built, Installed.iceberg("1.12.0")).assertTourPasses();
  }

  @Test
  void theInstalledPackageRunsEveryProcedure(@TempDir Path folder) throws IOException {
    String version =
        built.getFileName().toString().replaceAll("^calve-spark-3.5_2.12-|\\.jar$", "");
    // Spark's default resolvers would also ask public repositories.
    Path resolvers =
        Files.writeString(
            folder.resolve("ivysettings.xml"),
            """
            <ivysettings>
              <settings defaultResolver="local"/>
              <resolvers><ibiblio name="local" m2compatible="true" root="%s"/></resolvers>
            </ivysettings>
            """
                .formatted(Path.of(REPOSITORY).toUri()));

    new Submission(folder)
        .jars(Installed.iceberg("1.12.0"))
        .option("--packages", "io.calve:calve-spark-3.5_2.12:" + version)
        .conf("spark.jars.ivySettings", resolvers.toString())
        .conf("spark.jars.ivy", folder.resolve("ivy").toString())
        .assertTourPasses();
  }

  @Test
  void theJarHoldsOnlyItsOwnPackages() throws IOException {
    try (JarFile jar = new JarFile(built.toFile())) {
      assertThat(jar.stream().map(ZipEntry::getName).filter(name -> name.endsWith(".class")))
          .isNotEmpty()
          .allMatch(name -> name.startsWith("io/calve/"));
    }
  }

  @Test
  void sourcesAndJavadocCoverTheJavaApi() throws IOException {
    try (JarFile sources = new JarFile(built.toString().replace(".jar", "-sources.jar"));
        JarFile javadoc = new JarFile(built.toString().replace(".jar", "-javadoc.jar"))) {
      assertThat(sources.getEntry("io/calve/CalveActions.java")).isNotNull();
      assertThat(javadoc.getEntry("io/calve/CalveActions.html")).isNotNull();
    }
  }
}
