package io.calve.retention;

import static io.calve.retention.Timeline.map;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.retention.RetentionPolicy.Scope;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetentionPolicyTest {
  private final Map<String, String> table = new HashMap<>();
  private final Map<String, String> near = new HashMap<>();
  private final Map<String, String> far = new HashMap<>();
  private final List<Scope> scopes =
      List.of(Scope.table("a.b.t", table), Scope.namespace("a.b", near), Scope.namespace("a", far));

  @Test
  void theNearestStoredValueWins() {
    assertThat(resolve().maxAge()).isEqualTo(Duration.ofDays(7));
    far.put("retention.max-age", "90d");
    assertThat(resolve().maxAge()).isEqualTo(Duration.ofDays(90));
    near.put("Retention.Max-Age", " 30 Days ");
    assertThat(resolve().maxAge()).isEqualTo(Duration.ofDays(30));
    table.put("retention.max-age", "2h");
    assertThat(resolve().maxAge()).isEqualTo(Duration.ofHours(2));
  }

  @Test
  void betweenCalvesAndIcebergsPropertyTheOneThatKeepsMoreWins() {
    table.put("history.expire.max-snapshot-age-ms", "172800000");
    assertThat(resolve().maxAge()).isEqualTo(Duration.ofDays(2));
    near.put("retention.max-age", "1d");
    assertThat(resolve().maxAge()).isEqualTo(Duration.ofDays(2));
    near.put("retention.max-age", "3d");
    assertThat(resolve().maxAge()).isEqualTo(Duration.ofDays(3));
  }

  @ParameterizedTest
  @CsvSource({
    "max-age, 30d, 2d",
    "min-snapshots, 5, 2",
    "keep-weekly, 8, 0",
    "writer-grace, 9d, 1d",
    "staged-max-age, 60d, 1d",
    "orphan-min-age, 9d, 1d",
    "reader-checkpoints, /a, /b"
  })
  void aCallThatKeepsLessIsOverruledWithANoteUnlessForced(
      String key, String stored, String called) {
    near.put("retention." + key, stored);

    assertThat(resolve(key, called).notes())
        .singleElement()
        .asString()
        .contains(key, stored, "namespace a.b");
    assertThat(resolve(key, stored).notes()).isEmpty();
    assertThat(RetentionPolicy.resolve(map(key, called), scopes, true, false).notes()).isEmpty();
  }

  @Test
  void checkpointsOfTheCallAddToTheStoredOnesUnlessForced() {
    table.put("retention.reader-checkpoints", "/a, /b");
    Map<String, String> call = map("reader-checkpoints", "/c");

    assertThat(resolve("reader-checkpoints", "/c").readerCheckpoints())
        .containsOnlyKeys("/a", "/b", "/c");
    assertThat(RetentionPolicy.resolve(call, scopes, true, false).readerCheckpoints())
        .containsOnlyKeys("/c");
  }

  @ParameterizedTest
  @CsvSource({
    "max-age, 7",
    "max-age, -1d",
    "max-age, 1 month",
    "min-snapshots, 0",
    "min-snapshots, 99999999999",
    "keep-daily, -1",
    "keep-yearly, 1.5",
    "time-zone, Mars/Olympus",
    "writer-grace, soon",
    "staged-max-age, 30",
    "orphan-min-age, x",
    "compact-deletes-above, 0.2",
    "compact-deletes-above, 120%",
    "delete-external-files, yes",
    "delete-external-files, true"
  })
  void aBadValueIsRefusedWithItsKeyAndPlace(String key, String value) {
    assertThatThrownBy(() -> resolve(key, value))
        .hasMessageContainingAll("[CALVE_", key, value, "in the call");
    far.put("retention." + key, value);
    assertThatThrownBy(this::resolve)
        .hasMessageContainingAll("[CALVE_", key, value, "on namespace a,");
  }

  @Test
  void anUnknownKeyGetsTheNearestOne() {
    assertThatThrownBy(() -> resolve("keep-montly", "3"))
        .hasMessageContaining("Did you mean keep-monthly?");
    table.put("retention.hodl", "case 12");
    assertThatThrownBy(this::resolve).hasMessageContainingAll("retention.hold?", "table a.b.t");
  }

  @Test
  void oneKeyWithTwoValuesIsRefused() {
    assertThatThrownBy(() -> resolve("max-age", "9d", "MAX-AGE", "2d"))
        .hasMessageContaining("Set it once");
  }

  @Test
  void onlyTheCallsOwnShortMaxAgeNeedsForce() {
    assertThatThrownBy(() -> RetentionPolicy.checkCall(map("max-age", "23h"), false))
        .hasMessageContainingAll("CALVE_MAX_AGE_TOO_SHORT", "23h", "force");
    assertThat(resolve("max-age", "24h").needsForce()).isFalse();
    table.put("retention.max-age", "1h");
    assertThat(resolve().needsForce()).isFalse();
  }

  @Test
  void externalFilesAreDeletedOnlyByATablePropertyAndNeverOnACopy() {
    table.put("retention.delete-external-files", "TRUE");

    assertThat(resolve().deletesExternalFiles()).isTrue();
    assertThat(resolve("delete-external-files", "false").deletesExternalFiles()).isFalse();
    assertThatThrownBy(() -> RetentionPolicy.resolve(Map.of(), scopes, true, true))
        .hasMessageContaining("copy");
  }

  @Test
  void nothingLiftsANamespacesHold() {
    far.put("retention.hold", "case 12");
    assertThat(RetentionPolicy.resolve(map("hold", ""), scopes, true, false).hold())
        .contains(new Hold("case 12", "namespace a"));

    table.putAll(map("retention.hold", "", "retention.max-age", "nonsense"));
    assertThat(Hold.find(scopes)).isPresent();
  }

  @Test
  void aShareIsAPercentage() {
    assertThat(resolve("compact-deletes-above", "12.5 %").compactDeletesAbove()).hasValue(0.125);
    assertThat(resolve().compactDeletesAbove()).isEmpty();
  }

  private RetentionPolicy resolve(String... call) {
    return RetentionPolicy.resolve(map(call), scopes, false, false);
  }
}
