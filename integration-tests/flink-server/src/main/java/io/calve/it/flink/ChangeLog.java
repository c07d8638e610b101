package io.calve.it.flink;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.types.RowKind;

/**
 * A source that is read like a Kafka topic: its changes outlive a job, and a checkpoint holds the
 * offset. The change {@code 7=a} is an upsert, and {@code 7=} is a delete.
 */
@SuppressWarnings("NullAway.Init")
final class ChangeLog implements SourceFunction<RowData>, CheckpointedFunction {
  private static final List<String> CHANGES = new ArrayList<>();
  private static volatile int offset;

  private transient ListState<Integer> state;

  static void clear() {
    synchronized (CHANGES) {
      CHANGES.clear();
    }
  }

  static void append(List<String> changes) {
    synchronized (CHANGES) {
      CHANGES.addAll(changes);
      CHANGES.notifyAll();
    }
  }

  static boolean isReadToItsEnd() {
    synchronized (CHANGES) {
      return offset == CHANGES.size();
    }
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    state =
        context
            .getOperatorStateStore()
            .getListState(new ListStateDescriptor<>("offset", Integer.class));
    offset = context.isRestored() ? state.get().iterator().next() : 0;
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    state.update(List.of(offset));
  }

  @Override
  public void run(SourceContext<RowData> context) throws InterruptedException {
    while (true) {
      String[] change = awaitNext().split("=", -1);
      RowKind kind = change[1].isEmpty() ? RowKind.DELETE : RowKind.UPDATE_AFTER;
      RowData row =
          GenericRowData.ofKind(kind, Long.valueOf(change[0]), StringData.fromString(change[1]));
      synchronized (context.getCheckpointLock()) {
        context.collect(row);
        offset++;
      }
    }
  }

  /** Flink also interrupts the source's thread, which ends it. */
  @Override
  public void cancel() {}

  private static String awaitNext() throws InterruptedException {
    synchronized (CHANGES) {
      while (offset == CHANGES.size()) {
        CHANGES.wait();
      }
      return CHANGES.get(offset);
    }
  }
}
