package io.calve.it.services;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On MinIO, with an endpoint, a region and test credentials given to every client. */
@Tag("services")
class S3Test {
  private static Minio minio;

  @BeforeAll
  static void startMinio(@TempDir Path folder) throws IOException {
    minio = Minio.start(folder, "lake");
  }

  @AfterAll
  static void stopMinio() throws InterruptedException {
    minio.stop();
  }

  @Test
  void everyProcedureWorksThroughS3FileIoWithoutHadoopAws(@TempDir Path folder) throws IOException {
    String catalog = "spark.sql.catalog.lake.";
    new Submission(folder)
        .storage("s3://lake/file-io")
        .jars(Installed.calve(), Installed.iceberg("1.12.0"), Installed.jar("iceberg-aws-bundle"))
        .conf(catalog + "io-impl", "org.apache.iceberg.aws.s3.S3FileIO")
        .conf(catalog + "s3.endpoint", minio.endpoint())
        .conf(catalog + "s3.path-style-access", "true")
        .conf(catalog + "s3.access-key-id", Minio.USER)
        .conf(catalog + "s3.secret-access-key", Minio.PASSWORD)
        .conf(catalog + "client.region", Minio.REGION)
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
        .conf(s3a + "endpoint", minio.endpoint())
        .conf(s3a + "endpoint.region", Minio.REGION)
        .conf(s3a + "path.style.access", "true")
        .conf(s3a + "connection.ssl.enabled", "false")
        .conf(
            s3a + "aws.credentials.provider",
            "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider")
        .conf(s3a + "access.key", Minio.USER)
        .conf(s3a + "secret.key", Minio.PASSWORD)
        .assertTourPasses();
  }
}
