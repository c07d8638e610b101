package io.calve.it.safety;

import java.util.List;
import org.apache.iceberg.TableProperties;

/**
 * The steps of an episode that call Calve in a session that keeps its writes off main for audit.
 */
final class AuditSessions {
  private static final String STAGED = "spark.wap.id";
  private static final String ON_A_BRANCH = "spark.wap.branch";
  private static final String REFUSAL = "CALVE_INVALID_ARGUMENT";

  private final Episode episode;
  private final World world;

  AuditSessions(Episode episode) {
    this.episode = episode;
    this.world = episode.world;
  }

  List<Episode.Action> all() {
    return List.of(
        new Episode.Action("register_files, under audit", 4, this::load),
        new Episode.Action("publish a copy, under audit", 4, this::publish),
        new Episode.Action("restore_table, under audit", 12, this::restore));
  }

  private boolean load(String name) {
    long id = episode.newId();
    String file = "audited" + id + ".parquet";
    Landing.file(world, file, id);
    return refuse(
        name, STAGED, "register_files('%s', '${landing}/%s')".formatted(name, file), REFUSAL);
  }

  private boolean publish(String name) {
    long id = episode.newId();
    String draft = "test.audited" + id;
    world.run("snapshot_table('%s', '%s')".formatted(name, draft));
    new Writer(world, draft).append(id);
    refuse(name, STAGED, "publish_snapshot_table('%s')".formatted(draft), REFUSAL);
    world.run("drop_snapshot_table('%s')".formatted(draft));
    return true;
  }

  private boolean restore(String name) {
    if (!episode.census().table(name).metadata().uuid().equals(episode.model.backedUpUuid)) {
      return false;
    }
    List<String> reasons = BackupTrials.obstaclesToRestore(episode, name);
    reasons.add(REFUSAL);
    return refuse(
        name,
        episode.any(List.of(STAGED, ON_A_BRANCH)),
        "restore_table('%s', '%s')".formatted(episode.model.backupName(), name),
        reasons.toArray(String[]::new));
  }

  private boolean refuse(String name, String setting, String call, String... reasons) {
    new Writer(world, name).set(TableProperties.WRITE_AUDIT_PUBLISH_ENABLED, "true");
    episode.note("set " + setting);
    world.spark().conf().set(setting, "audit");
    try {
      episode.refuse(call, reasons);
    } finally {
      world.spark().conf().unset(setting);
    }
    world
        .table(name)
        .updateProperties()
        .remove(TableProperties.WRITE_AUDIT_PUBLISH_ENABLED)
        .commit();
    return true;
  }
}
