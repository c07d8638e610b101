package io.calve.it.services;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.iceberg.util.Tasks;

/** A MinIO server on loopback. */
public record Minio(Process process, String endpoint) {
  static final String USER = "calve-test";
  static final String PASSWORD = "calve-test-password";
  static final String REGION = "us-east-1";

  public static Minio start(Path folder, String... buckets) throws IOException {
    for (String bucket : buckets) {
      Files.createDirectories(folder.resolve("data").resolve(bucket));
    }
    String address = "127.0.0.1:" + Installed.freePort();
    ProcessBuilder builder =
        new ProcessBuilder(
                Installed.program("minio"),
                "server",
                folder + "/data",
                "--address",
                address,
                "--certs-dir",
                folder + "/certs")
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("minio.log").toFile());
    builder
        .environment()
        .putAll(
            Map.of(
                "MINIO_ROOT_USER",
                USER,
                "MINIO_ROOT_PASSWORD",
                PASSWORD,
                "MINIO_UPDATE",
                "off",
                "MINIO_BROWSER",
                "off"));
    Minio minio = new Minio(builder.start(), "http://" + address);
    Runtime.getRuntime().addShutdownHook(new Thread(minio.process::destroyForcibly));
    Tasks.foreach(URI.create(minio.endpoint + "/minio/health/cluster").toURL())
        .retry(300)
        .exponentialBackoff(200, 200, 60_000, 1)
        .run(
            health -> {
              if (((HttpURLConnection) health.openConnection()).getResponseCode() != 200) {
                throw new IOException("MinIO is not ready");
              }
            },
            IOException.class);
    return minio;
  }

  /** The settings of an S3FileIO that reaches everything. */
  public Map<String, String> administrator() {
    return Map.of(
        "s3.endpoint",
        endpoint,
        "s3.path-style-access",
        "true",
        "client.region",
        REGION,
        "s3.access-key-id",
        USER,
        "s3.secret-access-key",
        PASSWORD);
  }

  void stop() throws InterruptedException {
    process.destroyForcibly().waitFor();
  }
}
