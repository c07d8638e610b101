package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/**
 * A restore may start a history that does not descend from the loads whose rows it holds. The model
 * seldom gets here, because it takes a compaction, a restore and a load in this order.
 */
class RestoredLoadsTest {
  private final World world = World.fresh(World.Kind.JDBC);

  @Test
  void aCopyOfARestoredTableDoesNotLoadItsFilesAgain() {
    restoreCompactedLoad();

    world.run(Scenario.COPY, "register_files('test.c', '${landing}')");

    assertThat(Census.checked(world).rows().get("test.c").get("main")).containsExactly(1L, 5L, 10L);
  }

  @Test
  void aFileIsNotForgottenWhileARestoredTableHasItsRows() {
    restoreCompactedLoad();

    world
        .call("unregister_files('prod.t', '${landing}/a.parquet')")
        .assertRefused("CALVE_ROWS_MIXED");
  }

  /** The table never had the restored state, so it cannot roll back to it. */
  private void restoreCompactedLoad() {
    Writer.create(world, "prod.t", 2).append(1);
    Landing.file(world, "a.parquet", 10);
    world.run(Scenario.REGISTER);
    new Writer(world, "prod.t").compact();
    world.run("backup_table('prod.t', 'test.b')");
    new Writer(world, "test.b").append(5);
    world.run("restore_table('test.b', 'prod.t')");
  }
}
