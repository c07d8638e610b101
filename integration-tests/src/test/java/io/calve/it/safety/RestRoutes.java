package io.calve.it.safety;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.requests.CommitTransactionRequest;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.RegisterTableRequest;
import org.apache.iceberg.rest.requests.RenameTableRequest;
import org.apache.iceberg.rest.requests.UpdateNamespacePropertiesRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequestParser;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.apache.iceberg.rest.responses.LoadTableResponseParser;

/**
 * A REST catalog's server without the socket: Iceberg's own request handlers over a JDBC catalog.
 * Commits and table metadata pass through their JSON form, as on the wire.
 */
final class RestRoutes {
  /** A transaction on a table with this property is answered as by a server that has none. */
  static final String NO_TRANSACTIONS = "no-transactions";

  private final JdbcCatalog backend = new JdbcCatalog();

  RestRoutes(Map<String, String> options) {
    backend.setConf(World.HADOOP_CONF);
    backend.initialize(
        "backend",
        Map.of(
            "uri", options.get("database"),
            "warehouse", options.get("warehouse"),
            "jdbc.schema-version", "V1"));
  }

  static boolean onlyStages(RESTRequest body) {
    return body instanceof CreateTableRequest create && create.stageCreate();
  }

  /** The response, which is an ErrorResponse for a failure and null for one with no content. */
  Object answer(String verb, String path, RESTRequest body) {
    try {
      Object response = route(verb, path.split("/"), body);
      return response instanceof LoadTableResponse table
          ? LoadTableResponseParser.fromJson(LoadTableResponseParser.toJson(table))
          : response;
    } catch (RuntimeException e) {
      String type = e.getClass().getSimpleName();
      int status =
          switch (type) {
            case "IllegalArgumentException", "ValidationException" -> 400;
            case "NoSuchNamespaceException", "NoSuchTableException", "NotFoundException" -> 404;
            case "AlreadyExistsException", "CommitFailedException" -> 409;
            case "UnsupportedOperationException" -> 501;
            default -> 500;
          };
      return ErrorResponse.builder()
          .responseCode(status)
          .withType(type)
          .withMessage(e.getMessage())
          .build();
    }
  }

  /**
   * The path is v1/config, v1/tables/rename, v1/transactions/commit, or
   * v1/namespaces[/name[/tables[/name]]].
   */
  private Object route(String verb, String[] path, RESTRequest body) {
    if (path[1].equals("config")) {
      return ConfigResponse.builder().build();
    } else if (body instanceof RenameTableRequest rename) {
      CatalogHandlers.renameTable(backend, rename);
      return null;
    } else if (body instanceof CommitTransactionRequest transaction) {
      commit(transaction.tableChanges());
      return null;
    } else if (body instanceof CreateNamespaceRequest create) {
      return CatalogHandlers.createNamespace(backend, create);
    } else if (path.length == 2) {
      return CatalogHandlers.listNamespaces(backend, Namespace.empty());
    }
    Namespace namespace = Namespace.of(decode(path[2]).split("\u001f"));
    if (path.length == 3) {
      return CatalogHandlers.loadNamespace(backend, namespace);
    }
    return path.length == 4
        ? inNamespace(namespace, body)
        : onTable(verb, TableIdentifier.of(namespace, decode(path[4])), body);
  }

  private void commit(List<UpdateTableRequest> changes) {
    for (UpdateTableRequest change : changes) {
      TableMetadata table =
          ((BaseTable) backend.loadTable(change.identifier())).operations().current();
      if (table.properties().containsKey(NO_TRANSACTIONS)) {
        throw new UnsupportedOperationException("This catalog has no transactions");
      }
      change.requirements().forEach(requirement -> requirement.validate(table));
    }
    changes.forEach(change -> onTable("post", change.identifier(), change));
  }

  private Object inNamespace(Namespace namespace, RESTRequest body) {
    if (body instanceof CreateTableRequest create) {
      return create.stageCreate()
          ? CatalogHandlers.stageTableCreate(backend, namespace, create)
          : CatalogHandlers.createTable(backend, namespace, create);
    } else if (body instanceof RegisterTableRequest register) {
      return CatalogHandlers.registerTable(backend, namespace, register);
    } else if (body instanceof UpdateNamespacePropertiesRequest update) {
      return CatalogHandlers.updateNamespaceProperties(backend, namespace, update);
    }
    return CatalogHandlers.listTables(backend, namespace);
  }

  private Object onTable(String verb, TableIdentifier table, RESTRequest body) {
    if (body instanceof UpdateTableRequest update) {
      return CatalogHandlers.updateTable(
          backend,
          table,
          UpdateTableRequestParser.fromJson(UpdateTableRequestParser.toJson(update)));
    } else if (verb.equals("delete")) {
      CatalogHandlers.dropTable(backend, table);
      return null;
    }
    BaseTable loaded = (BaseTable) backend.loadTable(table);
    return LoadTableResponse.builder().withTableMetadata(loaded.operations().current()).build();
  }

  private static String decode(String segment) {
    return URLDecoder.decode(segment, StandardCharsets.UTF_8);
  }
}
