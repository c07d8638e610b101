package io.calve.it.snapshot;

import static io.calve.it.snapshot.Copies.pins;
import static io.calve.it.snapshot.Copies.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Runs the SQL of each section of docs/recipes.md on a production namespace of its own. */
class RecipesTest {
  private final Lake prod = Lake.fresh();
  private final Lake other = Lake.fresh();

  @BeforeEach
  void createProduction() {
    prod.run(
        "CREATE TABLE ${ns}.orders (id bigint, amount int, email string) USING iceberg",
        "INSERT INTO ${ns}.orders VALUES (1, 10, 'a@example.com'), (2, 20, 'b@example.com')");
  }

  @Test
  void nightlyEnvironmentFollowsProductionWithOnePin() throws IOException {
    run("A nightly test environment");
    prod.sql("INSERT INTO ${ns}.orders VALUES (3, 30, 'c@example.com')");
    other.sql("DELETE FROM ${ns}.orders");

    run("A nightly test environment");

    assertThat(rows(other, "orders")).hasSize(3);
    assertThat(pins(prod, "orders")).hasSize(1);
  }

  @Test
  void schemaExperimentLeavesNoTrace() throws IOException {
    List<String> before = rows(prod, "orders");

    run("A schema experiment");

    assertThat(rows(prod, "orders")).isEqualTo(before);
    assertThat(pins(prod, "orders")).isEmpty();
    assertThat(other.sql("SHOW TABLES IN ${ns}")).isEmpty();
  }

  @Test
  void baselineShowsWhatAMigrationChanged() throws IOException {
    List<String> changed = run("A baseline before a migration");

    assertThat(changed).containsExactly("1|10|1000", "2|20|2000");
  }

  @Test
  void backupOutlivesAPurgeOfProduction() throws IOException {
    List<String> before = rows(prod, "orders");

    run("A backup");
    prod.sql("DROP TABLE ${ns}.orders PURGE");

    assertThat(rows(other, "orders_2026_12")).isEqualTo(before);
  }

  /** Gives the rows of the last statement. */
  private List<String> run(String heading) throws IOException {
    String page = Files.readString(SharedSpark.project().resolve("docs/recipes.md"));
    String section =
        StringUtils.substringBefore(
            StringUtils.substringAfter(page, "## " + heading + "\n"), "\n## ");
    String sql =
        String.join("\n", StringUtils.substringsBetween(section, "```sql\n", "```"))
            .replaceAll("(?m)^--.*$", "")
            .replaceAll("\\bprod\\.", prod.ns() + ".")
            .replaceAll("\\b(test|scratch|baselines|backups)\\.", other.ns() + ".")
            .replace("s3://backups", other.dir().toString());
    List<String> last = List.of();
    for (String statement : sql.strip().split(";\\s*")) {
      last = prod.rows(statement);
    }
    return last;
  }
}
