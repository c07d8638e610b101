package io.calve.retention;

import static io.calve.text.Durations.format;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Why a snapshot stays or goes.
 *
 * @param text the policy key or kind of ref, a colon, and the particulars
 * @param holder what keeps the snapshot beyond main's ordinary window, such as {@code tag audit};
 *     null for the reasons that make up that window
 */
public record Reason(String text, @Nullable String holder) {
  static Reason head(String branch) {
    return onBranch(branch, "branch: the head of " + branch);
  }

  static Reason newest(String branch, int count) {
    return onBranch(branch, "min-snapshots: among the newest " + count + " of branch " + branch);
  }

  static Reason recent(String branch, Duration maxAge) {
    return onBranch(branch, "max-age: on branch " + branch + " within the last " + format(maxAge));
  }

  static Reason atCutoff(String branch, Duration maxAge) {
    String text = "max-age: current on branch %s at the cutoff, %s ago";
    return onBranch(branch, text.formatted(branch, format(maxAge)));
  }

  static Reason young(Duration maxAge) {
    return plain("max-age: on no branch, but committed within the last " + format(maxAge));
  }

  static Reason tagged(String tag) {
    return new Reason("tag: " + tag, "tag " + tag);
  }

  static Reason periodEnd(PolicyKey key, String tag) {
    return new Reason(key.key() + ": tag " + tag, "the tags of " + key.key());
  }

  static Reason pinned(String tag, String copy) {
    return new Reason(
        "pin: " + tag + ", for the copy " + copy, "pin " + tag + " of the copy " + copy);
  }

  static Reason held(Hold hold) {
    return plain("hold: " + hold.describe());
  }

  /** A write that awaits publishing, or a snapshot that publishing it needs. */
  static Reason staged(String wapId, boolean itself) {
    String write = "staged write " + wapId;
    String why = itself ? write + " is not published" : "needed to publish " + write;
    return new Reason("staged-max-age: " + why, write);
  }

  /** On the way from a branch's head to a streaming writer's last commit. */
  static Reason writer(String writer, String branch) {
    String text = "writer-grace: " + writer + " must find its last commit on branch " + branch;
    return new Reason(text, writer + " (writer-grace)");
  }

  static Reason unread(String checkpoint) {
    String stream = "the stream at " + checkpoint;
    return new Reason(
        "reader-checkpoints: " + stream + " needs it to resume", stream + " (reader-checkpoints)");
  }

  /** The policy lets the snapshot go, and the recovery window keeps it for now. */
  static Reason marked(@Nullable Instant since, Instant until, List<Reason> why) {
    String mark = since == null ? "to be marked by the next run" : "marked at " + since;
    String causes = why.stream().map(Reason::text).collect(Collectors.joining("; "));
    String text = "recovery-window: %s, and goes from %s on if it is still unwanted (%s)";
    return new Reason(text.formatted(mark, until, causes), "recovery-window");
  }

  static Reason windowOver(Instant since, Duration window) {
    return plain(
        "recovery-window: marked at " + since + ", and its " + format(window) + " are over");
  }

  static Reason tooOld(Duration maxAge) {
    return plain("older than max-age " + format(maxAge) + ", and nothing else keeps it");
  }

  static Reason refEnded(String ref, String why) {
    return plain(ref + " is removed: " + why);
  }

  private static Reason onBranch(String branch, String text) {
    return new Reason(text, branch.equals("main") ? null : "branch " + branch);
  }

  private static Reason plain(String text) {
    return new Reason(text, null);
  }
}
