package io.calve.it.safety;

import io.calve.it.support.Lake;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** The steps of an episode that move a column's name, under files that are read by name. */
final class ColumnActions {
  private final Episode episode;

  ColumnActions(Episode episode) {
    this.episode = episode;
  }

  List<Episode.Action> all() {
    return List.of(new Episode.Action("give a column's name to another", 12, this::reuseName));
  }

  /**
   * It is refused if main has a file that is read by name, and otherwise every snapshot keeps its
   * ids. The names are then put back for the writers.
   */
  private boolean reuseName(String name) {
    World world = episode.world;
    boolean isReadByName =
        new Writer(world, name).slices().stream().anyMatch(ColumnActions::lacksIds);
    world.table(name).updateSchema().renameColumn("id", "old_id").commit();
    Outcome outcome =
        Outcome.of(() -> world.sql("ALTER TABLE %s ADD COLUMN id bigint".formatted(name)));
    if (isReadByName) {
      outcome.assertRefused("CALVE_COLUMN_NAME_IN_FILES");
    } else {
      outcome.assertSucceeded();
      episode.model.check(Census.checked(world));
      world.table(name).updateSchema().deleteColumn("id").commit();
    }
    world.table(name).updateSchema().renameColumn("old_id", "id").commit();
    return true;
  }

  /** Iceberg's writers put their schema into each file. */
  private static boolean lacksIds(Reader.Slice slice) {
    return !new String(Disk.read(Lake.local(slice.location())), StandardCharsets.ISO_8859_1)
        .contains("iceberg.schema");
  }
}
