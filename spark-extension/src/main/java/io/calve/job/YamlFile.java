package io.calve.job;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.text.Keywords;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.composer.Composer;
import org.snakeyaml.engine.v2.exceptions.ComposerException;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/**
 * Binds a YAML file to records, and knows the line of each key, such as {@code a.b[0].c}. SnakeYAML
 * parses and Jackson binds, since Jackson's own YAML parser resolves neither aliases nor merges.
 */
final class YamlFile {
  private static final ObjectMapper BINDER =
      new ObjectMapper().enable(DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY);
  private static final LoadSettings SETTINGS =
      LoadSettings.builder().setSchema(new CoreSchema()).setMaxAliasesForCollections(16).build();
  private static final Pattern KEY = Pattern.compile("^[\\s\\h-]*+[\"']?([\\w-]++)[\"']?\\s*+:");
  private static final Pattern PLAIN_TAG =
      Pattern.compile(Tag.PREFIX + "(str|int|float|bool|null|timestamp|map|seq)|" + Tag.ENV_TAG);
  static final String ONE_VALUE = "one value is needed here, not a list or keys.";
  private static final String KEYS =
      "keys are needed here. Put each on an indented line, with a space after its colon.";

  private final Path file;
  private final String section;
  private final Map<String, Integer> lines = new HashMap<>();
  private final @Nullable Object document;

  /** Of the top-level keys, only {@code section} has its value looked at. */
  YamlFile(Path file, String section) {
    this.file = file;
    this.section = section;
    List<Node> documents = parse(TextFile.read(file));
    documents.removeIf(YamlFile::isNull);
    if (documents.isEmpty()) {
      throw fault(section, "the file is empty. Start it with " + section + ":");
    }
    lines.put("", line(documents.get(documents.size() - 1)));
    if (documents.size() > 1) {
      throw fault("", "a second document starts here. Keep one.");
    }
    document = plain(documents.get(0), "");
  }

  /** The section's value, or null if it has none. */
  <T> @Nullable T bind(Class<T> type) {
    if (!(document instanceof Map<?, ?> top)) {
      throw fault("", KEYS);
    }
    try {
      return BINDER.convertValue(top.get(section), type);
    } catch (IllegalArgumentException e) {
      if (!(e.getCause() instanceof MismatchedInputException mismatch)) {
        throw e;
      }
      String key =
          mismatch.getPath().stream()
              .map(at -> at.getIndex() < 0 ? "." + at.getFieldName() : "[" + at.getIndex() + "]")
              .reduce(section, String::concat);
      throw fault(key, problem(mismatch));
    }
  }

  /** Whether the key is typed, even with nothing after its colon. */
  boolean has(String key) {
    return lines.containsKey(key);
  }

  CalveException fault(String key, String problem) {
    return fault(lines.getOrDefault(key, 1), key.replaceAll("\\[\\d+]", ""), problem);
  }

  private CalveException fault(int line, String key, String problem) {
    String shown = key.isEmpty() ? "" : ", key " + PlainValues.text(StringUtils.left(key, 200));
    return ErrorCode.INVALID_SINK_CONFIG.exception("%s, line %d%s: %s", file, line, shown, problem);
  }

  private static String problem(MismatchedInputException mismatch) {
    if (mismatch instanceof UnrecognizedPropertyException unknown) {
      List<String> known =
          unknown.getKnownPropertyIds().stream().map(String::valueOf).sorted().toList();
      return "there is no such key here. %sThe keys are %s."
          .formatted(
              Keywords.didYouMean(unknown.getPropertyName(), known), String.join(", ", known));
    }
    return mismatch.getTargetType() != null && mismatch.getTargetType().isRecord()
        ? KEYS
        : ONE_VALUE;
  }

