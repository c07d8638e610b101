package io.calve.retention;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.Test;

class PeriodTagsTest {
  private final Timeline table = new Timeline();

  @Test
  void periodsThatNoRunSawAreTaggedFromTheLog() {
    table.commits("2026-12-18T09:00:00Z", "2026-12-22T23:59:59.999Z", "2026-12-23T00:00:00Z", "0d");

    assertThat(tags("keep-daily", "4"))
        .containsExactly(
            "calve-daily-2026-12-21=1",
            "calve-daily-2026-12-22=2",
            "calve-daily-2026-12-23=3",
            "calve-daily-2026-12-24=3");
  }

  @Test
  void aDayEndsAtMidnightOfThePolicysZone() {
    table.commits("2026-12-24T14:00:00Z", "2026-12-24T16:00:00Z", "2026-12-25T07:00:00Z");

    assertThat(tags("keep-daily", "1", "time-zone", "asia/tokyo"))
        .containsExactly("calve-daily-2026-12-24=1");
    assertThat(tags("keep-daily", "1")).containsExactly("calve-daily-2026-12-24=2");
    assertThat(tags("keep-daily", "1", "time-zone", "-08:00"))
        .containsExactly("calve-daily-2026-12-24=3");
  }

  @Test
  void theDayOnWhichSummerTimeEndsHas25Hours() {
    table.now("2026-10-26T12:00:00Z");
    table.commits(
        "2026-10-24T21:59:00Z",
        "2026-10-24T22:01:00Z",
        "2026-10-25T22:59:00Z",
        "2026-10-25T23:01:00Z");

    assertThat(tags("keep-daily", "2", "time-zone", "Europe/Berlin"))
        .containsExactly("calve-daily-2026-10-24=1", "calve-daily-2026-10-25=3");
  }

  @Test
  void aDayWithNoMidnightStartsWhenTheClocksJump() {
    table.now("2026-09-06T15:00:00Z").commits("2026-09-06T03:59:00Z", "2026-09-06T04:00:00Z");

    assertThat(tags("keep-daily", "1", "time-zone", "America/Santiago"))
        .containsExactly("calve-daily-2026-09-05=1");
  }

  @Test
  void weeksAreIsoWeeksAcrossTheNewYear() {
    table.now("2027-01-11T00:00:00Z");
    table.commits("2026-12-27T23:00:00Z", "2027-01-03T23:00:00Z", "2027-01-04T00:00:00Z");

    assertThat(tags("keep-weekly", "5", "keep-monthly", "1", "keep-yearly", "2"))
        .containsExactly(
            "calve-monthly-2026-12=1",
            "calve-weekly-2026-W52=1",
            "calve-weekly-2026-W53=2",
            "calve-weekly-2027-W01=3",
            "calve-yearly-2026=1");
  }

  @Test
  void aPeriodThatEndedInARollbackGetsTheRestoredState() {
    table.commits("10d", "9d").move("main", 1, "2026-12-24T20:00:00Z");

    assertThat(tags("keep-daily", "2"))
        .containsExactly("calve-daily-2026-12-23=2", "calve-daily-2026-12-24=1");
  }

  @Test
  void aPeriodWhoseClosingStateIsForgottenIsNotTagged() {
    table.commits("2026-09-10T00:00:00Z", "2026-11-10T00:00:00Z").tag("audit", 1).log.remove(0);

    assertThat(tags("keep-monthly", "3")).containsExactly("calve-monthly-2026-11=2");
    assertThat(table.decide("keep-monthly", "3").notes())
        .singleElement()
        .asString()
        .contains("2026-10");
  }

  @Test
  void onlyAnExplicitNumberRemovesOlderTagsAndNeverALookalike() {
    table
        .commits("90d", "80d", "70d")
        .tag("calve-monthly-2026-09", 1)
        .tag("calve-monthly-2026-11", 2);
    table
        .tag("calve-monthly-2026-9", 3)
        .tag("calve-monthly-report", 3)
        .tag("calve-daily-2026-01-01", 3);

    assertThat(table.decide().changesTable()).isFalse();
    Retention.Decision one = table.decide("keep-monthly", "1");
    assertThat(one.removedRefs()).containsOnlyKeys("calve-monthly-2026-09");
    assertThat(one.newTags()).isEmpty();
    assertThat(one.expired()).containsOnlyKeys(1L);
    assertThat(table.decide("keep-monthly", "0").removedRefs()).hasSize(2);
  }

  @Test
  void periodTagsNeverAge() {
    assertThat(table.commits("9d").decide("keep-daily", "1").newTags().values())
        .singleElement()
        .matches(tag -> tag.isTag() && tag.maxRefAgeMs() == Long.MAX_VALUE);
  }

  @Test
  void periodsTileTimeAndTheirTagsReadBackInEveryZone() {
    for (String id : ZoneId.getAvailableZoneIds()) {
      ZoneId zone = ZoneId.of(id);
      for (Period period : Period.values()) {
        long first = period.numberAt(Instant.parse("2026-01-01T00:00:00Z"), zone);
        for (long number = first; number < first + (period == Period.DAILY ? 366 : 6); number++) {
          Instant end = period.end(number, zone);
          boolean tiles =
              period.numberAt(end.minusMillis(1), zone) == number
                  && period.numberAt(end, zone) == number + 1;
          assertThat(tiles).as("%s %s", id, end).isTrue();
        }
        assertThat(period.numberOfTag(period.tag(first))).hasValue(first);
      }
    }
  }

  private List<String> tags(String... policy) {
    return table.decide(policy).newTags().entrySet().stream()
        .map(tag -> tag.getKey() + "=" + tag.getValue().snapshotId())
        .toList();
  }
}
