package io.calve.it.safety;

import io.calve.it.support.Lake;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.io.OutputFile;

/**
 * A table that starts from a world's metadata and never changes the world. Its commits and new
 * files stay in memory, its deletes are only recorded, and none of its reads is a {@link Step}.
 */
final class ScratchTable implements TableOperations {
  private final Map<String, InMemoryOutputFile> written = new ConcurrentHashMap<>();
  private final Set<Path> deleted = ConcurrentHashMap.newKeySet();
  private final FileIO io = new Storage();
  private final BaseTable table = new BaseTable(this, "scratch", report -> {});
  private TableMetadata current;

  ScratchTable(TableMetadata metadata) {
    this.current = metadata;
  }

  BaseTable table() {
    return table;
  }

  /** The files that it would have deleted. */
  Set<Path> deleted() {
    return deleted;
  }

  @Override
  public TableMetadata current() {
    return current;
  }

  @Override
  public TableMetadata refresh() {
    return current;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata metadata) {
    // A builder goes on from the changes of its base, which a catalog would have stored and
    // dropped.
    current = TableMetadata.buildFrom(metadata).discardChanges().build();
  }

  @Override
  public FileIO io() {
    return io;
  }

  @Override
  public String metadataFileLocation(String name) {
    return current.location() + "/metadata/" + name;
  }

  @Override
  public LocationProvider locationProvider() {
    return LocationProviders.locationsFor(current.location(), Map.of());
  }

  private final class Storage implements FileIO {
    private static final long serialVersionUID = 1L;

    @Override
    public InputFile newInputFile(String location) {
      InMemoryOutputFile own = written.get(location);
      if (own != null) {
        return own.toInputFile();
      } else if (!Files.exists(Lake.local(location))) {
        throw new NotFoundException("%s does not exist", location);
      }
      return new InMemoryInputFile(location, Disk.read(Lake.local(location)));
    }

    @Override
    public OutputFile newOutputFile(String location) {
      return written.computeIfAbsent(location, InMemoryOutputFile::new);
    }

    @Override
    public void deleteFile(String location) {
      deleted.add(Lake.local(location));
    }
  }
}
