package io.calve.job;

import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import io.calve.expire.ExplainStorage;
import io.calve.expire.ExplainTables.Kind;
import io.calve.expire.ExplainTables.Result;
import io.calve.text.Keywords;
import io.calve.text.Sizes;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.text.StringEscapeUtils;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@code explain_tables} as one page, with no script and nothing to fetch.
 *
 * @param failure the error of a call that failed for other tables, or nothing
 */
record TablesPage(String subject, List<Result> tables, String failure) {
  private static final int MANY_SMALL_FILES = 100;

  /** Each with the class that colours it. */
  private static final List<Cause> CAUSES =
      List.of(
          cause("Current data", "current", ExplainStorage.Result::currentBytes),
          cause("Tags and branches", "tagged", ExplainStorage.Result::taggedBytes),
          cause("Pinned by copies", "pinned", ExplainStorage.Result::pinnedBytes),
          cause("History", "history", ExplainStorage.Result::historyBytes),
          cause("Reclaimable", "reclaimable", ExplainStorage.Result::reclaimableBytes),
          cause("Metadata", "metadata", ExplainStorage.Result::metadataBytes),
          new Cause(
              "Dropped tables",
              "dropped",
              table -> table.kind() == Kind.DROPPED ? table.totalBytes() : 0));

  private record Cause(String label, String style, ToLongFunction<Result> bytes) {}

  void write(Path file) {
    try {
      Files.writeString(file, html());
    } catch (IOException e) {
      throw ErrorCode.STORAGE_FAILURE.exception(
          e,
          "Cannot write the page %s: %s. Name a file in a folder that exists.",
          file,
          Failures.describe(e));
    }
  }

  private String html() throws IOException {
    List<Result> sorted = new ArrayList<>(tables);
    sorted.sort(
        Comparator.comparingInt(TablesPage::urgency)
            .thenComparingLong(Result::reclaimableBytes)
            .thenComparingLong(Result::totalBytes)
            .reversed());
    Map<Boolean, List<Result>> byNeed =
        sorted.stream().collect(Collectors.partitioningBy(table -> urgency(table) > 0));
    List<Result> urgent = byNeed.getOrDefault(true, List.of());
    String totals =
        figure(
                Sizes.count(
                    tables.stream().filter(table -> table.kind() != Kind.DROPPED).count(), "table"),
                "in all")
            + figure(Sizes.bytes(sum(Result::totalBytes)), "stored")
            + figure(Sizes.bytes(sum(Result::reclaimableBytes)), "reclaimable now")
            + figure(String.format(Locale.ROOT, "%,d", urgent.size()), "need attention")
            + figure(
                String.format(
                    Locale.ROOT,
                    "%,d",
                    tables.stream().filter(table -> table.hold() != null).count()),
                "under a hold");
    return IOUtils.resourceToString("/io/calve/job/tables.html", StandardCharsets.UTF_8)
        .formatted(
            text(subject),
            Instant.now().truncatedTo(ChronoUnit.SECONDS),
            failure.isEmpty() ? "" : "<p class=failure>" + text(failure) + "</p>",
            totals,
            chart(),
            section("Need attention", urgent)
                + section("The other tables", byNeed.getOrDefault(false, List.of())));
  }

  private String chart() {
    long most = Math.max(1, CAUSES.stream().mapToLong(cause -> sum(cause.bytes())).max().orElse(0));
    return CAUSES.stream()
        .map(
            cause ->
                String.format(
                    Locale.ROOT,
                    "<span>%s</span><span><i class=%s style='width:%.1f%%'></i></span><b>%s</b>",
                    cause.label(),
                    cause.style(),
                    100.0 * sum(cause.bytes()) / most,
                    Sizes.bytes(sum(cause.bytes()))))
        .collect(Collectors.joining("\n"));
  }

  private static String section(String title, List<Result> rows) {
    return rows.isEmpty()
        ? ""
        : "<h2>%s</h2><table><thead><tr><th>Table<th>Kind<th>Findings<th class=n>Stored<th class=n>Reclaimable<th>Oldest snapshot<th>Last backup<tbody>%s</table>"
            .formatted(title, rows.stream().map(TablesPage::row).collect(Collectors.joining("\n")));
  }

  private static String row(Result table) {
    List<String> details = new ArrayList<>(table.notes());
    Optional.ofNullable(table.policy())
        .ifPresent(policy -> details.add("Policy: " + PlainValues.text(policy)));
    String findings = String.join(", ", findings(table));
    return "<tr><td class=name>%s<td>%s<td><details%s><summary>%s</summary>%s</details><td class=n>%s<td class=n>%s<td class=d>%s<td class=d>%s"
        .formatted(
            text(table.table()),
            Keywords.normalize(table.kind().name()),
            urgency(table) > 2 ? " open" : "",
            findings.isEmpty() ? "none" : text(findings),
            details.stream().map(line -> "<p>" + text(line) + "</p>").collect(Collectors.joining()),
            Sizes.bytes(table.totalBytes()),
            Sizes.bytes(table.reclaimableBytes()),
            day(table.oldestSnapshotAt()),
            day(table.lastBackupAt()));
  }

  private static List<String> findings(Result table) {
    return Stream.of(
            table.kind() == Kind.DROPPED
                ? "dropped, and its files remain"
                : expiryFails(table) ? "expiry fails" : "",
            table.overdueSnapshotsCount() == 0
                ? ""
                : Sizes.count(table.overdueSnapshotsCount(), "overdue snapshot"),
            table.smallFilesCount() == 0 ? "" : Sizes.count(table.smallFilesCount(), "small file"),
            table.hold() == null ? "" : "held: " + table.hold())
        .filter(finding -> !finding.isEmpty())
        .toList();
  }

  private static int urgency(Result table) {
    return table.kind() == Kind.DROPPED
        ? 3
        : expiryFails(table)
            ? 4
            : table.overdueSnapshotsCount() > 0
                ? 2
                : table.smallFilesCount() >= MANY_SMALL_FILES ? 1 : 0;
  }

  private static boolean expiryFails(Result table) {
    return table.notes().stream().anyMatch(note -> note.contains("[CALVE_"));
  }

  private long sum(ToLongFunction<Result> bytes) {
    return tables.stream().mapToLong(bytes).sum();
  }

  private static Cause cause(
      String label, String style, ToLongFunction<ExplainStorage.Result> bytes) {
    return new Cause(
        label, style, table -> table.storage() == null ? 0 : bytes.applyAsLong(table.storage()));
  }

  private static String figure(String value, String label) {
    return "<div><b>" + value + "</b>" + label + "</div>";
  }

  private static String day(@Nullable Instant time) {
    return time == null ? "–" : LocalDate.ofInstant(time, ZoneOffset.UTC).toString();
  }

  private static String text(String users) {
    return StringEscapeUtils.escapeHtml4(Secrets.redact(users));
  }
}
