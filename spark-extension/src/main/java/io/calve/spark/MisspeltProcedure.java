package io.calve.spark;

import io.calve.Procedures;
import io.calve.call.Procedure;
import io.calve.error.ErrorCode;
import io.calve.text.Keywords;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;

/** Gives a coded error for a CALL that nobody can run, if it was meant for Calve. */
final class MisspeltProcedure {
  /** Asks a catalog for a procedure, and fails if it has none of that name. */
  interface Loader {
    void load(CatalogPlugin catalog, Identifier name) throws Exception;
  }

  private static final List<String> SIMILAR_IN_ICEBERG =
      List.of("snapshot", "expire_snapshots", "register_table", "add_files", "publish_changes");

  private MisspeltProcedure() {}

  /** For a call that no parser took. Returns if the name is not close to one of Calve's. */
  static void refuse(List<String> nameParts) {
    Optional<Procedure> meant = meant(nameParts);
    if (meant.isPresent()) {
      throw ErrorCode.UNKNOWN_PROCEDURE.exception(
          "There is no procedure %s. Did you mean system.%s? CALL system.calve_help() lists"
              + " Calve's procedures.",
          String.join(".", nameParts), meant.get().name());
    }
  }

  /** For a call that goes to a catalog next, which may have a procedure of its own by that name. */
  static void refuseUnlessIn(SparkSession spark, List<String> nameParts, Loader loader) {
    if (meant(nameParts).isEmpty()) {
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

  /** A name that is closer to one of Iceberg's is Iceberg's to answer. */
  private static Optional<Procedure> meant(List<String> nameParts) {
    List<String> known = new ArrayList<>(SIMILAR_IN_ICEBERG);
    Procedures.all().forEach(procedure -> known.add(procedure.name()));
    return Keywords.closest(nameParts.get(nameParts.size() - 1), known).flatMap(Procedures::find);
  }
}
