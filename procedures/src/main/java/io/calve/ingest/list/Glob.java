package io.calve.ingest.list;

import io.calve.error.ErrorCode;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.GlobExpander;
import org.apache.hadoop.fs.GlobPattern;
import org.jspecify.annotations.Nullable;

/**
 * A glob in Hadoop's syntax, plus {@code **} for any number of folders, split into the folder that
 * it spells out and a pattern for each segment below. A folder that matches counts with all it
 * holds.
 */
public final class Glob implements Serializable {
  private static final String SYMBOLS = "*?[{\\";
  private static final String ANY_DEPTH = "**";
  private static final int MAX_BRACES = 12;

  /** How a path below the root fares. */
  public enum Match {
    NEVER,
    FURTHER_DOWN,
    YES
  }

  private final String root;
  private final List<String> segments;
  private transient volatile @Nullable List<GlobPattern> compiled;

  private Glob(String root, List<String> segments) {
    this.root = root;
    this.segments = segments;
  }

  /** Matches everything below a folder, whatever symbols its name has. */
  static Glob literal(String folder) {
    return new Glob(folder, List.of());
  }

  public static boolean isGlob(String path) {
    return StringUtils.containsAny(path, SYMBOLS);
  }

  /** The folder that a glob spells out, or the whole of another path. */
  public static String fixedPartOf(String path) {
    int symbol = StringUtils.indexOfAny(path, SYMBOLS);
    return symbol < 0 ? path : path.substring(0, path.lastIndexOf('/', symbol) + 1);
  }

  /** Several, if braces hold alternatives with slashes in them. */
  public static List<Glob> parse(String text) {
    try {
      if (StringUtils.countMatches(text, '{') > MAX_BRACES) {
        throw new IOException("it has more than " + MAX_BRACES + " braces");
      }
      List<Glob> globs = GlobExpander.expand(text).stream().map(Glob::split).toList();
      globs.forEach(Glob::patterns);
      return globs;
    } catch (IOException | RuntimeException e) { // Hadoop relocates its PatternSyntaxException.
      throw ErrorCode.INVALID_SOURCE.exception(
          "Cannot use the source %s: there is no such path, and it is not a valid glob (%s)."
              + " Check it, and put a backslash before a symbol that is part of a name.",
          text, e.getMessage());
    }
  }

  private static Glob split(String text) {
    int symbol = StringUtils.indexOfAny(text, SYMBOLS);
    if (symbol < 0) {
      return literal(text);
    }
    int slash = text.lastIndexOf('/', symbol);
    if (slash > 1 && text.startsWith("://", slash - 2)) {
      throw new IllegalArgumentException("a bucket or host cannot be a pattern");
    }
    List<String> segments = Arrays.asList(StringUtils.split(text.substring(slash + 1), '/'));
    return new Glob(slash < 0 ? "." : text.substring(0, slash + 1), new ArrayList<>(segments));
  }

  public String root() {
    return root;
  }

  boolean isLiteral() {
    return segments.isEmpty();
  }

  /** Whether the glob spells this name out, so that it is meant even if it looks hidden. */
  boolean names(String segment) {
    return segments.contains(segment);
  }

  public Match match(List<String> below) {
    BitSet states = new BitSet();
    enter(states, 0);
    for (String name : below) {
      if (states.get(segments.size())) {
        break;
      }
      BitSet next = new BitSet();
      for (int at = states.nextSetBit(0); at >= 0; at = states.nextSetBit(at + 1)) {
        if (segments.get(at).equals(ANY_DEPTH)) {
          enter(next, at);
        } else if (patterns().get(at).matches(name)) {
          enter(next, at + 1);
        }
      }
      states = next;
    }
    if (states.get(segments.size())) {
      return Match.YES;
    }
    return states.isEmpty() ? Match.NEVER : Match.FURTHER_DOWN;
  }

  private void enter(BitSet states, int first) {
    int at = first;
    states.set(at);
    while (at < segments.size() && segments.get(at).equals(ANY_DEPTH)) {
      states.set(++at);
    }
  }

  private List<GlobPattern> patterns() {
    List<GlobPattern> patterns = compiled;
    if (patterns == null) {
      patterns = segments.stream().map(GlobPattern::new).toList();
      compiled = patterns;
    }
    return patterns;
  }
}
