package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Credentials that a user passes stay out of errors, notes, logs and records. Those of the catalog,
 * and those in a client's errors, are looked for at every step of {@link FaultAtEveryStepTest}.
 */
class CredentialsTest {
  private final World world = World.fresh(World.Kind.JDBC);

  // The scheme is the test's own file system, which has no network.
  @ParameterizedTest
  @ValueSource(
      strings = {
        "register_files('prod.t', 'faulty://me:%s@localhost${path}/landing')",
        "register_files('prod.t', '${landing}/missing?X-Amz-Signature=%s')",
        "register_files('prod.n', '${landing}', location => 'faulty://me:%s@localhost${path}/n')",
        "register_files('prod.n', '${landing}', 'csv', properties => map('password', '%s'))",
        "snapshot_table('prod.t', 'test.c', 'faulty://me:%s@localhost${path}/c')",
        "snapshot_table('prod.t', 'test.c', properties => map('token', '%s', 'gc.enabled', 'true'))",
        "snapshot_table('prod.t', 'test.c', properties => map('token', '%s', 'token', 'twice'))",
        "snapshot_table('prod.t', 'test.c', properties => map('token', '%s', 'odd'))",
        "snapshot_table('prod.t', 'test.c', properties => map('token', '%s', 'a', nothing))",
        "snapshot_table('prod.t', 'test.c', properties => map('token' '%s' +))",
        "snapshot_table('prod.t', 'test.c', pin => map('token', '%s'))",
        "snapshot_table('prod.t', 'test.c', propertis => map('token', '%s'))",
        "expire_by_policy('prod.t', map('reader-checkpoints', 'faulty://me:%s@localhost${path}/k'))",
      })
  void aRefusalDoesNotRepeatACredential(String call) {
    Writer.create(world, "prod.t", 2).append(1);
    Landing.file(world, "a.parquet", 10);
    String text = call.replace("${path}", world.disk().root().toString()).formatted(Fault.SECRET);

    try (Leaks leaks = new Leaks()) {
      Outcome outcome = world.call(text, Map.of());
      assertThat(outcome.succeeded()).as("%s", outcome).isFalse();
      leaks.assertNone(outcome);
    }

    Leaks.assertNoneStored(world);
  }

  @Test
  void aCredentialAmongACopysPropertiesIsNotRepeatedInCalvesRecords() {
    Scenario.source(world);
    try (Leaks leaks = new Leaks()) {
      for (String call :
          new String[] {
            "snapshot_table('prod.t', 'test.c', properties => map('token', '"
                + Fault.SECRET
                + "'))",
            "list_snapshot_tables('prod.t')",
            "explain_retention('test.c')",
            "drop_snapshot_table('test.c')"
          }) {
        leaks.assertNone(world.call(call).assertSucceeded());
        assertThat(world.table("prod.t").properties().toString()).doesNotContain(Fault.SECRET);
      }
    }
    Leaks.assertNoneStored(world);
  }
}
