package io.calve.it.rest;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.ResourcePaths;
import org.apache.iceberg.rest.credentials.Credential;
import org.apache.iceberg.rest.credentials.ImmutableCredential;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.RegisterTableRequest;
import org.apache.iceberg.rest.requests.RenameTableRequest;
import org.apache.iceberg.rest.requests.UpdateNamespacePropertiesRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.ImmutableLoadCredentialsResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.jspecify.annotations.Nullable;

/**
 * Serves a {@link VendingCatalog} on loopback, and gives each table keys for its own folders. It
 * has no users, views or remote signing. These properties of a namespace change what it does there:
 *
 * <ul>
 *   <li>{@code keys}: {@code wide} for both whole buckets, or {@code read-only}, which also refuses
 *       commits.
 *   <li>{@code key-seconds}: how long keys last. Each commit then waits until all so far have
 *       ended.
 *   <li>{@code endpoint=none}: it names no endpoint at which to renew keys.
 *   <li>{@code staging=none}: it refuses to stage or register a table, and drops one only with
 *       purge.
 * </ul>
 */
public final class VendingServer {
  private static final String LANDING = "s3://landing";
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setVisibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);

  private final VendingCatalog catalog = new VendingCatalog();
  private final KeyVendor vendor;

  private VendingServer(KeyVendor vendor, String database) {
    this.vendor = vendor;
    Map<String, String> options = new HashMap<>(vendor.address());
    options.putAll(vendor.adminKeys());
    options.putAll(
        Map.of(
            "uri",
            "jdbc:sqlite:" + database + "?synchronous=off",
            "clients",
            "1",
            "jdbc.strict-mode",
            "true",
            "warehouse",
            VendingCatalog.WAREHOUSE,
            "io-impl",
            "org.apache.iceberg.aws.s3.S3FileIO"));
    catalog.initialize("backend", options);
  }

  /**
   * Takes MinIO's endpoint, user and password, and a SQLite file. Prints its port, and ends when
   * its input is closed.
   */
  public static void main(String[] args) throws IOException {
    RESTSerializers.registerAll(JSON);
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 64);
    server.createContext(
        "/v1/", new VendingServer(new KeyVendor(args[0], args[1], args[2]), args[3])::serve);
    server.start();
    System.out.println(server.getAddress().getPort());
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }

  private void serve(HttpExchange http) throws IOException {
    byte[] request = http.getRequestBody().readAllBytes();
    Object answer;
    int status;
    try {
      answer = route(http, request);
      status = answer == null ? 204 : 200;
    } catch (RuntimeException | InterruptedException e) {
      ErrorResponse.Builder error = ErrorResponse.builder();
      RESTCatalogAdapter.configureResponseFromException(e, error);
      answer = (e instanceof BadRequestException ? error.responseCode(400) : error).build();
      status = ((ErrorResponse) answer).code();
    }
    byte[] body = answer == null ? new byte[0] : JSON.writeValueAsBytes(answer);
    http.getResponseHeaders().set("Content-Type", "application/json");
    http.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
    http.getResponseBody().write(body);
    http.close();
  }

  private @Nullable Object route(HttpExchange http, byte[] body)
      throws IOException, InterruptedException {
    List<String> path =
        List.of(http.getRequestURI().getPath().substring("/v1/".length()).split("/", -1));
    String method = http.getRequestMethod();
    String query = String.valueOf(http.getRequestURI().getQuery());
    if (path.size() == 1) {
      return switch (method + " " + path.get(0)) {
        // The job's own keys reach the landing bucket.
        case "GET config" ->
            ConfigResponse.builder()
                .withDefaults(new HashMap<>(vendor.address()))
                .withDefaults(
                    new HashMap<>(
                        vendor.keysFor(Set.of(LANDING), true, Instant.now().plusSeconds(6 * 3600))))
                .build();
        case "GET namespaces" ->
            CatalogHandlers.listNamespaces(
                catalog,
                query.contains("parent=")
                    ? Namespace.of(query.replaceAll(".*parent=([^&]*).*", "$1"))
                    : Namespace.empty());
        default ->
            CatalogHandlers.createNamespace(
                catalog, JSON.readValue(body, CreateNamespaceRequest.class));
      };
    } else if (path.get(0).equals("tables")) {
      CatalogHandlers.renameTable(catalog, JSON.readValue(body, RenameTableRequest.class));
      return null;
    }
    Namespace namespace = Namespace.of(path.get(1));
    if (path.size() > 3) {
      return onTable(
          method + " " + String.join("/", path.subList(4, path.size())),
          TableIdentifier.of(namespace, path.get(3)),
          query,
          body);
    }
    return switch (method + " " + path.get(path.size() - 1)) {
      case "POST properties" ->
          CatalogHandlers.updateNamespaceProperties(
              catalog, namespace, JSON.readValue(body, UpdateNamespacePropertiesRequest.class));
      case "GET tables" -> CatalogHandlers.listTables(catalog, namespace);
      case "POST tables" -> create(namespace, JSON.readValue(body, CreateTableRequest.class));
      case "POST register" -> register(namespace, JSON.readValue(body, RegisterTableRequest.class));
      default -> CatalogHandlers.loadNamespace(catalog, namespace);
    };
  }

  private @Nullable Object onTable(String request, TableIdentifier table, String query, byte[] body)
      throws IOException, InterruptedException {
    return switch (request.strip()) {
      case "GET" -> vend(table, load(table));
      case "GET credentials" ->
          ImmutableLoadCredentialsResponse.builder()
              .addCredentials(keysFor(table, load(table)))
              .build();
      case "POST" -> update(table, JSON.readValue(body, UpdateTableRequest.class));
      case "DELETE" -> drop(table, query.contains("purgeRequested=true"));
      default -> null;
    };
  }

  private Object create(Namespace namespace, CreateTableRequest request) {
    TableIdentifier table = TableIdentifier.of(namespace, request.name());
    if (catalog.isLakekeeper(table)
        && request.location() != null
        && !catalog.tableExists(table)
        && vendor.holdsFiles(request.location())) {
      throw new BadRequestException(
          "The location of a new table must be empty: %s", request.location());
    } else if (!request.stageCreate()) {
      return vend(table, CatalogHandlers.createTable(catalog, namespace, request).tableMetadata());
    } else if (!stages(table)) {
      throw new BadRequestException("Stage-create is not supported");
    }
    TableMetadata staged =
        CatalogHandlers.stageTableCreate(catalog, namespace, request).tableMetadata();
    catalog.check(table, null, staged);
    return vend(table, staged);
  }

  private Object register(Namespace namespace, RegisterTableRequest request) {
    TableIdentifier table = TableIdentifier.of(namespace, request.name());
    if (!stages(table)) {
      throw new BadRequestException("Registering is not supported");
    }
    return vend(table, CatalogHandlers.registerTable(catalog, namespace, request).tableMetadata());
  }

  private Object update(TableIdentifier table, UpdateTableRequest request)
      throws InterruptedException {
    if (catalog.setting(table, "keys").equals("read-only")) {
      throw new ForbiddenException("This user may only read %s", table);
    }
    String seconds = catalog.setting(table, "key-seconds");
    if (!seconds.isEmpty()) {
      Thread.sleep(1000 * (Long.parseLong(seconds) + 1));
    }
    return CatalogHandlers.updateTable(catalog, table, request);
  }

  private @Nullable Object drop(TableIdentifier table, boolean purge) {
    if (purge && !catalog.isLakekeeper(table)) {
      throw new ForbiddenException("Purging is not enabled");
    } else if (!purge && !stages(table)) {
      throw new BadRequestException("A table is dropped only with purge");
    }
    CatalogHandlers.dropTable(catalog, table);
    return null;
  }

  private boolean stages(TableIdentifier table) {
    return !catalog.setting(table, "staging").equals("none");
  }

  private TableMetadata load(TableIdentifier table) {
    return ((BaseTable) catalog.loadTable(table)).operations().current();
  }

  /** Both catalogs also put the keys in the configuration, so a FileIO uses them for every path. */
  private LoadTableResponse vend(TableIdentifier table, TableMetadata metadata) {
    Credential keys = keysFor(table, metadata);
    LoadTableResponse.Builder response =
        LoadTableResponse.builder()
            .withTableMetadata(metadata)
            .addCredential(keys)
            .addAllConfig(keys.config());
    if (!catalog.setting(table, "endpoint").equals("none")) {
      response.addConfig(
          "client.refresh-credentials-endpoint",
          ResourcePaths.forCatalogProperties(Map.of()).table(table) + "/credentials");
    }
    return response.build();
  }

  private Credential keysFor(TableIdentifier table, TableMetadata metadata) {
    String kind = catalog.setting(table, "keys");
    String seconds = catalog.setting(table, "key-seconds");
    Instant end =
        Instant.now()
            .plusSeconds(seconds.isEmpty() ? 3600 : Long.parseLong(seconds))
            .truncatedTo(ChronoUnit.SECONDS);
    Set<String> folders =
        kind.equals("wide")
            ? Set.of(VendingCatalog.WAREHOUSE, LANDING)
            : VendingCatalog.foldersOf(metadata);
    return ImmutableCredential.builder()
        .prefix(metadata.location())
        .config(vendor.keysFor(folders, !kind.equals("read-only"), end))
        .build();
  }
}
