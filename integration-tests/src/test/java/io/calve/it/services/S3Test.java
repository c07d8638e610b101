package io.calve.it.services;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.iceberg.util.Tasks;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On MinIO, with an endpoint, a region and test credentials given to every client. */
@Tag("services")
class S3Test {
  private static final String USER = "calve-test";
  private static final String PASSWORD = "calve-test-password";
  private static final String REGION = "us-east-1";

  private static Process minio;
  private static String endpoint;

  @BeforeAll
  static void startMinio(@TempDir Path folder) throws IOException {
    Files.createDirectories(folder.resolve("data/lake"));
    String address = "127.0.0.1:" + Installed.freePort();
    endpoint = "http://" + address;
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
    minio = builder.start();
    Tasks.foreach(URI.create(endpoint + "/minio/health/cluster").toURL())
        .retry(300)
        .exponentialBackoff(200, 200, 60_000, 1)
        .run(
            health -> {
              if (((HttpURLConnection) health.openConnection()).getResponseCode() != 200) {
                throw new IOException("MinIO is not ready");
              }
            },
            IOException.class);
  }

  @AfterAll
  static void stopMinio() throws InterruptedException {
    minio.destroyForcibly().waitFor();
  }

  @Test
  void everyProcedureWorksThroughS3FileIoWithoutHadoopAws(@TempDir Path folder) throws IOException {
    String catalog = "spark.sql.catalog.lake.";
    new Submission(folder)
        .storage("s3://lake/file-io")
        .jars(Installed.calve(), Installed.iceberg("1.12.0"), Installed.jar("iceberg-aws-bundle"))
        .conf(catalog + "io-impl", "org.apache.iceberg.aws.s3.S3FileIO")
        .conf(catalog + "s3.endpoint", endpoint)
        .conf(catalog + "s3.path-style-access", "true")
        .conf(catalog + "s3.access-key-id", USER)
        .conf(catalog + "s3.secret-access-key", PASSWORD)
        .conf(catalog + "client.region", REGION)
        .assertTourPasses();
  }

  @Test
  void everyProcedureWorksThroughS3a(@TempDir Path folder) throws IOException {
    String s3a = "spark.hadoop.fs.s3a.";
    new Submission(folder)
        .storage("s3a://lake/s3a")
        .jars(
            Installed.calve(),
            Installed.iceberg("1.12.0"),
            Installed.jar("hadoop-aws"),
            Installed.jar("aws-java-sdk-bundle"))
        .conf(s3a + "endpoint", endpoint)
        .conf(s3a + "endpoint.region", REGION)
        .conf(s3a + "path.style.access", "true")
        .conf(s3a + "connection.ssl.enabled", "false")
        .conf(
            s3a + "aws.credentials.provider",
            "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider")
        .conf(s3a + "access.key", USER)
        .conf(s3a + "secret.key", PASSWORD)
        .assertTourPasses();
  }
}
