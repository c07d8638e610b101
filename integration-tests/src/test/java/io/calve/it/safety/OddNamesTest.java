package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Odd names and paths work in every procedure, never become SQL and never leave their folder. */
class OddNamesTest {
  private final World world = World.fresh(World.Kind.JDBC);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "it's \"so\"",
        "a.b",
        "back`tick",
        "100% %s %2F %2e%2e",
        "заказы 表 😀",
        "x'); DROP TABLE prod.bystander; --",
        "x`; DROP TABLE prod.bystander; --",
        "a*[b]{c,d}?#e&f+g",
        "$1 \\n"
      })
  void aCopyLivesItsWholeLifeUnderAnOddName(String odd) {
    Writer.create(world, "prod.bystander", 2).append(7);
    Set<Path> others = world.disk().files();
    Path folder = world.landing().resolve(odd);
    Landing.file(world, odd + "/f " + odd + ".parquet", 10);
    String quoted = "`" + odd.replace("`", "``") + "`";
    Map<String, Object> names =
        Map.of(
            "source",
            "prod." + quoted,
            "copy",
            "test." + quoted,
            "folder",
            FaultyFileSystem.location(folder),
            "odd",
            odd);

    run("register_files(:source, :folder, partitioned_by => 'p')", names);
    Writer source = writer("prod", odd).append(1, 3).deleteByPosition(3);
    source.table().manageSnapshots().createTag(odd, source.snapshotId()).commit();
    run("register_files(:source, :folder)", names);
    run("snapshot_table(:source, :copy, ref => :odd)", names);
    writer("test", odd).append(20);
    run("snapshot_table(:source, :copy, if_exists => 'replace')", names);
    writer("prod", odd).overwrite(30).table().manageSnapshots().removeTag(odd).commit();
    world.disk().age();
    run("expire_by_policy(:source, map('max-age', '0s'), false, true, true)", names);
    assertRows("test." + odd, 1, 10);

    // What a result shows as a name is taken back as one.
    Outcome listed = run("list_snapshot_tables(:source)", names);
    run("detach_snapshot_table(:copy)", Map.of("copy", listed.rows().get(0).getAs("table")));
    run("snapshot_table(:copy, 'test.last')", names);
    run("drop_snapshot_table('test.last')", names);
    run("expire_by_policy('prod.*', map('max-age', '0s'), force => true)", names);

    assertRows("test." + odd, 1, 10);
    assertRows("prod." + odd, 30);
    assertRows("prod.bystander", 7);
    assertThat(Census.of(world).leftovers()).isEmpty();
    List<Path> homes =
        List.of(
            folder,
            world.warehouse().resolve("prod/" + odd),
            world.warehouse().resolve("test/" + odd));
    assertThat(world.disk().files())
        .containsAll(others)
        .contains(folder.resolve("f " + odd + ".parquet"))
        .allMatch(file -> others.contains(file) || homes.stream().anyMatch(file::startsWith));
  }

  @ParameterizedTest
  @ValueSource(strings = {"..", ".", "../prod/t", "../prod/t/data", "../../landing", "../prod/u"})
  void aNameNeverLeadsIntoAnotherFolder(String name) {
    Scenario.source(world);
    Writer.create(world, "prod.u", 2).append(7);
    Set<Path> files = world.disk().files();
    Map<String, Object> names = Map.of("table", "test.`" + name + "`");

    for (String call :
        List.of("snapshot_table('prod.t', :table)", "register_files(:table, '${landing}')")) {
      assertThat(world.call(call, names).code()).as(call).isNotEmpty();
    }

    assertThat(world.disk().files()).isEqualTo(files);
  }

  @ParameterizedTest
  @ValueSource(strings = {"%2E%2E", "..%2F..%2F..%2Fescaped", "%2Fescaped"})
  void aPartitionValueNeverLeadsOutOfTheTable(String value) {
    Landing.file(world, "k=" + value + "/mixed.parquet", 10, 11);
    Set<Path> files = world.disk().files();

    world.run(
        "register_files('prod.t', '${landing}', partitioned_by => 'p, k', on_incompatible =>"
            + " 'rewrite')",
        Scenario.COPY,
        "detach_snapshot_table('test.c')");

    assertRows("test.c", 10, 11);
    assertThat(world.disk().files())
        .allMatch(
            file ->
                files.contains(file)
                    || file.startsWith(world.warehouse().resolve("prod/t"))
                    || file.startsWith(world.warehouse().resolve("test/c")));
  }

  private Outcome run(String call, Map<String, Object> names) {
    return world.call(call, names).assertSucceeded();
  }

  private Writer writer(String namespace, String name) {
    return new Writer(
        world, (BaseTable) world.catalog().loadTable(TableIdentifier.of(namespace, name)));
  }

  private void assertRows(String table, long... ids) {
    assertThat(Census.checked(world).table(table).refs().get("main"))
        .containsExactlyElementsOf(Arrays.stream(ids).boxed().toList());
  }
}
