package io.calve;

import io.calve.call.ParameterType;
import io.calve.call.Procedure;
import io.calve.erase.EraseProcedures;
import io.calve.error.ErrorCode;
import io.calve.expire.ExpireProcedures;
import io.calve.publish.PublishProcedures;
import io.calve.recover.RecoverProcedures;
import io.calve.register.RegisterProcedures;
import io.calve.snapshot.SnapshotProcedures;
import io.calve.text.Keywords;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Every procedure that Calve has. Internal. */
public final class Procedures {
  /** A row of {@code calve_help}. */
  private record Help(
      String name,
      String type,
      @Nullable String byDefault,
      String description,
      List<String> notes) {}

  private static final List<Procedure> ALL =
      List.of(
          SnapshotProcedures.SNAPSHOT_TABLE,
          SnapshotProcedures.LIST_SNAPSHOT_TABLES,
          PublishProcedures.DIFF_SNAPSHOT_TABLE,
          PublishProcedures.PUBLISH_SNAPSHOT_TABLE,
          SnapshotProcedures.DETACH_SNAPSHOT_TABLE,
          SnapshotProcedures.DROP_SNAPSHOT_TABLE,
          SnapshotProcedures.RELEASE_SNAPSHOT_PIN,
          RegisterProcedures.REGISTER_FILES,
          RegisterProcedures.LIST_REGISTERED_FILES,
          RegisterProcedures.UNREGISTER_FILES,
          RecoverProcedures.BACKUP_TABLE,
          RecoverProcedures.RESTORE_TABLE,
          ExpireProcedures.EXPIRE_BY_POLICY,
          ExpireProcedures.EXPLAIN_RETENTION,
          ExpireProcedures.EXPLAIN_STORAGE,
          ExpireProcedures.EXPLAIN_TABLES,
          EraseProcedures.ERASE_ROWS,
          RecoverProcedures.VERIFY_TABLE,
          RecoverProcedures.REPAIR_TABLE,
          help());

  private Procedures() {}

  public static List<Procedure> all() {
    return ALL;
  }

  /** The procedure that {@code [catalog.]system.name} names, in any letter case. */
  public static Optional<Procedure> find(List<String> nameParts) {
    int size = nameParts.size();
    return (size == 2 || size == 3) && nameParts.get(size - 2).equalsIgnoreCase("system")
        ? find(nameParts.get(size - 1))
        : Optional.empty();
  }

  public static Optional<Procedure> find(String name) {
    return ALL.stream().filter(procedure -> procedure.name().equalsIgnoreCase(name)).findFirst();
  }

  private static Procedure help() {
    return new Procedure.Builder<List<String>, Help>(
            "calve_help", (catalogs, none) -> new ArrayList<>(), Procedures::describe)
        .describedAs("Lists the procedures, or the arguments of one.")
        .optional(
            "procedure",
            ParameterType.TEXT,
            "all",
            "The procedure whose arguments to list.",
            List::add)
        .text("name", "A procedure, or an argument in positional order.", Help::name)
        .text("type", "The argument's type, or `procedure`.", Help::type)
        .text("default", "What holds if the argument is not given.", Help::byDefault)
        .text("description", "What it does or means.", Help::description)
        .andNotes(Help::notes);
  }

  private static List<Help> describe(List<String> asked) {
    if (asked.isEmpty()) {
      return ALL.stream().map(Procedures::describe).toList();
    }
    String name = Keywords.normalize(asked.get(0)).replaceFirst("^system\\.", "");
    if (find(name).isEmpty()) {
      throw ErrorCode.UNKNOWN_PROCEDURE.exception(
          "Calve has no procedure %s. %sCALL system.calve_help() lists them all.",
          asked.get(0), Keywords.didYouMean(name, ALL.stream().map(Procedure::name).toList()));
    }
    List<Help> rows = new ArrayList<>();
    for (Procedure.Parameter each : find(name).orElseThrow().parameters()) {
      String byDefault = Objects.requireNonNullElse(each.byDefault(), "required");
      rows.add(
          new Help(each.name(), each.type().label(), byDefault, each.description(), List.of()));
    }
    return rows;
  }

  private static Help describe(Procedure procedure) {
    String required =
        procedure.parameters().stream()
            .filter(Procedure.Parameter::isRequired)
            .map(Procedure.Parameter::name)
            .collect(Collectors.joining(", "));
    List<String> notes = required.isEmpty() ? List.of() : List.of("Requires " + required + ".");
    return new Help(procedure.name(), "procedure", null, procedure.description(), notes);
  }
}
