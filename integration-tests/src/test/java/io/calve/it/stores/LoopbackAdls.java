package io.calve.it.stores;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.it.stores.Store.Access;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.StringUtils;

/**
 * Azure's Blob and Data Lake APIs over a hierarchical namespace, in which a folder outlives its
 * files.
 */
final class LoopbackAdls extends LoopbackStore {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String ACCOUNT = "calve";
  private static final Instant WINDOWS_EPOCH = Instant.parse("1601-01-01T00:00:00Z");
  private static final Blob FOLDER = new Blob(new byte[0], Instant.EPOCH);

  private final Set<String> folders = ConcurrentHashMap.newKeySet();

  @Override
  public String root() {
    return "abfss://" + BUCKET + "@localhost";
  }

  @Override
  public Map<String, String> properties() {
    return Map.of(
        "io-impl",
        "org.apache.iceberg.azure.adlsv2.ADLSFileIO",
        "adls.connection-string.localhost",
        endpoint() + "/" + ACCOUNT,
        "adls.auth.shared-key.account.name",
        ACCOUNT,
        "adls.auth.shared-key.account.key",
        encode("calve-test-key"));
  }

  @Override
  Response answer(Request request) {
    String key = StringUtils.substringAfter(request.path(), "/" + BUCKET + "/");
    if (request.query().containsKey("resource")) {
      return list(
          StringUtils.strip(request.query().getOrDefault("directory", ""), "/"),
          request.query().get("continuation"));
    } else if (refuses(Access.of(request.method()), key)) {
      return error(403, "AuthorizationPermissionMismatch");
    } else if (request.method().equals("PUT")) {
      for (int end = key.indexOf('/'); end > 0; end = key.indexOf('/', end + 1)) {
        folders.add(key.substring(0, end));
      }
      Blob blob = put(key, request.body());
      return Response.of(201).with("ETag", blob.etag()).with("Last-Modified", blob.date());
    } else if (request.method().equals("DELETE")) {
      return blobs.remove(key) == null ? error(404, "PathNotFound") : Response.of(200);
    }
    Blob blob = folders.contains(key) ? FOLDER : blobs.get(key);
    if (blob == null) {
      return error(404, "BlobNotFound");
    }
    Response content = content(blob, request.header("x-ms-range"));
    return content == null
        ? error(416, "InvalidRange").with("Content-Range", "bytes */" + blob.bytes().length)
        : content.with("x-ms-blob-type", "BlockBlob").with("x-ms-creation-time", blob.date());
  }

  private Response list(String folder, String token) {
    String prefix = folder.isEmpty() ? "" : folder + "/";
    if (refuses(Access.LIST, prefix)) {
      return error(403, "AuthorizationPermissionMismatch");
    } else if (!folder.isEmpty() && !folders.contains(folder) && !blobs.containsKey(folder)) {
      return error(404, "PathNotFound");
    }
    String from =
        token == null
            ? null
            : new String(Base64.getUrlDecoder().decode(token), StandardCharsets.UTF_8);
    List<Map.Entry<String, Blob>> page =
        blobs.containsKey(folder)
            ? List.of(Map.entry(folder, blobs.get(folder)))
            : page(blobs, prefix, from);
    ObjectNode body = JSON.createObjectNode();
    ArrayNode paths = body.putArray("paths");
    for (Map.Entry<String, Blob> entry : page.subList(0, Math.min(PAGE, page.size()))) {
      Blob blob = entry.getValue();
      long ticks = Duration.between(WINDOWS_EPOCH, blob.written()).toMillis() * 10_000;
      paths
          .addObject()
          .put("name", entry.getKey())
          .put("contentLength", Integer.toString(blob.bytes().length))
          .put("lastModified", blob.date())
          .put("creationTime", Long.toString(ticks));
    }
    Response response = Response.of(200, "application/json", body.toString());
    return page.size() > PAGE
        ? response.with("x-ms-continuation", encode(page.get(PAGE).getKey()))
        : response;
  }

  private static String encode(String text) {
    return Base64.getUrlEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8));
  }

  private static Response error(int status, String code) {
    return Response.of(status).with("x-ms-error-code", code);
  }
}
