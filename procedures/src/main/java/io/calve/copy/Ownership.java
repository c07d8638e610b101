package io.calve.copy;

import io.calve.storage.Location;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * Says which files are a table's own: those in its folders, and for a copy none in the folders of
 * its ancestors. Owning is needed for a delete and is not enough, because tables can share a
 * folder.
 */
public final class Ownership implements Serializable {
  private static final long serialVersionUID = 1L;

  private final ArrayList<Location> folders = new ArrayList<>();
  private final ArrayList<Location> ancestors = new ArrayList<>();

  private Ownership(List<String> folders, List<String> ancestors) {
    folders.forEach(folder -> this.folders.add(Location.of(folder)));
    ancestors.forEach(folder -> this.ancestors.add(Location.of(folder)));
  }

  /** Fails with a coded error on a copy whose mark cannot be read. */
  public static Ownership of(TableMetadata table) {
    return new Ownership(
        folders(table.location(), table.properties()),
        CopyMark.of(table).map(CopyMark::ancestors).orElse(List.of()));
  }

  /** A table's location, and the write paths that its properties name. */
  public static List<String> folders(String location, Map<String, String> properties) {
    List<String> folders = new ArrayList<>(List.of(location));
    for (String key :
        List.of(TableProperties.WRITE_DATA_LOCATION, TableProperties.WRITE_METADATA_LOCATION)) {
      String folder = properties.get(key);
      if (folder != null && !folder.isBlank()) {
        folders.add(folder);
      }
    }
    return folders;
  }

  /** True only if that is certain. */
  public boolean owns(String path) {
    Location file = Location.of(path);
    for (Location folder : folders) {
      if (folder.contains(file)) {
        return !isInherited(file);
      }
    }
    return false;
  }

  /** Whether a path is, or might be, in the folders of a table that this one was copied from. */
  public boolean isInherited(String path) {
    return isInherited(Location.of(path));
  }

  private boolean isInherited(Location file) {
    for (Location ancestor : ancestors) {
      if (ancestor.mayContain(file)) {
        return true;
      }
    }
    return false;
  }
}
