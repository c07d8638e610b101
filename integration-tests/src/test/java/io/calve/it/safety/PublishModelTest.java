package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Sweep;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/**
 * Seeded writes on a source and its copy, with every kind of delete, compaction and expiry, and
 * with rollbacks, restores, replacements and erasures of the source. Each diff and each publication
 * must be what three plain lists say. The ids are few, so that rows repeat and the two sides meet.
 */
@Sweep
class PublishModelTest {
  private static final String SOURCE = "prod.t";
  private static final String COPY = "test.c";
  private static final int IDS = 48;

  @Test
  void sourceBecomesItselfLessWhatTheCopyRemovedPlusWhatItAdded() {
    int seeds = Integer.getInteger("calve.safety.publish-seeds", Trials.FULL ? 90 : 3);
    long first = Long.getLong("calve.safety.seed", 0);
    Trials trials = new Trials("publishing against a model");
    for (long seed = first; seed < first + seeds; seed++) {
      World world = World.fresh(World.Kind.values()[Math.floorMod(seed + seed / 3, 3)]);
      Story story = new Story(world, seed, trials);
      trials.run("seed " + seed + " on " + world.kind(), story::run);
    }
    trials.assertAllPassed();
    trials.assertSaw("published");
  }

  private static final class Story {
    private final World world;
    private final Random random;
    private final int format;
    private final Trials trials;
    private final Map<String, List<Long>> rows =
        Map.of(SOURCE, new ArrayList<>(), COPY, new ArrayList<>());
    private List<Long> base = List.of();

    /** The source's rows and the copy's base at the backup. */
    private List<List<Long>> saved = List.of();

    Story(World world, long seed, Trials trials) {
      this.world = world;
      this.random = new Random(seed * 0x9E3779B97F4A7C15L);
      this.format = 1 + Math.floorMod(seed, 3);
      this.trials = trials;
    }

    void run() {
      Writer.create(world, SOURCE, format)
          .set(TableProperties.DEFAULT_FILE_FORMAT, random.nextInt(3) == 0 ? "orc" : "parquet");
      for (int file = 0; file < 4; file++) {
        append(SOURCE);
      }
      write(SOURCE);
      refresh();
      for (int round = 0; round < (Trials.FULL ? 6 : 3); round++) {
        for (int step = 2 + random.nextInt(6); step > 0; step--) {
          write(random.nextInt(5) < 3 ? COPY : SOURCE);
        }
        if (random.nextBoolean()) {
          changeHistory();
        }
        publish(random.nextInt(4) == 0 ? ", key => 'id'" : "");
      }
      world.run("drop_snapshot_table('%s')".formatted(COPY));
      assertRows(SOURCE);
      assertThat(world.table(SOURCE).properties().keySet())
          .noneMatch(key -> key.startsWith("calve.published."));
    }

    /** A state that comes back has the publications that it had, and no later one. */
    private void changeHistory() {
      int kind = random.nextInt(6);
      if (saved.isEmpty()) {
        world.run("backup_table('%s', 'test.b')".formatted(SOURCE));
        long head = new Writer(world, SOURCE).snapshotId();
        if (random.nextBoolean()) {
          world.table(SOURCE).manageSnapshots().createTag("saved", head).commit();
        }
        saved = List.of(new ArrayList<>(rows.get(SOURCE)), new ArrayList<>(base));
      } else if (kind < 3) {
        world.run("restore_table('test.b', '%s')".formatted(SOURCE));
        rows.get(SOURCE).clear();
        rows.get(SOURCE).addAll(saved.get(0));
        base = List.copyOf(saved.get(1));
      } else if (kind == 3 && !rows.get(SOURCE).isEmpty()) {
        new Writer(world, SOURCE).replace(TableIdentifier.parse(SOURCE), rows.get(SOURCE));
      }
      if (random.nextInt(3) == 0) {
        Long id = (long) random.nextInt(IDS);
        world.run("erase_rows('%s', 'id = %d')".formatted(SOURCE, id));
        base = base.stream().filter(other -> !other.equals(id)).toList();
        Stream.concat(rows.values().stream(), saved.stream())
            .forEach(ids -> ids.removeIf(id::equals));
      }
      if (random.nextInt(3) == 0) {
        append(SOURCE);
        new Writer(world, SOURCE).expireStock(1);
      }
    }

