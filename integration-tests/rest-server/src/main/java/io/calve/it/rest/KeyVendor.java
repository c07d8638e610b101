package io.calve.it.rest;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.model.Credentials;

/** Has MinIO's STS issue keys that reach only some folders, and only until a given time. */
final class KeyVendor {
  private static final String REGION = "us-east-1";

  private final String endpoint;
  private final Map<String, String> admin;
  private final S3Client store;
  private final StsClient sts;

  KeyVendor(String endpoint, String user, String password) {
    AwsCredentialsProvider keys =
        StaticCredentialsProvider.create(AwsBasicCredentials.create(user, password));
    this.endpoint = endpoint;
    this.admin = Map.of("s3.access-key-id", user, "s3.secret-access-key", password);
    this.store =
        S3Client.builder()
            .endpointOverride(URI.create(endpoint))
            .region(Region.of(REGION))
            .forcePathStyle(true)
            .credentialsProvider(keys)
            .build();
    this.sts =
        StsClient.builder()
            .endpointOverride(URI.create(endpoint))
            .region(Region.of(REGION))
            .credentialsProvider(keys)
            .build();
  }

  /** Where the store is, for a FileIO. */
  Map<String, String> address() {
    return Map.of("s3.endpoint", endpoint, "s3.path-style-access", "true", "client.region", REGION);
  }

  Map<String, String> adminKeys() {
    return admin;
  }

  /** Keys that list a folder only under a prefix that begins with it and its slash. */
  Map<String, String> keysFor(Set<String> folders, boolean mayWrite, Instant end) {
    // STS gives no keys for under 15 minutes, so the policy ends them.
    Map<String, Object> early = Map.of("aws:CurrentTime", end.toString());
    List<String> actions =
        mayWrite
            ? List.of("s3:GetObject", "s3:PutObject", "s3:DeleteObject")
            : List.of("s3:GetObject");
    List<Object> statements = new ArrayList<>();
    for (String folder : folders) {
      String[] parts = bucketAndPrefix(folder);
      String bucket = "arn:aws:s3:::" + parts[0];
      statements.add(allow(bucket + "/" + parts[1] + "*", actions, Map.of("DateLessThan", early)));
      statements.add(
          allow(
              bucket,
              List.of("s3:ListBucket"),
              Map.of("DateLessThan", early, "StringLike", Map.of("s3:prefix", parts[1] + "*"))));
    }
    String policy =
        new ObjectMapper()
            .valueToTree(Map.of("Version", "2012-10-17", "Statement", statements))
            .toString();
    Credentials keys =
        sts.assumeRole(
                role ->
                    role.roleArn("arn:minio:iam:::role/test")
                        .roleSessionName("test")
                        .policy(policy)
                        .durationSeconds(6 * 3600))
            .credentials();
    return Map.of(
        "s3.access-key-id", keys.accessKeyId(),
        "s3.secret-access-key", keys.secretAccessKey(),
        "s3.session-token", keys.sessionToken(),
        "s3.session-token-expires-at-ms", Long.toString(end.toEpochMilli()));
  }

  boolean holdsFiles(String folder) {
    String[] parts = bucketAndPrefix(folder);
    return store.listObjectsV2(list -> list.bucket(parts[0]).prefix(parts[1]).maxKeys(1)).keyCount()
        > 0;
  }

  private static Map<String, Object> allow(
      String resource, List<String> actions, Map<String, Object> condition) {
    return Map.of(
        "Effect", "Allow", "Resource", resource, "Action", actions, "Condition", condition);
  }

  private static String[] bucketAndPrefix(String folder) {
    return (folder.replaceFirst("^\\w+://", "").replaceFirst("/$", "") + "/").split("/", 2);
  }
}
