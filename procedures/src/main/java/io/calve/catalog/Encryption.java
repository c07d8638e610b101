package io.calve.catalog;

import java.util.List;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/** Recognises an encrypted table, whose files cannot be shared, copied or rewritten as they are. */
public final class Encryption {
  private Encryption() {}

  /** Whether the table has a key, or a snapshot that was written with one. */
  public static boolean isOn(TableMetadata table) {
    return table.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)
        || table.snapshots().stream().anyMatch(snapshot -> snapshot.keyId() != null);
  }

  /** A FileIO can encrypt manifests although the table has no key. */
  public static boolean isOnAny(List<ManifestFile> manifests) {
    return manifests.stream().anyMatch(manifest -> manifest.keyMetadata() != null);
  }
}
