package io.calve.it.project;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.Procedures;
import io.calve.call.Procedure;
import io.calve.error.ErrorCode;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps the docs true to the declarations. {@code -Dcalve.updateDocs} rewrites the tables. */
class ReferenceTest {
  private static final String MARK =
      "<!-- Generated from the declarations: see internals/development.md. -->\n";

  @Test
  void theProceduresPageIsTheDeclarations() throws IOException {
    check(
        "procedures.md",
        Procedures.all().stream().map(ReferenceTest::section).collect(Collectors.joining()));
  }

  @Test
  void theErrorsPageListsEveryCode() throws IOException {
    assertThat(codes().map(ErrorCode::code)).doesNotHaveDuplicates();
    check(
        "errors.md",
        table(
            List.of("Code", "Meaning"),
            codes().map(code -> List.of(code(code.code()), code.meaning()))));
  }

  @Test
  void everyResultEndsWithNotes() {
    assertThat(Procedures.all())
        .allSatisfy(
            procedure -> assertThat(procedure.schema().toDDL()).endsWith("notes ARRAY<STRING>"));
  }

  @Test
  void theDocsNameOnlyCodesAndPagesThatExist() throws IOException {
    List<String> known = codes().map(ErrorCode::code).toList();
    try (Stream<Path> docs =
        Files.walk(SharedSpark.project().resolve("docs"))
            .filter(page -> page.toString().endsWith(".md"))) {
      for (Path page :
          Stream.concat(docs, Stream.of(SharedSpark.project().resolve("README.md"))).toList()) {
        String text = Files.readString(page);
        assertThat(
                found(
                    text,
                    "(?<![$\\w])(CALVE_(?!SERVICES_ENV|WAREHOUSE|JAVA_OPTS|SPARK\\b|LOG\\b|CLASSPATH)[A-Z_]+)"))
            .as(page.toString())
            .isSubsetOf(known);
        for (String link : found(text, "]\\((?!http)([^)]+)")) {
          assertLeadsSomewhere(page, link);
        }
      }
    }
  }

  private static void assertLeadsSomewhere(Path page, String link) throws IOException {
    String[] parts = link.split("#");
    Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
    assertThat(target).as("%s in %s", link, page).exists();
    if (parts.length > 1) {
      assertThat(found(Files.readString(target), "(?m)^#+ (.*)"))
          .map(title -> title.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-'))
          .as("%s in %s", link, page)
          .contains(parts[1]);
    }
  }

  private static List<String> found(String text, String pattern) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
  }

  private static Stream<ErrorCode> codes() {
    return Arrays.stream(ErrorCode.values()).sorted(Comparator.comparing(ErrorCode::code));
  }

  private static String section(Procedure procedure) {
    Stream<List<String>> arguments =
        procedure.parameters().stream()
            .map(
                it ->
                    List.of(
                        code(it.name()),
                        code(it.type().label()),
                        Objects.requireNonNullElse(it.byDefault(), "required"),
                        it.description()));
    Stream<List<String>> columns =
        procedure.columns().stream()
            .map(it -> List.of(code(it.name()), code(it.type().sql()), it.description()));
    return "\n## "
        + procedure.name()
        + "\n\n"
        + procedure.description()
        + "\n"
        + table(List.of("Argument", "Type", "Default", "Meaning"), arguments)
        + table(List.of("Result", "Type", "Meaning"), columns);
  }

  private static String table(List<String> header, Stream<List<String>> rows) {
    return "\n"
        + row(header)
        + "|---".repeat(header.size())
        + "|\n"
        + rows.map(ReferenceTest::row).collect(Collectors.joining());
  }

  private static String row(List<String> cells) {
    return cells.stream()
        .map(cell -> cell.replace("|", "\\|"))
        .collect(Collectors.joining(" | ", "| ", " |\n"));
  }

  private static String code(String text) {
    return "`" + text + "`";
  }

  private static void check(String name, String generated) throws IOException {
    Path page = SharedSpark.project().resolve("docs/reference").resolve(name);
    String text = Files.readString(page);
    assertThat(text).contains(MARK);
    String expected = text.substring(0, text.indexOf(MARK)) + MARK + generated;
    if (System.getProperty("calve.updateDocs") != null) {
      Files.writeString(page, expected);
    }
    assertThat(page)
        .content()
        .as("docs/reference/%s; -Dcalve.updateDocs rewrites it", name)
        .isEqualTo(expected);
  }
}
