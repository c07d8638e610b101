package io.calve.it.safety;

import java.util.List;
import java.util.Set;
import java.util.function.LongPredicate;

/**
 * The steps of an episode that load a path in place, take it out and load it again. A manifest then
 * marks the path as deleted, and core's expiry would delete the file if it were live there.
 */
final class InPlaceLoads {
  private final Episode episode;
  private final World world;
  private int landed;

  InPlaceLoads(Episode episode) {
    this.episode = episode;
    this.world = episode.world;
  }

  List<Episode.Action> all() {
    return List.of(
        new Episode.Action("register_files again, after unregister_files", 8, this::afterUndoing),
        new Episode.Action("register_files again, with force", 8, this::withForce),
        new Episode.Action("register_files, replacing in place", 8, this::correct));
  }

  private boolean afterUndoing(String name) {
    String file = newFile();
    long id = loadNew(name, file);
    String call = "unregister_files('%s', '${landing}/%s')".formatted(name, file);
    if (episode.model.tables.get(name).isHeld) {
      return episode.refuse(call, "CALVE_TABLE_HELD");
    }
    episode.succeed(call);
    remove(name, other -> other == id);
    episode.check();
    return load(name, register(name, file, ""), id);
  }

  private boolean withForce(String name) {
    String file = newFile();
    long id = loadNew(name, file);
    new Writer(world, name).deletePartition(Writer.partitionOf(id));
    remove(name, other -> other % 2 == id % 2);
    episode.check();
    return load(name, register(name, file, ", force => true"), id);
  }

  /** The snapshot of the first load reads the new bytes afterwards, so it is taken away. */
  private boolean correct(String name) {
    String file = newFile();
    long wrong = loadNew(name, file);
    long firstLoad = new Writer(world, name).snapshotId();
    long right = episode.newId();
    Landing.file(world, file, right);
    String call = register(name, file, ", on_changed => 'replace'");
    if (episode.model.tables.get(name).isHeld) {
      episode.refuse(call, "CALVE_TABLE_HELD");
      Landing.file(world, file, wrong);
      return true;
    }
    episode.note(call);
    world.run(call);
    new Writer(world, name).forget(firstLoad);
    episode.model.tables.get(name).mayLosePositions();
    remove(name, id -> id == wrong);
    return add(name, right);
  }

  private String newFile() {
    return "in-place" + landed++ + ".parquet";
  }

  /** Lands and loads a file with one row, and gives its id. */
  private long loadNew(String name, String file) {
    long id = episode.newId();
    Landing.file(world, file, id);
    load(name, register(name, file, ""), id);
    episode.check();
    return id;
  }

  private boolean load(String name, String call, long id) {
    episode.succeed(call);
    return add(name, id);
  }

  private boolean add(String name, long id) {
    Model.Table table = episode.model.tables.get(name);
    table.refs.put("main", table.main().plus(List.of(id), Set.of()));
    return true;
  }

  private void remove(String name, LongPredicate ids) {
    Model.Table table = episode.model.tables.get(name);
    table.refs.put("main", table.main().minus(ids));
  }

  private static String register(String name, String file, String more) {
    return "register_files('%s', '${landing}/%s'%s)".formatted(name, file, more);
  }
}