    private void publish(String key) {
      List<Long> removed = minus(base, rows.get(COPY));
      List<Long> added = minus(rows.get(COPY), base);
      boolean conflict =
          !minus(removed, rows.get(SOURCE)).isEmpty()
              || !Collections.disjoint(removed, minus(base, rows.get(SOURCE)))
              || !Collections.disjoint(added, minus(rows.get(SOURCE), base));
      if (random.nextBoolean()) {
        assertCounts(world.call("diff_snapshot_table('%s')".formatted(COPY)), added, removed);
      }
      String call = "publish_snapshot_table('%s'%s)".formatted(COPY, key);
      Outcome outcome = world.call(call);
      if (conflict) {
        trials.tally("conflicts");
        outcome.assertRefused("CALVE_PUBLISH_CONFLICT");
        assertRows(SOURCE);
        refresh();
        return;
      }
      assertCounts(outcome, added, removed);
      trials.tally(outcome.rows().get(0).getAs("status"));
      removed.forEach(rows.get(SOURCE)::remove);
      rows.get(SOURCE).addAll(added);
      base = List.copyOf(rows.get(COPY));
      if (!added.isEmpty() || !removed.isEmpty()) {
        assertCounts(world.call(call), List.of(), List.of());
      }
      assertRows(SOURCE);
      assertRows(COPY);
    }

    private void write(String table) {
      List<Long> ids = rows.get(table);
      Writer writer = new Writer(world, table);
      int kind = ids.isEmpty() ? 0 : random.nextInt(12);
      Long id = ids.isEmpty() ? null : ids.get(random.nextInt(ids.size()));
      if (kind < 3) {
        append(table);
      } else if (kind < 5 && format > 1 && Collections.frequency(ids, id) == 1) {
        writer.deleteByPosition(id);
        ids.remove(id);
      } else if (kind < 6 && format > 1) {
        writer.deleteByEquality(id);
        ids.removeIf(id::equals);
      } else if (kind < 8) {
        copyOnWrite(writer, id);
        ids.remove(id);
      } else if (kind < 10) {
        writer.compact();
      } else {
        world.run(Scenario.expire(table));
      }
    }

    private void append(String table) {
      long[] ids = random.longs(1 + random.nextInt(3), 0, IDS).toArray();
      new Writer(world, table).append(ids);
      Arrays.stream(ids).forEach(rows.get(table)::add);
    }

    /** Removes one row, by replacing a file that has it. */
    private void copyOnWrite(Writer writer, Long id) {
      Reader.Slice slice =
          writer.slices().stream()
              .filter(each -> each.idsByPosition().containsValue(id))
              .findFirst()
              .orElseThrow();
      List<Long> rest = minus(List.copyOf(slice.idsByPosition().values()), List.of(id));
      writer.table().newDelete().deleteFile(slice.task().file()).commit();
      if (!rest.isEmpty()) {
        writer.append(rest.stream().mapToLong(Long::longValue).toArray());
      }
    }

    private void refresh() {
      world.run(
          "snapshot_table('%s', '%s', if_exists => 'replace', copy_files => %s)"
              .formatted(SOURCE, COPY, random.nextBoolean()));
      base = List.copyOf(rows.get(SOURCE));
      if (!saved.isEmpty()) {
        saved = List.of(saved.get(0), new ArrayList<>(base));
      }
      rows.get(COPY).clear();
      rows.get(COPY).addAll(base);
    }

    private void assertRows(String table) {
      Census census = Census.of(world);
      assertThat(census.unreadable()).allMatch(problem -> problem.contains("has a row twice"));
      assertThat(census.unprotected()).isEmpty();
      assertThat(census.rows().get(table).get("main"))
          .as(table)
          .containsExactlyInAnyOrderElementsOf(rows.get(table));
    }

    private static void assertCounts(Outcome outcome, List<Long> added, List<Long> removed) {
      Row row = outcome.assertSucceeded().rows().get(0);
      assertThat(row.<Long>getAs("inserted_records_count")).isEqualTo(added.size());
      assertThat(row.<Long>getAs("deleted_records_count")).isEqualTo(removed.size());
    }

    private static List<Long> minus(List<Long> all, List<Long> some) {
      List<Long> rest = new ArrayList<>(all);
      some.forEach(rest::remove);
      return rest;
    }
  }
}
