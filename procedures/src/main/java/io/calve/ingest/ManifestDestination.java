package io.calve.ingest;

import io.calve.editor.ManifestWriters;
import java.io.Serializable;
import java.util.UUID;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.LocationProvider;

/**
 * Where and how manifests and rewritten files are written.
 *
 * @param id is in the name of every file that is written, and of no other
 * @param rehearsal whether to check and convert everything, but write nothing
 */
public record ManifestDestination(
    String id,
    int formatVersion,
    PartitionSpec spec,
    long manifestBytes,
    String metadataFolder,
    LocationProvider locations,
    long snapshotId,
    boolean rehearsal)
    implements Serializable {

  public static ManifestDestination of(
      TableMetadata table,
      String metadataFolder,
      LocationProvider locations,
      long snapshotId,
      boolean rehearsal) {
    return new ManifestDestination(
        UUID.randomUUID().toString(),
        table.formatVersion(),
        table.spec(),
        ManifestWriters.targetBytes(table),
        metadataFolder,
        locations,
        snapshotId,
        rehearsal);
  }
}
