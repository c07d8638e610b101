package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.safety.Episode.Action;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.Row;

/**
 * The step of an episode that copies a table, whatever has happened to it, changes the copy, and
 * publishes that. {@link PublishModelTest} has the copies that live long.
 */
final class PublishActions {
  private final Episode episode;
  private final World world;
  private int drafts;

  PublishActions(Episode episode) {
    this.episode = episode;
    this.world = episode.world;
  }

  List<Action> all() {
    return List.of(new Action("diff and publish a copy", 20, this::publish));
  }

  private boolean publish(String name) {
    Model.Table table = episode.model.tables.get(name);

    String draft = "test.draft" + drafts++;
    world.run("snapshot_table('%s', '%s')".formatted(name, draft));
    List<Long> added = List.of(episode.newId(), episode.newId());
    Writer writer = new Writer(world, draft);
    // Comparing rows is a Spark job, as slow as a hundred other steps.
    boolean deletes =
        !table.main().ids().isEmpty() && episode.random.nextInt(table.isHeld ? 2 : 10) == 0;
    String partition = deletes ? Writer.partitionOf(episode.any(table.main().ids())) : "";
    if (deletes) {
      writer.deletePartition(partition);
    }
    writer.append(added.get(0), added.get(1));
    Model.State kept = table.main().minus(id -> Writer.partitionOf(id).equals(partition));

    Row diff =
        world.call("diff_snapshot_table('%s')".formatted(draft)).assertSucceeded().rows().get(0);
    assertThat(diff.<Long>getAs("inserted_records_count")).isEqualTo(added.size());
    assertThat(diff.<Long>getAs("deleted_records_count"))
        .isEqualTo(table.main().ids().size() - kept.ids().size());
    String publish = "publish_snapshot_table('%s')".formatted(draft);
    if (table.isHeld && deletes) {
      episode.refuse(publish, "CALVE_TABLE_HELD");
    } else {
      world.run(publish);
      table.refs.put("main", kept.plus(added, Set.of()));
    }
    world.run("drop_snapshot_table('%s')".formatted(draft));
    return true;
  }
}
