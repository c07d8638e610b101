package io.calve.ingest;

import java.io.Serializable;
import java.util.UUID;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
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
        table.propertyAsLong(
            TableProperties.MANIFEST_TARGET_SIZE_BYTES,
            TableProperties.MANIFEST_TARGET_SIZE_BYTES_DEFAULT),
        metadataFolder,
        locations,
        snapshotId,
        rehearsal);
  }
}
