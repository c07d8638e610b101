package io.calve.it.job;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.Procedures;
import io.calve.call.Procedure;
import io.calve.call.Procedure.Parameter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** None of these may start Spark. */
class UsageTest {
  @Test
  void everyProcedureIsACommandAndEveryArgumentAFlag() {
    Outcome commands = Outcome.withoutSpark("--help");
    assertThat(commands.status()).isZero();
    for (Procedure procedure : Procedures.all()) {
      assertThat(commands.out()).contains(procedure.name());
      Outcome help = Outcome.withoutSpark(procedure.name(), "--help");
      assertThat(help.status()).isZero();
      assertThat(help.err()).isEmpty();
      assertThat(Outcome.withoutSpark("help", procedure.name())).isEqualTo(help);
      for (Parameter parameter : procedure.parameters()) {
        assertThat(help.out()).contains("--" + parameter.name().replace('_', '-'));
        assertThat(help.out().replaceAll("\\s", ""))
            .contains(parameter.description().replaceAll("\\s", ""));
      }
    }
  }

  @Test
  void noCommandIsWrongUsageAndListsTheCommands() {
    Outcome outcome = Outcome.withoutSpark();

    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.err()).contains("calve_help", "[CALVE_MISSING_ARGUMENT]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          calve-help | UNKNOWN_PROCEDURE | Did you mean calve_help?
          calve_help --procedur x | UNKNOWN_ARGUMENT | Did you mean --procedure?
          calve_help stray | UNKNOWN_ARGUMENT | 'stray' belongs to no flag
          calve_help --procedure | MISSING_ARGUMENT | --procedure
          calve_help --procedure --json | MISSING_ARGUMENT | --procedure
          calve_help --procedure a --procedure b | DUPLICATE_ARGUMENT | --procedure
          sql -e 1 -f 2 | DUPLICATE_ARGUMENT | -e and -f
          register_files | MISSING_ARGUMENT | --table and --source
          register_files --table t --source s --retry-count many | INVALID_ARGUMENT | --retry-count
          register_files --table t --source s --dry_run | UNKNOWN_ARGUMENT | Did you mean --dry-run?
          register_files --table t --source s --dry-run=maybe | INVALID_ARGUMENT | true or false
          snapshot_table --source-table a --table b --expires-in 7 | INVALID_DURATION | no unit
          snapshot_table --source-table a --table b --if-exists drop | INVALID_ARGUMENT | 'replace'
          snapshot_table --source-table a --table b --pin --no-pin | DUPLICATE_ARGUMENT | --no-pin
          expire_by_policy --table t --policy 7d | INVALID_ARGUMENT | KEY=VALUE
          expire_by_policy --table t --policy a=1 --policy a=2 | DUPLICATE_ARGUMENT | key a
          watch --config c | MISSING_ARGUMENT | --source
          watch --config c --source s --interval 5 | INVALID_DURATION | --interval
          watch --config c --source s --interval 0s | INVALID_ARGUMENT | --interval
          watch --config c --source s --interval 1m --once | DUPLICATE_ARGUMENT | --once
          """)
  void wrongUsageExitsWithTwoAndNamesTheSlip(String line, String code, String words) {
    Outcome outcome = Outcome.withoutSpark(line.split(" "));

    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.err()).startsWith("[CALVE_" + code + "]").contains(words);
  }

  @Test
  void wrongUsageDoesNotEchoACredential() {
    Outcome outcome = Outcome.withoutSpark("calve_help", "s3.secret-access-key=hunter2");

    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).contains("s3.secret-access-key").doesNotContain("hunter2");
  }
}
