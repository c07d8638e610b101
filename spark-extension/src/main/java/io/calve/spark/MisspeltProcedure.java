package io.calve.spark;

import io.calve.Procedures;
import io.calve.error.ErrorCode;
import io.calve.text.Keywords;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.procedures.SparkProcedures;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;

/** Gives a coded error for a CALL that nobody can run. */
final class MisspeltProcedure {
  /** Asks a catalog for a procedure, and fails if it has none of that name. */
  interface Loader {
    void load(CatalogPlugin catalog, Identifier name) throws Exception;
  }

  private static final List<String> SIMILAR_IN_ICEBERG =
      List.of("snapshot", "expire_snapshots", "register_table", "add_files", "publish_changes");

  private MisspeltProcedure() {}

  /** For a call that no parser took. Returns if it may be another's to answer. */
  static void refuse(List<String> nameParts) {
    if (isOurs(nameParts)) {
      throw ErrorCode.UNKNOWN_PROCEDURE.exception(
          "There is no procedure %s. %sCALL system.calve_help() lists Calve's procedures.",
          String.join(".", nameParts),
          meant(nameParts).map(name -> "Did you mean system." + name + "? ").orElse(""));
    }
  }

  /** For a call that goes to a catalog next, which may have a procedure of its own by that name. */
  static void refuseUnlessIn(SparkSession spark, List<String> nameParts, Loader loader) {
    if (!isOurs(nameParts)) {
      return;
    }
    try {
      Spark3Util.CatalogAndIdentifier name = Spark3Util.catalogAndIdentifier(spark, nameParts);
      loader.load(name.catalog(), name.identifier());
    } catch (NoClassDefFoundError icebergIsMissing) {
      // Spark gives its own answer.
    } catch (Exception notThere) {
      refuse(nameParts);
    }
  }

  /** Any name in {@code system} but Iceberg's own, and elsewhere one that is close to Calve's. */
  private static boolean isOurs(List<String> nameParts) {
    int last = nameParts.size() - 1;
    return meant(nameParts).flatMap(Procedures::find).isPresent()
        || (last > 0
            && nameParts.get(last - 1).equalsIgnoreCase("system")
            && !isIcebergs(nameParts.get(last)));
  }

  private static Optional<String> meant(List<String> nameParts) {
    List<String> known = new ArrayList<>(SIMILAR_IN_ICEBERG);
    Procedures.all().forEach(procedure -> known.add(procedure.name()));
    return Keywords.closest(nameParts.get(nameParts.size() - 1), known);
  }

  private static boolean isIcebergs(String name) {
    try {
      return SparkProcedures.newBuilder(name) != null;
    } catch (NoClassDefFoundError icebergIsMissing) {
      return false;
    }
  }
}
