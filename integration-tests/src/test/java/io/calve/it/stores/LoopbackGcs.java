package io.calve.it.stores;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.it.stores.Store.Access;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Google Cloud Storage's JSON API. */
final class LoopbackGcs extends LoopbackStore {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String OBJECTS = "/b/" + BUCKET + "/o/";
  private static final Pattern BATCHED_DELETE = Pattern.compile("DELETE (\\S+) HTTP");

  private record Upload(String key, ByteArrayOutputStream bytes) {}

  private final Map<String, Upload> uploads = new ConcurrentHashMap<>();

  @Override
  public String root() {
    return "gs://" + BUCKET;
  }

  @Override
  public Map<String, String> properties() {
    return Map.of(
        "io-impl", "org.apache.iceberg.gcp.gcs.GCSFileIO",
        "gcs.service.host", endpoint(),
        "gcs.project-id", "calve-test",
        "gcs.oauth2.token", "calve-test-token",
        "gcs.channel.write.chunk-size-bytes", "262144");
  }

  @Override
  Response answer(Request request) throws IOException {
    String key = StringUtils.substringAfter(request.path(), OBJECTS);
    if (request.path().startsWith("/batch")) {
      return batch(request.text());
    } else if (request.query().containsKey("upload_id")) {
      return upload(request);
    } else if (request.path().startsWith("/upload")) {
      return startUpload(JSON.readTree(request.body()).get("name").asText());
    } else if (key.isEmpty()) {
      return list(request.query().getOrDefault("prefix", ""), request.query().get("pageToken"));
    } else if (request.method().equals("DELETE")) {
      return delete(key);
    } else if (refuses(Access.READ, key)) {
      return error(403, "Permission denied");
    }
    Blob blob = blobs.get(key);
    if (blob == null) {
      return error(404, "No such object: " + key);
    } else if (!"media".equals(request.query().get("alt"))) {
      return json(200, metadata(key, blob));
    }
    Response content = content(blob, request.header("Range"));
    return content == null
        ? error(416, "The requested range cannot be satisfied")
        : content.with("x-goog-generation", 1).with("Content-Type", "application/octet-stream");
  }

  private Response delete(String key) {
    if (refuses(Access.DELETE, key)) {
      return error(403, "Permission denied");
    }
    return blobs.remove(key) == null ? error(404, "No such object: " + key) : Response.of(204);
  }

  private Response batch(String parts) {
    StringBuilder answers = new StringBuilder();
    for (Matcher part = BATCHED_DELETE.matcher(parts); part.find(); ) {
      Response answer =
          delete(StringUtils.substringAfter(URI.create(part.group(1)).getPath(), OBJECTS));
      answers
          .append("--part\r\nContent-Type: application/http\r\n\r\n")
          .append("HTTP/1.1 " + answer.status() + " Status\r\nContent-Type: application/json\r\n")
          .append("Content-Length: " + answer.body().length + "\r\n\r\n")
          .append(new String(answer.body(), StandardCharsets.UTF_8) + "\r\n");
    }
    return Response.of(200, "multipart/mixed; boundary=part", answers + "--part--\r\n");
  }

  private Response startUpload(String key) {
    if (refuses(Access.WRITE, key)) {
      return error(403, "Permission denied");
    }
    String id = UUID.randomUUID().toString();
    uploads.put(id, new Upload(key, new ByteArrayOutputStream()));
    return Response.of(200)
        .with("Location", endpoint() + "/upload?uploadType=resumable&upload_id=" + id);
  }

  private Response upload(Request request) {
    String id = request.query().get("upload_id");
    Upload upload = uploads.get(id);
    upload.bytes().writeBytes(request.body());
    if (request.header("Content-Range").endsWith("/*")) {
      return Response.of(308).with("Range", "bytes=0-" + (upload.bytes().size() - 1));
    }
    uploads.remove(id);
    return json(200, metadata(upload.key(), put(upload.key(), upload.bytes().toByteArray())));
  }

  private Response list(String prefix, String token) {
    if (refuses(Access.LIST, prefix)) {
      return error(403, "Permission denied");
    }
    List<Map.Entry<String, Blob>> page = page(blobs, prefix, token);
    ObjectNode body = JSON.createObjectNode();
    ArrayNode items = body.putArray("items");
    page.stream().limit(PAGE).forEach(item -> items.add(metadata(item.getKey(), item.getValue())));
    return json(
        200, page.size() > PAGE ? body.put("nextPageToken", page.get(PAGE).getKey()) : body);
  }

  private static ObjectNode metadata(String key, Blob blob) {
    return JSON.createObjectNode()
        .put("bucket", BUCKET)
        .put("name", key)
        .put("generation", "1")
        .put("size", Integer.toString(blob.bytes().length))
        .put("timeCreated", blob.written().truncatedTo(ChronoUnit.MILLIS).toString());
  }

  private static Response error(int status, String message) {
    ObjectNode body = JSON.createObjectNode();
    body.putObject("error").put("code", status).put("message", message);
    return json(status, body);
  }

  private static Response json(int status, ObjectNode body) {
    return Response.of(status, "application/json", body.toString());
  }
}
