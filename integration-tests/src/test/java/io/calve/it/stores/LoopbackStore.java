package io.calve.it.stores;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executors;
import java.util.function.BiPredicate;
import java.util.zip.GZIPInputStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;

/**
 * One bucket in memory, behind as much of a cloud's HTTP API as that cloud's real client uses. It
 * checks no credentials, and refuses the requests that a test tells it to.
 */
abstract class LoopbackStore implements StoreServer {
  static final String BUCKET = "lake";

  /** So few that ordinary listings have several pages. */
  static final int PAGE = 40;

  private static final DateTimeFormatter HTTP_DATE =
      DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  record Blob(byte[] bytes, Instant written) {
    String etag() {
      return '"' + DigestUtils.md5Hex(bytes) + '"';
    }

    String date() {
      return HTTP_DATE.format(written);
    }
  }

  /** A request. Its path is decoded. */
  record Request(HttpExchange exchange, Map<String, String> query, byte[] body) {
    String method() {
      return exchange.getRequestMethod();
    }

    String path() {
      return exchange.getRequestURI().getPath();
    }

    String header(String name) {
      return Objects.toString(exchange.getRequestHeaders().getFirst(name), "");
    }

    String text() {
      return new String(body, StandardCharsets.UTF_8);
    }
  }

  record Response(int status, byte[] body, Map<String, String> headers) {
    static Response of(int status) {
      return new Response(status, new byte[0], new HashMap<>());
    }

    static Response of(int status, String type, String body) {
      return new Response(status, body.getBytes(StandardCharsets.UTF_8), new HashMap<>())
          .with("Content-Type", type);
    }

    Response with(String header, Object value) {
      headers.put(header, value.toString());
      return this;
    }
  }

  final NavigableMap<String, Blob> blobs = new ConcurrentSkipListMap<>();
  private volatile BiPredicate<Store.Access, String> refused = (access, key) -> false;
  private final HttpServer server;

  LoopbackStore() {
    // Without it, each small response waits for a delayed acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 256);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", this::serve);
    server.setExecutor(
        Executors.newCachedThreadPool(new BasicThreadFactory.Builder().daemon(true).build()));
    // The server's own thread is a daemon only if the one that starts it is.
    Thread starter = new Thread(server::start);
    starter.setDaemon(true);
    starter.start();
  }

  abstract Response answer(Request request) throws IOException;

  final String endpoint() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  @Override
  public final void refuse(BiPredicate<Store.Access, String> which) {
    refused = which;
  }

  final boolean refuses(Store.Access access, String key) {
    return refused.test(access, key);
  }

  final Blob put(String key, byte[] bytes) {
    Blob blob = new Blob(bytes, Instant.now());
    blobs.put(key, blob);
    return blob;
  }

  /** The keys with a prefix that come after a page's token, and one more if there is one. */
  static <T> List<Map.Entry<String, T>> page(
      NavigableMap<String, T> keys, String prefix, String token) {
    return keys.tailMap(token == null ? prefix : token, true).entrySet().stream()
        .takeWhile(entry -> entry.getKey().startsWith(prefix))
        .limit(PAGE + 1)
        .toList();
  }

  /** The bytes that a Range header asks for, or null if it begins past the end. */
  static Response content(Blob blob, String range) {
    int length = blob.bytes().length;
    Response response = new Response(200, blob.bytes(), new HashMap<>());
    if (!range.isEmpty()) {
      String first = StringUtils.substringBetween(range, "=", "-");
      String last = StringUtils.substringAfter(range, "-");
      long from =
          first.isEmpty() ? Math.max(0, length - Long.parseLong(last)) : Long.parseLong(first);
      if (from >= length) {
        return null;
      }
      int to =
          first.isEmpty() || last.isEmpty()
              ? length - 1
              : (int) Math.min(length - 1, Long.parseLong(last));
      response =
          new Response(206, Arrays.copyOfRange(blob.bytes(), (int) from, to + 1), new HashMap<>())
              .with("Content-Range", "bytes " + from + "-" + to + "/" + length);
    }
    return response.with("ETag", blob.etag()).with("Last-Modified", blob.date());
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Response response;
      try {
        response = answer(request(exchange));
      } catch (RuntimeException e) {
        // Clients retry a 500 for minutes.
        response = Response.of(400, "text/plain", exchange.getRequestURI() + ": " + e);
      }
      response.headers().forEach(exchange.getResponseHeaders()::set);
      int length = response.body().length;
      boolean isHead = exchange.getRequestMethod().equals("HEAD");
      if (isHead) {
        exchange.getResponseHeaders().set("Content-Length", Integer.toString(length));
      }
      exchange.sendResponseHeaders(response.status(), isHead || length == 0 ? -1 : length);
      if (!isHead && length > 0) {
        exchange.getResponseBody().write(response.body());
      }
    }
  }

  private static Request request(HttpExchange exchange) throws IOException {
    Map<String, String> query = new HashMap<>();
    for (String pair :
        StringUtils.split(Objects.toString(exchange.getRequestURI().getRawQuery(), ""), '&')) {
      query.put(
          StringUtils.substringBefore(pair, "="),
          URLDecoder.decode(StringUtils.substringAfter(pair, "="), StandardCharsets.UTF_8));
    }
    InputStream body = exchange.getRequestBody();
    boolean zipped = "gzip".equals(exchange.getRequestHeaders().getFirst("Content-Encoding"));
    return new Request(exchange, query, (zipped ? new GZIPInputStream(body) : body).readAllBytes());
  }
}