  /** Maps, lists and text as typed: nothing is guessed to be a date, a boolean or a fraction. */
  private @Nullable Object plain(Node node, String key) {
    if (!PLAIN_TAG.matcher(node.getTag().getValue()).matches()) {
      throw fault(
          key, "tags such as " + PlainValues.text(node.getTag()) + " are not allowed. Remove it.");
    } else if (node instanceof ScalarNode) {
      String text = text(node, key);
      if (key.endsWith(".name") || key.endsWith(".doc")) { // A column may be called NULL, or 1.
        return text;
      } else if (node.getTag().equals(Tag.INT) && text.matches("0|-?[1-9]\\d{0,17}")) {
        return Long.valueOf(text);
      }
      return isNull(node) ? null : text;
    } else if (node.isRecursive()) {
      throw fault(key, "an alias contains itself. Write the value out.");
    } else if (node instanceof SequenceNode sequence) {
      List<@Nullable Object> items = new ArrayList<>();
      for (Node item : sequence.getValue()) {
        String path = key + "[" + items.size() + "]";
        lines.put(path, line(item));
        items.add(plain(item, path));
      }
      return items;
    }
    Map<String, @Nullable Object> entries = new LinkedHashMap<>();
    for (NodeTuple entry : ((MappingNode) node).getValue()) {
      String name = text(entry.getKeyNode(), key);
      String path = key.isEmpty() ? name : key + "." + name;
      Integer earlier = lines.put(path, line(entry.getKeyNode()));
      if (entries.containsKey(name)) {
        throw fault(path, "it is also at line " + earlier + ". Keep one.");
      }
      boolean isForeign = key.isEmpty() && !name.equals(section);
      entries.put(name, isForeign ? null : plain(entry.getValueNode(), path));
    }
    return entries;
  }

  private String text(Node node, String key) {
    if (!(node instanceof ScalarNode scalar)) {
      throw fault(key, ONE_VALUE);
    }
    return scalar.getValue().replaceAll("^[\\s\\h]++|(?<![\\s\\h])[\\s\\h]++$", "");
  }

  // Of the ways to write null, SnakeYAML's core schema tags only "null" and nothing at all.
  private static boolean isNull(Node node) {
    return node.getTag().equals(Tag.NULL)
        || (node instanceof ScalarNode it && it.isPlain() && it.getValue().matches("~|Null|NULL"));
  }

  private static int line(Node node) {
    return node.getStartMark().map(Mark::getLine).orElse(0) + 1;
  }

  private List<Node> parse(String text) {
    List<Node> documents = new ArrayList<>();
    StreamReader reader = new StreamReader(SETTINGS, text);
    try {
      new Composer(SETTINGS, new ParserImpl(SETTINGS, reader)) {
        // SnakeYAML never returns from a mapping that merges itself, and loses a bad merge's line.
        @Override
        protected void composeMappingChildren(List<NodeTuple> children, MappingNode node) {
          super.composeMappingChildren(children, node);
          NodeTuple last = children.get(children.size() - 1);
          Node value = last.getValueNode();
          if (!last.getKeyNode().getTag().equals(Tag.MERGE)) {
            return;
          } else if (isNull(value)) {
            children.remove(last);
            return;
          }
          for (Node base : value instanceof SequenceNode many ? many.getValue() : List.of(value)) {
            if (base.isRecursive() || !(base instanceof MappingNode)) {
              throw new ComposerException("<< needs other keys", last.getKeyNode().getStartMark());
            }
          }
        }
      }.forEachRemaining(documents::add);
      return documents;
    } catch (MarkedYamlEngineException e) {
      // These the parser notices only further down, and the fault is where the value began.
      boolean unclosed = String.valueOf(e.getContext()).matches(".*(quoted|simple key|flow).*");
      int line =
          e.getContextMark()
              .filter(mark -> unclosed)
              .or(e::getProblemMark)
              .map(Mark::getLine)
              .orElse(0);
      String context = StringUtils.isEmpty(e.getContext()) ? "" : e.getContext() + ", ";
      throw malformed(text, line + 1, context + e.getProblem());
    } catch (ReaderException e) {
      String before = StringUtils.substringBefore(text, Character.toString(e.getCodePoint()));
      throw malformed(
          text,
          1 + StringUtils.countMatches(before, '\n'),
          "U+%04X is not allowed".formatted(e.getCodePoint()));
    } catch (RuntimeException | StackOverflowError e) { // Its limits, and some faults of its own.
      throw malformed(text, reader.getLine() + 1, String.valueOf(e.getMessage()));
    }
  }

  /** With no nodes to ask, the key is the nearest one typed at or above the line. */
  private CalveException malformed(String text, int line, String problem) {
    String key =
        text.lines()
            .limit(line)
            .map(KEY::matcher)
            .filter(Matcher::find)
            .map(found -> found.group(1))
            .reduce("", (above, below) -> below);
    return fault(
        line,
        key,
        "this is not YAML (%s). Indent with spaces, and put quotes around odd characters."
            .formatted(PlainValues.text(problem)));
  }
}
