package io.calve.it.benchmark;

import io.calve.it.services.Minio;
import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem.Request;
import io.calve.it.support.MeteredFileSystem.Verb;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** MinIO behind a proxy on loopback that counts each request, and holds it back for a while. */
final class DistantStore {
  static final String BUCKET = "lake";
  private static final Pattern REQUEST_LINE =
      Pattern.compile("(GET|HEAD|PUT|POST|DELETE) (/\\S*) HTTP/");
  private static final Map<String, Verb> VERBS =
      Map.of(
          "GET",
          Verb.OPEN,
          "HEAD",
          Verb.STAT,
          "PUT",
          Verb.CREATE,
          "POST",
          Verb.DELETE,
          "DELETE",
          Verb.DELETE);
  private static DistantStore running;

  private final Path folder = Files.createDirectories(SharedSpark.root().resolve("minio"));
  private final Minio minio = Minio.start(folder, BUCKET);
  private final ServerSocket proxy = new ServerSocket(0, 1000, InetAddress.getLoopbackAddress());
  private final ExecutorService pumps = Executors.newCachedThreadPool();
  private final Queue<Request> requests = new ConcurrentLinkedQueue<>();
  private volatile int latencyMillis;

  private DistantStore() throws IOException {
    pumps.submit(this::accept);
    hadoop().forEach(SharedSpark.plain().sparkContext().hadoopConfiguration()::set);
  }

  static synchronized DistantStore get() {
    try {
      running = running == null ? new DistantStore() : running;
      return running;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The options of a JDBC catalog on S3FileIO. */
  Map<String, String> catalog() {
    Map<String, String> options = Lake.jdbc("distant");
    options.putAll(minio.administrator());
    options.putAll(
        Map.of(
            "s3.endpoint",
            endpoint(),
            "io-impl",
            "org.apache.iceberg.aws.s3.S3FileIO",
            "warehouse",
            "s3a://" + BUCKET + "/warehouse"));
    return options;
  }

  /** {@code add_files} reads through Hadoop. */
  Map<String, String> hadoop() {
    Map<String, String> keys = minio.administrator();
    return Map.of(
        "fs.s3a.endpoint",
        endpoint(),
        "fs.s3a.endpoint.region",
        keys.get("client.region"),
        "fs.s3a.path.style.access",
        "true",
        "fs.s3a.connection.ssl.enabled",
        "false",
        "fs.s3a.aws.credentials.provider",
        "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "fs.s3a.access.key",
        keys.get("s3.access-key-id"),
        "fs.s3a.secret.key",
        keys.get("s3.secret-access-key"));
  }

  /** Where MinIO keeps the objects of a prefix, each as a folder. */
  Path onDisk(Path prefix) {
    return Path.of(folder + "/data/" + BUCKET + prefix);
  }

  List<Request> record(int latency, Runnable action) {
    requests.clear();
    latencyMillis = latency;
    try {
      action.run();
      return List.copyOf(requests);
    } finally {
      latencyMillis = 0;
    }
  }

  private String endpoint() {
    return "http://127.0.0.1:" + proxy.getLocalPort();
  }

  private Void accept() throws IOException {
    while (true) {
      Socket client = proxy.accept();
      Socket server =
          new Socket(InetAddress.getLoopbackAddress(), URI.create(minio.endpoint()).getPort());
      pumps.submit(() -> pump(client, server, true));
      pumps.submit(() -> pump(server, client, false));
    }
  }

  /** A client waits for each answer, so a request begins at the start of what one read gives. */
  private Void pump(Socket from, Socket to, boolean hasRequests)
      throws IOException, InterruptedException {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[1 << 16];
      for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
        Matcher line =
            REQUEST_LINE.matcher(
                new String(
                    buffer,
                    0,
                    hasRequests ? Math.min(length, 2048) : 0,
                    StandardCharsets.ISO_8859_1));
        if (line.lookingAt()) {
          requests.add(
              new Request(
                  line.group(2).contains("list-type=") ? Verb.LIST : VERBS.get(line.group(1)),
                  line.group(2),
                  0));
          Thread.sleep(latencyMillis);
        }
        to.getOutputStream().write(buffer, 0, length);
      }
    }
    return null;
  }
}
