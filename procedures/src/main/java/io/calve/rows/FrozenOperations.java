package io.calve.rows;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * One state of a table, on which Iceberg can scan and stage a snapshot, and commit nothing. It
 * keeps the table's own operations reachable, because a catalog closes the FileIO of those that are
 * garbage.
 */
public final class FrozenOperations implements TableOperations {
  private final TableOperations live;

  private final Set<String> written = ConcurrentHashMap.newKeySet();
  private TableMetadata state;
  private FileIO io;
  private @Nullable Long snapshotId;

  /** The state need not be committed. */
  public FrozenOperations(TableOperations live, TableMetadata state) {
    this.live = live;
    this.state = state;
    this.io = live.io();
  }

  /** Reads and writes through another FileIO than that of the live table. */
  public FrozenOperations through(FileIO other) {
    this.io = other;
    return this;
  }

  /** Moves on to a later state, on which Iceberg stages the same snapshot again. */
  public FrozenOperations at(TableMetadata later) {
    this.state = later;
    return this;
  }

  /** Gives the staged snapshot the id with which its manifests were written. */
  public FrozenOperations staging(long id) {
    this.snapshotId = id;
    return this;
  }

  @Override
  public long newSnapshotId() {
    return snapshotId == null ? TableOperations.super.newSnapshotId() : snapshotId;
  }

  /** The manifests and lists that staging wrote, or began to write. */
  public List<String> written() {
    return List.copyOf(written);
  }

  @Override
  public TableMetadata current() {
    return state;
  }

  @Override
  public TableMetadata refresh() {
    return state;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata metadata) {
    throw new UnsupportedOperationException("A frozen table takes no commit");
  }

  @Override
  public FileIO io() {
    return io;
  }

  @Override
  public String metadataFileLocation(String fileName) {
    String location = live.temp(state).metadataFileLocation(fileName);
    written.add(location);
    return location;
  }

  @Override
  public LocationProvider locationProvider() {
    return LocationProviders.locationsFor(state.location(), state.properties());
  }
}
