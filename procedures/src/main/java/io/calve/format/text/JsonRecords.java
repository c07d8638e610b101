package io.calve.format.text;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.calve.format.Problem;
import io.calve.format.Problem.Kind;
import io.calve.format.Problem.RefusalException;
import io.calve.format.content.Limits;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The objects of a JSON file, which follow each other or lie in an array. */
final class JsonRecords implements TextRecords {
  private static final JsonFactory PLAIN = new JsonFactory();
  private static final Map<String, JsonReadFeature> FEATURES =
      Map.of(
          "allowComments", JsonReadFeature.ALLOW_JAVA_COMMENTS,
          "allowSingleQuotes", JsonReadFeature.ALLOW_SINGLE_QUOTES,
          "allowUnquotedFieldNames", JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES,
          "allowNumericLeadingZeros", JsonReadFeature.ALLOW_LEADING_ZEROS_FOR_NUMBERS,
          "allowNonNumericNumbers", JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS,
          "allowUnquotedControlChars", JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS,
          "allowBackslashEscapingAnyCharacter",
              JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER);
  private static final Set<String> ON_IN_SPARK =
      Set.of("allowSingleQuotes", "allowNonNumericNumbers");

  private final TextInput input;
  private final JsonParser parser;
  private long line = 1;

  JsonRecords(TextInput input, TextFormat format) throws IOException {
    this.input = input;
    JsonFactoryBuilder factory = new JsonFactoryBuilder();
    FEATURES.forEach(
        (name, feature) ->
            factory.configure(feature, format.isOn(name, ON_IN_SPARK.contains(name))));
    this.parser = factory.build().createParser(input);
  }

  /** An object or an array as JSON again, with its numbers as they were spelled. */
  static String text(Object value) {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = PLAIN.createGenerator(text)) {
      write(value, out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  @Override
  public @Nullable Fields next() throws IOException {
    try {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        input.startRow();
        line = parser.currentTokenLocation().getLineNr();
        boolean isOuterArray =
            token == JsonToken.END_ARRAY
                || (token == JsonToken.START_ARRAY
                    && parser.getParsingContext().getParent().inRoot());
        Object value = isOuterArray ? null : value(1);
        if (value instanceof Fields row && !row.names().isEmpty()) {
          return row;
        } else if (value != null && !(value instanceof Fields)) {
          throw new RefusalException(new Problem(Kind.NOT_JSON, null, "a row is no object"));
        }
      }
      return null;
    } catch (JsonProcessingException e) {
      String message =
          StringUtils.substringBefore(String.valueOf(e.getOriginalMessage()), " (start marker");
      Problem problem =
          message.indexOf(TextInput.GARBLED) >= 0
              ? new Problem(Kind.ENCODING, null, "the file is no text in this encoding")
              : message.contains("end-of-input")
                  ? new Problem(Kind.CUT_SHORT, null, "the file ends inside a value")
                  : new Problem(Kind.NOT_JSON, null, "this is no JSON").suchAs(message);
      throw new RefusalException(problem.inLine(parser.currentLocation().getLineNr()));
    }
  }

  @Override
  public long line() {
    return line;
  }

  @Override
  public void close() throws IOException {
    parser.close();
  }

  private @Nullable Object value(int depth) throws IOException {
    JsonToken token = parser.currentToken();
    if (!token.isStructStart()) {
      return switch (token) {
        case VALUE_NULL -> null;
        case VALUE_STRING -> checked(parser.getText());
        default -> new Literal(parser.getText());
      };
    }
    Limits.checkDepth(depth);
    List<String> names = new ArrayList<>();
    List<@Nullable Object> values = new ArrayList<>();
    while (!parser.nextToken().isStructEnd()) {
      if (token == JsonToken.START_OBJECT) {
        names.add(checked(parser.currentName()));
        Limits.checkFields(names.size());
        parser.nextToken();
      }
      values.add(value(depth + 1));
    }
    return token == JsonToken.START_OBJECT ? new Fields(names, values) : values;
  }

  /** An escape can spell half a character, which a file would store as a question mark. */
  private String checked(String text) throws IOException {
    for (int i = 0; i < text.length(); i++) {
      char each = text.charAt(i);
      if (each == TextInput.GARBLED) {
        throw new RefusalException(TextInput.garbled(parser.currentName()));
      } else if (Character.isSurrogate(each) && Character.isBmpCodePoint(text.codePointAt(i++))) {
        throw new RefusalException(
            new Problem(Kind.NOT_JSON, parser.currentName(), "holds half of a character"));
      }
    }
    return text;
  }

  private static void write(@Nullable Object value, JsonGenerator out) throws IOException {
    if (value instanceof Fields fields) {
      out.writeStartObject();
      for (int i = 0; i < fields.names().size(); i++) {
        out.writeFieldName(fields.names().get(i));
        write(fields.values().get(i), out);
      }
      out.writeEndObject();
    } else if (value instanceof List<?> items) {
      out.writeStartArray();
      for (Object item : items) {
        write(item, out);
      }
      out.writeEndArray();
    } else if (value instanceof String text) {
      out.writeString(text);
    } else {
      out.writeRawValue(String.valueOf(value));
    }
  }
}
