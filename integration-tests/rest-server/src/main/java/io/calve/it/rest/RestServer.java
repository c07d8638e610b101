package io.calve.it.rest;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/** Serves a REST catalog on loopback: prints its port, and ends when its input is closed. */
public final class RestServer {
  private RestServer() {}

  /** Takes the warehouse folder and the catalog's SQLite file. */
  public static void main(String[] args) throws Exception {
    ServletContextHandler context = new ServletContextHandler(ServletContextHandler.NO_SESSIONS);
    RESTCatalogAdapter adapter = new RESTCatalogAdapter(catalog(args[0], args[1]));
    context.addServlet(new ServletHolder(new RESTCatalogServlet(adapter)), "/*");
    context.getServletHandler().setDecodeAmbiguousURIs(true);

    // Nested namespaces are joined by a control character, which Jetty refuses by default.
    HttpConfiguration http = new HttpConfiguration();
    http.setUriCompliance(UriCompliance.UNSAFE);
    Server server = new Server();
    ServerConnector connector = new ServerConnector(server, new HttpConnectionFactory(http));
    connector.setHost(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0).getHostString());
    server.addConnector(connector);
    server.setHandler(context);
    server.start();

    System.out.println(connector.getLocalPort());
    awaitEndOfInput();
    System.exit(0);
  }

  private static JdbcCatalog catalog(String warehouse, String database) {
    Configuration conf = new Configuration();
    // Tests edit metadata files in place, which checksum files would give away.
    conf.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
    JdbcCatalog catalog = new JdbcCatalog();
    catalog.setConf(conf);
    catalog.initialize(
        "backend",
        Map.of(
            "uri",
            "jdbc:sqlite:" + database + "?journal_mode=WAL&busy_timeout=10000&synchronous=OFF",
            "warehouse",
            warehouse,
            "jdbc.schema-version",
            "V1"));
    return catalog;
  }

  private static void awaitEndOfInput() throws IOException {
    System.in.transferTo(OutputStream.nullOutputStream());
  }
}
