package io.calve.it.project;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import io.calve.it.support.SharedSpark;
import io.calve.storage.Deleter;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.RollingManifestWriter;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.io.FileIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
  private static final int MOST_PACKAGES = 40;
  private static final String PACKAGE_INFO = "package-info.java";
  private static final Set<String> FEATURES =
      Set.of("snapshot", "register", "expire", "recover", "publish", "erase");

  /** From the top down. A package imports only from lower lines; "" is io.calve itself. */
  private static final List<Set<String>> LAYERS =
      List.of(
          Set.of("job"),
          Set.of("spark", "sink"),
          Set.of(""),
          FEATURES,
          Set.of("call"),
          Set.of("ingest"),
          Set.of("transfer"),
          Set.of("cleanup", "editor"),
          Set.of("transaction"),
          Set.of("ownership"),
          Set.of("records"),
          Set.of("reachability", "rows", "columns"),
          Set.of("ledger", "format", "retention"),
          Set.of("catalog"),
          Set.of("storage"),
          Set.of("work"),
          Set.of("text"),
          Set.of("error"));

  @Test
  void importsRunDownwards() {
    assertThat(Product.CLASSES).hasSizeGreaterThan(100);
    assertThat(
            Product.CLASSES.stream().flatMap(type -> type.getDirectDependenciesFromSelf().stream()))
        .filteredOn(use -> Product.CLASSES.contain(use.getTargetClass().getName()))
        .filteredOn(use -> !part(use.getOriginClass()).equals(part(use.getTargetClass())))
        .filteredOn(use -> layer(use.getOriginClass()) >= layer(use.getTargetClass()))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "org.apache.iceberg.util.Tasks, range, io.calve.catalog",
    "org.apache.iceberg.catalog.Catalog$TableBuilder, createTransaction, io.calve.transaction",
    "org.apache.iceberg.catalog.Catalog, registerTable, io.calve.transaction",
    "org.apache.iceberg.TableOperations, commit, io.calve.transaction",
    "org.apache.iceberg.TableMetadata$Builder, removeSnapshots, io.calve.cleanup",
    "org.apache.iceberg.ManifestFiles, write, io.calve.editor",
    "org.apache.iceberg.ManifestFiles, writeDeleteManifest, io.calve.editor",
    "org.apache.iceberg.InternalData, write, io.calve.editor",
    "org.apache.iceberg.SnapshotUpdate, apply, io.calve.editor",
    "org.apache.iceberg.io.SupportsPrefixOperations, listPrefix, io.calve.storage",
    "org.apache.iceberg.io.SupportsBulkOperations, deleteFiles, io.calve.storage",
    "io.calve.storage.AvroProjection, read, io.calve.storage"
  })
  void eachMechanismIsUsedByOneBlock(String type, String method, String block) {
    assertThat(Product.CLASSES.stream().flatMap(each -> each.getMethodCallsFromSelf().stream()))
        .filteredOn(call -> call.getTargetOwner().getName().equals(type))
        .filteredOn(call -> call.getName().equals(method))
        .extracting(call -> call.getOriginOwner().getPackageName())
        .containsOnly(block);
  }

  /** Each of these writes manifests, commits or removes snapshots by itself. */
  @Test
  void onlyTheEditorUsesIcebergsOwnUpdatesOfSnapshots() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.calve.editor")
        .should()
        .dependOnClassesThat()
        .areAssignableTo(SnapshotUpdate.class)
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(
            ManifestWriter.class,
            RollingManifestWriter.class,
            ExpireSnapshots.class,
            ManageSnapshots.class,
            UpdateProperties.class)
        .check(Product.CLASSES);
  }

  @Test
  void nothingProxiesAnIcebergClass() {
    noClasses().should().dependOnClassesThat().belongToAnyOf(Proxy.class).check(Product.CLASSES);
  }

  @Test
  void featuresDeleteNoFileThemselves() {
    noClasses()
        .that(describe("are features", type -> FEATURES.contains(part(type))))
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Deleter.class)
        .orShould()
        .callMethod(FileIO.class, "deleteFile", String.class)
        .check(Product.CLASSES);
  }

  @Test
  void packagesAreFewAndNamesAreUnique() throws IOException {
    assertThat(Product.CLASSES.stream().map(JavaClass::getPackageName).distinct())
        .hasSizeLessThanOrEqualTo(MOST_PACKAGES);
    List<Path> sources;
    try (Stream<Path> all = Files.walk(SharedSpark.project().resolve("procedures/src/main/java"))) {
      sources = all.filter(Files::isRegularFile).toList();
    }
    assertThat(sources.stream().collect(Collectors.groupingBy(Path::getParent)))
        .allSatisfy((folder, files) -> assertThat(files).contains(folder.resolve(PACKAGE_INFO)));
    assertThat(sources)
        .map(file -> file.getFileName().toString())
        .filteredOn(name -> !name.equals(PACKAGE_INFO))
        .doesNotHaveDuplicates();
  }

  @Test
  void onlyTheSparkModuleKnowsCatalystAndScala() {
    noClasses()
        .that()
        .resideOutsideOfPackages("io.calve.spark..", "io.calve.job..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "scala..", "org.apache.spark.sql.catalyst..", "org.apache.spark.sql.execution..")
        .check(Product.CLASSES);
  }

  @Test
  void relocatedFileFormatClassesStayWithTheReadersOfFiles() {
    noClasses()
        .that()
        .resideOutsideOfPackages("io.calve.format..", "io.calve.spark")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.iceberg.shaded..")
        .check(Product.CLASSES);
  }

  @Test
  void retentionReadsNoClockAndNoStorage() {
    noClasses()
        .that()
        .resideInAPackage("io.calve.retention..")
        .should()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .dependOnClassesThat()
        .areAssignableTo(Clock.class)
        .orShould()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.iceberg.io..", "org.apache.spark..")
        .check(Product.CLASSES);
  }

  private static String part(JavaClass type) {
    String[] segments = type.getPackageName().split("\\.");
    return segments.length > 2 ? segments[2] : "";
  }

  private static int layer(JavaClass type) {
    return IntStream.range(0, LAYERS.size())
        .filter(layer -> LAYERS.get(layer).contains(part(type)))
        .findFirst()
        .orElseThrow(() -> new AssertionError("Give " + type.getPackageName() + " a layer"));
  }
}
