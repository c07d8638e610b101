package io.calve.it.safety;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.iceberg.jdbc.UncheckedSQLException;

/** A JDBC catalog's database, read and put back behind the catalog's back. */
final class CatalogRows {
  private static final String TABLES = "iceberg_tables";
  private static final String NAMESPACES = "iceberg_namespace_properties";

  private final Connection database;

  CatalogRows(String uri) {
    try {
      database = DriverManager.getConnection(uri);
    } catch (SQLException e) {
      throw new UncheckedSQLException(e, "Cannot open %s", uri);
    }
  }

  /** The current metadata file of each table, by {@code namespace.table}. */
  SortedMap<String, String> metadataLocations() {
    SortedMap<String, String> locations = new TreeMap<>();
    run("SELECT table_namespace || '.' || table_name, metadata_location FROM " + TABLES, List.of())
        .forEach(row -> locations.put(row.get(0), row.get(1)));
    return locations;
  }

  Map<String, List<List<String>>> save() {
    return Map.of(
        TABLES, run("SELECT * FROM " + TABLES, List.of()),
        NAMESPACES, run("SELECT * FROM " + NAMESPACES, List.of()));
  }

  void restore(Map<String, List<List<String>>> saved) {
    saved.forEach(
        (table, rows) -> {
          run("DELETE FROM " + table, List.of());
          for (List<String> row : rows) {
            String markers = String.join(",", Collections.nCopies(row.size(), "?"));
            run("INSERT INTO " + table + " VALUES (" + markers + ")", row);
          }
        });
  }

  private synchronized List<List<String>> run(String sql, List<String> values) {
    try (PreparedStatement statement = database.prepareStatement(sql)) {
      for (int index = 0; index < values.size(); index++) {
        statement.setString(index + 1, values.get(index));
      }
      List<List<String>> rows = new ArrayList<>();
      ResultSet result = statement.execute() ? statement.getResultSet() : null;
      while (result != null && result.next()) {
        List<String> row = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          row.add(result.getString(column));
        }
        rows.add(row);
      }
      return rows;
    } catch (SQLException e) {
      throw new UncheckedSQLException(e, "Cannot run %s", sql);
    }
  }
}
