package io.calve.it.stores;

import io.calve.it.stores.Store.Access;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.StringEscapeUtils;

/** Amazon S3's REST API, without multipart uploads. */
final class LoopbackS3 extends LoopbackStore {
  @Override
  public String root() {
    return "s3://" + BUCKET;
  }

  @Override
  public Map<String, String> properties() {
    return Map.of(
        "io-impl", "org.apache.iceberg.aws.s3.S3FileIO",
        "s3.endpoint", endpoint(),
        "s3.path-style-access", "true",
        "s3.access-key-id", "calve-test",
        "s3.secret-access-key", "calve-test-password",
        "client.region", "us-east-1");
  }

  @Override
  Response answer(Request request) {
    String key = StringUtils.substringAfter(request.path(), "/" + BUCKET + "/");
    if (request.query().containsKey("list-type")) {
      return list(request.query().get("prefix"), request.query().get("continuation-token"));
    } else if (request.query().containsKey("delete")) {
      return deleteAll(request.text());
    } else if (refuses(Access.of(request.method()), key)) {
      return error(403, "AccessDenied");
    } else if (request.method().equals("PUT")) {
      return Response.of(200).with("ETag", put(key, payload(request)).etag());
    } else if (request.method().equals("DELETE")) {
      blobs.remove(key);
      return Response.of(204);
    }
    Blob blob = blobs.get(key);
    if (blob == null) {
      return error(404, "NoSuchKey");
    }
    Response content = content(blob, request.header("Range"));
    return content == null ? error(416, "InvalidRange") : content;
  }

  private Response list(String prefix, String token) {
    if (refuses(Access.LIST, prefix)) {
      return error(403, "AccessDenied");
    }
    List<Map.Entry<String, Blob>> page = page(blobs, prefix, token);
    StringBuilder xml = new StringBuilder(element("IsTruncated", page.size() > PAGE));
    if (page.size() > PAGE) {
      xml.append(element("NextContinuationToken", page.get(PAGE).getKey()));
    }
    for (Map.Entry<String, Blob> entry : page.subList(0, Math.min(PAGE, page.size()))) {
      Blob blob = entry.getValue();
      xml.append("<Contents>")
          .append(element("Key", entry.getKey()))
          .append(element("Size", blob.bytes().length))
          .append(element("LastModified", blob.written().truncatedTo(ChronoUnit.SECONDS)))
          .append("</Contents>");
    }
    return xml(200, "ListBucketResult", xml);
  }

  private Response deleteAll(String request) {
    StringBuilder xml = new StringBuilder();
    for (String escaped : StringUtils.substringsBetween(request, "<Key>", "</Key>")) {
      String key = StringEscapeUtils.unescapeXml(escaped);
      if (refuses(Access.DELETE, key)) {
        xml.append("<Error>" + element("Key", key) + element("Code", "AccessDenied") + "</Error>");
      } else {
        blobs.remove(key);
      }
    }
    return xml(200, "DeleteResult", xml);
  }

  /** Over plain HTTP the client signs each chunk of an upload. */
  private static byte[] payload(Request request) {
    if (!request.header("x-amz-content-sha256").startsWith("STREAMING")) {
      return request.body();
    }
    String text = new String(request.body(), StandardCharsets.ISO_8859_1);
    ByteArrayOutputStream payload = new ByteArrayOutputStream();
    int at = 0;
    while (true) {
      int start = text.indexOf("\r\n", at) + 2;
      int size = Integer.parseInt(text.substring(at, start).split("[;\r]")[0], 16);
      if (size == 0) {
        return payload.toByteArray();
      }
      payload.write(request.body(), start, size);
      at = start + size + 2;
    }
  }

  private static Response error(int status, String code) {
    return xml(status, "Error", element("Code", code) + element("Message", code));
  }

  private static Response xml(int status, String root, CharSequence content) {
    return Response.of(status, "application/xml", "<" + root + ">" + content + "</" + root + ">");
  }

  private static String element(String name, Object value) {
    return "<" + name + ">" + StringEscapeUtils.escapeXml10(value.toString()) + "</" + name + ">";
  }
}
