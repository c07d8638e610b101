package io.calve.it.project;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the SQL of the README and the guides. {@code -Dcalve.updateDocs} rewrites their output. */
class GuidesTest {
  static List<Path> pages() throws IOException {
    try (Stream<Path> guides =
        Files.list(SharedSpark.project().resolve("docs/guides"))
            .filter(page -> page.toString().endsWith(".md"))) {
      return Stream.concat(Stream.of(SharedSpark.project().resolve("README.md")), guides.sorted())
          .filter(page -> page.toString().contains(System.getProperty("calve.page", "")))
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void showsWhatItsSqlReallyPrints(Path page) throws IOException {
    String played = new Transcript().play(Files.readString(page));
    if (System.getProperty("calve.updateDocs") != null) {
      Files.writeString(page, played);
    }
    assertThat(page).content().as("-Dcalve.updateDocs rewrites %s", page).isEqualTo(played);
  }
}
