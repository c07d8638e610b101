package io.calve.catalog;

import org.apache.iceberg.BaseMetastoreTableOperations;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.hadoop.HadoopTableOperations;

/** Makes a REST catalog check refs, which it does only for those that a commit sets. */
public final class RefAssertions {
  private RefAssertions() {}

  /** Whether these operations compare and swap the whole metadata, refs included. */
  public static boolean areImplied(TableOperations operations) {
    return operations instanceof BaseMetastoreTableOperations
        || operations instanceof HadoopTableOperations;
  }

  /**
   * A builder whose commit through these operations fails if a ref of {@code base} has moved or
   * gone.
   */
  public static TableMetadata.Builder builder(TableOperations operations, TableMetadata base) {
    TableMetadata.Builder builder = TableMetadata.buildFrom(base);
    if (!areImplied(operations)) {
      base.refs().forEach((name, ref) -> add(name, ref, builder));
    }
    return builder;
  }

  /** Sets a ref with another retention and back: setting it unchanged would send nothing. */
  public static void add(String name, SnapshotRef ref, TableMetadata.Builder builder) {
    Long age = ref.maxRefAgeMs();
    long other = age != null && age == Long.MAX_VALUE ? Long.MAX_VALUE - 1 : Long.MAX_VALUE;
    builder.setRef(name, SnapshotRef.builderFrom(ref).maxRefAgeMs(other).build());
    builder.setRef(name, ref);
  }
}
