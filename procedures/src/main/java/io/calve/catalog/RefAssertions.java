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

  /** Asserts every ref of {@code base}. Call it before any other change to the builder. */
  public static void add(TableMetadata base, TableMetadata.Builder builder) {
    base.refs().forEach((name, ref) -> add(name, ref, builder));
  }

  /** Sets a ref with another retention and back: setting it unchanged would send nothing. */
  public static void add(String name, SnapshotRef ref, TableMetadata.Builder builder) {
    Long age = ref.maxRefAgeMs();
    long other = age != null && age == Long.MAX_VALUE ? Long.MAX_VALUE - 1 : Long.MAX_VALUE;
    builder.setRef(name, SnapshotRef.builderFrom(ref).maxRefAgeMs(other).build());
    builder.setRef(name, ref);
  }
}
