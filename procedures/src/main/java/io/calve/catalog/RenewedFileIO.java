package io.calve.catalog;

import io.calve.error.Failures;
import io.calve.storage.IndirectFileIO;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.apache.iceberg.rest.RESTCatalog;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A table's FileIO that asks its REST catalog for new keys before they expire, also in a Spark
 * task. It is for where Iceberg's own cannot: the catalog names no endpoint for that, or the table
 * does not exist yet.
 */
public class RenewedFileIO extends IndirectFileIO {
  /** So long before they expire, Iceberg gives keys up for those of the endpoint. */
  private static final long ICEBERGS_MARGIN_MILLIS = 300_000;

  private static final long SHORTEST_USE_MILLIS = 500;
  private static final long AFTER_FAILURE_MILLIS = 60_000;
  private static final List<String> ICEBERGS_RENEWALS =
      List.of(
          "client.refresh-credentials-enabled",
          "gcs.oauth2.refresh-credentials-enabled",
          "adls.refresh-credentials-enabled");

  // The tasks of one JVM share these.
  private static final Map<Map<String, String>, Catalog> CATALOGS = new ConcurrentHashMap<>();
  private static final Map<List<?>, Keys> NEWEST = new ConcurrentHashMap<>();

  /** A catalog closes the FileIO of a table that is garbage, and streams may still use the last. */
  private record Keys(@Nullable Table table, @Nullable Table last, long renewAt, long endsAt) {}

  private final FileIO first;
  private final HashMap<String, String> catalog;
  private final String[] name;
  private final String location;
  private final long renewAt;

  /** For a FileIO whose keys {@link #expire}. */
  protected RenewedFileIO(FileIO first, RESTCatalog catalog, TableName name, String location) {
    this.first = first;
    this.catalog = new HashMap<>(catalog.properties());
    this.name = name.parts().stream().skip(1).toArray(String[]::new);
    this.location = location;
    this.renewAt = halfwayTo(endOf(first) - (hasEndpoint(first) ? ICEBERGS_MARGIN_MILLIS : 0));
    ICEBERGS_RENEWALS.forEach(key -> this.catalog.put(key, "false"));
  }

  /** Empty if the table's own FileIO will do. */
  static Optional<FileIO> of(Catalogs catalogs, TableName name, Table table) {
    FileIO io = table.io();
    return expire(io)
            && !hasEndpoint(io)
            && catalogs.iceberg(name.catalog()) instanceof RESTCatalog rest
        ? Optional.of(new RenewedFileIO(io, rest, name, table.location()))
        : Optional.empty();
  }

  /** Whether its keys are known to expire. */
  public static boolean expire(FileIO io) {
    return endOf(io) < Long.MAX_VALUE;
  }

  /** The table, with new keys. */
  protected Table open(Catalog from, TableIdentifier table, String folder) {
    return from.loadTable(table);
  }

  @Override
  protected FileIO writer() {
    long now = System.currentTimeMillis();
    if (now < renewAt) {
      return first;
    }
    NEWEST.values().removeIf(keys -> keys.endsAt() < now);
    Table table =
        NEWEST
            .compute(
                List.of(catalog, List.of(name), location),
                (key, keys) ->
                    keys != null && now < keys.renewAt()
                        ? keys
                        : renewed(keys == null ? null : keys.table()))
            .table();
    return table == null ? first : table.io();
  }

  @Override
  protected List<FileIO> parts() {
    return List.of(first);
  }

  private Keys renewed(@Nullable Table last) {
    long now = System.currentTimeMillis();
    try {
      Catalog own =
          CATALOGS.computeIfAbsent(
              catalog,
              key -> CatalogUtil.loadCatalog(RESTCatalog.class.getName(), "calve", key, getConf()));
      Table table = open(own, TableIdentifier.of(name), location);
      long end = Math.max(endOf(table.io()), now + 2 * SHORTEST_USE_MILLIS);
      return new Keys(table, last, halfwayTo(end), end);
    } catch (RuntimeException e) {
      Failures.rethrowIfCancelled(e);
      LoggerFactory.getLogger(RenewedFileIO.class)
          .warn("The keys for {} were not renewed: {}", location, Failures.describe(e));
      return new Keys(last, null, now + AFTER_FAILURE_MILLIS, now + ICEBERGS_MARGIN_MILLIS);
    }
  }

  private static long halfwayTo(long millis) {
    long now = System.currentTimeMillis();
    return now + (millis - now) / 2;
  }

  private static long endOf(FileIO io) {
    return settings(io)
        .filter(each -> each.getKey().contains("token-expires-at"))
        .mapToLong(each -> NumberUtils.toLong(each.getValue(), Long.MAX_VALUE))
        .min()
        .orElse(Long.MAX_VALUE);
  }

  private static boolean hasEndpoint(FileIO io) {
    return settings(io).anyMatch(each -> each.getKey().endsWith("refresh-credentials-endpoint"));
  }

  private static Stream<Map.Entry<String, String>> settings(FileIO io) {
    return io instanceof SupportsStorageCredentials vended
        ? Stream.concat(
                Stream.of(io.properties()),
                vended.credentials().stream().map(StorageCredential::config))
            .flatMap(each -> each.entrySet().stream())
        : Stream.empty();
  }
}
