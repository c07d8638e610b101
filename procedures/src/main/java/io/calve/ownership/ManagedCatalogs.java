package io.calve.ownership;

import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.storage.Location;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.rest.RESTCatalog;

/** The catalogs that delete files by rules of their own, and what that means for a pin. */
public final class ManagedCatalogs {
  private static final String TABLE_BUCKET_SUFFIX = "--table-s3";
  private static final Pattern UUID =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private ManagedCatalogs() {}

  /** What the user should know about a pin on this table. */
  public static Optional<String> pinNote(TableHandle source) {
    Map<String, String> catalog =
        source.catalog() instanceof RESTCatalog rest ? rest.properties() : Map.of();
    return pinNote(source.name(), source.metadata().location(), catalog);
  }

  static Optional<String> pinNote(TableName source, String location, Map<String, String> catalog) {
    if (Location.of(location).authority().endsWith(TABLE_BUCKET_SUFFIX)) {
      return Optional.of(
          source
              + " is in Amazon S3 Tables, which stops expiring the snapshots of a table that has a"
              + " tag, and deletes a dropped table's files. Drop or detach the copy soon.");
    }
    // Lakekeeper does not name itself. It serves /catalog, with a warehouse's id as the prefix.
    if (StringUtils.removeEnd(catalog.getOrDefault(CatalogProperties.URI, ""), "/")
            .endsWith("/catalog")
        && UUID.matcher(catalog.getOrDefault("prefix", "")).matches()) {
      return Optional.of(
          "The catalog of "
              + source
              + " looks like Lakekeeper, where any engine's plain DROP TABLE deletes the table's"
              + " files, pinned or not. Turn on Lakekeeper's protection for that table.");
    }
    return Optional.empty();
  }

  /** Through its REST interface Nessie refuses the tag by itself. */
  public static void requireTagsProtect(TableHandle source) {
    if (source.catalog().getClass().getName().endsWith("NessieCatalog")) {
      throw ErrorCode.CANNOT_PIN.exception(
          "Cannot pin %s: Nessie's garbage collection ignores Iceberg's tags. Create a Nessie tag"
              + " that its policy keeps and pass pin => false, or pass pin => false and detach the"
              + " copy at once.",
          source.name());
    }
  }
}
