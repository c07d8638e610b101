package io.calve.it.flink;

import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.flink.CatalogLoader;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.maintenance.api.ExpireSnapshots;
import org.apache.iceberg.flink.maintenance.api.TableMaintenance;
import org.apache.iceberg.flink.maintenance.operator.TableChange;
import org.apache.iceberg.flink.sink.FlinkSink;
import org.apache.iceberg.flink.sink.IcebergSink;
import org.apache.iceberg.jdbc.JdbcCatalog;

/**
 * A Flink cluster on loopback, with one upsert job at a time. It reads a command from each line of
 * its input, answers with a line once that is done, and ends when its input is closed.
 */
public final class FlinkServer {
  private static final String LOOPBACK = "127.0.0.1";

  private final String folder;
  private final CatalogLoader catalogLoader;
  private final Catalog catalog;
  private final MiniCluster cluster;
  private JobID job = new JobID();
  private String target = "";

  private FlinkServer(String folder, CatalogLoader catalogLoader) throws Exception {
    this.folder = folder;
    this.catalogLoader = catalogLoader;
    catalog = catalogLoader.loadCatalog();
    Map<String, String> settings =
        Map.of(
            "rest.bind-port", "0",
            "rest.address", LOOPBACK,
            "rest.bind-address", LOOPBACK,
            "jobmanager.bind-host", LOOPBACK,
            "taskmanager.host", LOOPBACK,
            "taskmanager.bind-host", LOOPBACK,
            "execution.checkpointing.num-retained", "100");
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(Configuration.fromMap(settings))
                .setNumSlotsPerTaskManager(8)
                .build());
    cluster.start();
  }

  /**
   * Takes a folder for Flink's state, and the name, the URI and the warehouse of a JDBC catalog.
   */
  public static void main(String[] args) throws Exception {
    var hadoop = new org.apache.hadoop.conf.Configuration(false);
    hadoop.set("fs.file.impl", PlainDisk.class.getName());
    Map<String, String> options =
        Map.of("uri", args[2], "warehouse", args[3], "jdbc.schema-version", "V1");
    FlinkServer server =
        new FlinkServer(
            args[0], CatalogLoader.custom(args[1], options, hadoop, JdbcCatalog.class.getName()));
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      try {
        System.out.println("done " + server.run(List.of(line.split(" "))));
      } catch (Exception e) {
        e.printStackTrace();
        System.out.println("failed");
      }
    }
    System.exit(0);
  }

  private String run(List<String> words) throws Exception {
    switch (words.get(0)) {
      case "start" -> {
        ChangeLog.clear();
        start(words.get(1), words.get(2), SavepointRestoreSettings.none());
      }
      case "resume" ->
          start(words.get(1), words.get(2), SavepointRestoreSettings.forPath(words.get(3)));
      case "write" -> {
        ChangeLog.append(words.subList(1, words.size()));
        await(ChangeLog::isReadToItsEnd);
      }
      case "checkpoint" -> {
        return checkpoint();
      }
      case "savepoint" -> {
        return cluster
            .triggerSavepoint(job, "file:" + folder, false, SavepointFormatType.CANONICAL)
            .get();
      }
      case "stop" -> stop();
      case "expire" -> expire(words.get(1));
      default -> throw new IllegalArgumentException(words.get(0));
    }
    return "";
  }

  /** Returns once every task runs, so a sink has committed what its restored state had pending. */
  private void start(String table, String sink, SavepointRestoreSettings from) throws Exception {
    StreamExecutionEnvironment env = environment();
    DataStream<RowData> changes =
        env.addSource(
                new ChangeLog(), InternalTypeInfo.of(FlinkSchemaUtil.convert(load(table).schema())))
            .uid("changes");
    List<String> key = List.of("id");
    if (sink.equals("FlinkSink")) {
      FlinkSink.forRowData(changes)
          .tableLoader(loader(table))
          .equalityFieldColumns(key)
          .upsert(true)
          .uidPrefix("sink")
          .append();
    } else {
      IcebergSink.forRowData(changes)
          .tableLoader(loader(table))
          .equalityFieldColumns(key)
          .upsert(true)
          .uidSuffix("sink")
          .append();
    }
    JobGraph graph = env.getStreamGraph().getJobGraph();
    graph.setSavepointRestoreSettings(from);
    target = table;
    job = cluster.submitJob(graph).get().getJobID();
    await(this::allTasksRun);
  }

  /** Takes a checkpoint, waits until the sink has committed it, and gives its path. */
  private String checkpoint() throws Exception {
    String path = cluster.triggerCheckpoint(job).get();
    Map<String, String> position =
        Map.of(
            "flink.job-id", job.toString(),
            "flink.max-committed-checkpoint-id", path.replaceAll(".*chk-", ""));
    Table table = load(target);
    await(
        () -> {
          table.refresh();
          Snapshot head = table.currentSnapshot();
          return head != null && head.summary().entrySet().containsAll(position.entrySet());
        });
    // Last of all, the sink deletes the manifests that the checkpoint names.
    File metadata = new File(table.location(), "metadata");
    await(() -> Stream.of(metadata.list()).noneMatch(name -> name.startsWith(job.toString())));
    return path;
  }

  private void stop() throws Exception {
    if (!target.isEmpty() && !cluster.getJobStatus(job).get().isGloballyTerminalState()) {
      cluster.cancelJob(job).get();
      cluster.requestJobResult(job).get();
    }
  }

  /** Runs table maintenance on one trigger, so that the job ends once it has deleted its files. */
  private void expire(String table) throws Exception {
    StreamExecutionEnvironment env = environment();
    TableMaintenance.forChangeStream(
            env.fromData(TableChange.builder().commitCount(1).build()), loader(table))
        .add(
            ExpireSnapshots.builder()
                .scheduleOnCommitCount(1)
                .maxSnapshotAge(Duration.ZERO)
                .retainLast(1))
        .append();
    cluster.executeJobBlocking(env.getStreamGraph().getJobGraph());
  }

  private StreamExecutionEnvironment environment() {
    return new StreamExecutionEnvironment(
        Configuration.fromMap(
            Map.of(
                "parallelism.default", "2",
                "restart-strategy.type", "none",
                "execution.checkpointing.dir", "file:" + folder,
                "execution.checkpointing.externalized-checkpoint-retention",
                    "RETAIN_ON_CANCELLATION",
                // So that a checkpoint is taken only on command.
                "execution.checkpointing.interval", "1 d",
                "execution.checkpointing.min-pause", "1 d")));
  }

  private boolean allTasksRun() throws Exception {
    boolean any = false;
    for (var task : cluster.getExecutionGraph(job).get().getAllExecutionVertices()) {
      if (task.getExecutionState() != ExecutionState.RUNNING) {
        return false;
      }
      any = true;
    }
    return any;
  }

  /** Gives up, with its cause, if the job fails. */
  private void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      if (cluster.getJobStatus(job).get().isGloballyTerminalState()) {
        cluster.requestJobResult(job).get().toJobExecutionResult(getClass().getClassLoader());
        throw new IllegalStateException("The job has ended");
      }
      Thread.sleep(10);
    }
  }

  private Table load(String table) {
    return catalog.loadTable(TableIdentifier.parse(table));
  }

  private TableLoader loader(String table) {
    return TableLoader.fromCatalog(catalogLoader, TableIdentifier.parse(table));
  }

  /** The local disk without checksum files, and without a {@code chmod} process for each file. */
  public static final class PlainDisk extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission mode) {}
  }
}
