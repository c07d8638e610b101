package io.calve.it.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@EverySparkLine
class CallSyntaxTest {
  private static final Lake LAKE = Lake.fresh();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CALL system.calve_help('calve_help')",
        "call LAKE.SYSTEM.Calve_Help(PROCEDURE => 'CALVE_HELP ');",
        "/* a /* nested */ ) */ CALL -- b\n `lake` . `system`.`calve_help` ( `procedure`=>\"calve_help\" ) ; -- c",
        "CALL system.calve_help(/* \uD83E\uDD8A, */ concat('calve', '_', array('help', ', ; )')[0]))",
        "CALL system.calve_help(CASE WHEN current_timestamp() > current_date - INTERVAL 7 DAYS THEN 'calve_help' END)",
        "CALL system.calve_help(transform(array('help'), x -> 'calve_' || x)[0])"
      })
  void everySpellingMakesTheSameCall(String statement) {
    assertThat(LAKE.one(statement).<String>getAs("name")).isEqualTo("procedure");
  }

  @Test
  void markersAreBoundByNameAndByPosition() {
    List<Row> named =
        LAKE.spark()
            .sql("CALL system.calve_help(:p)", Map.<String, Object>of("p", "calve_help"))
            .collectAsList();
    List<Row> positional =
        LAKE.spark()
            .sql("CALL system.calve_help(? || ?)", new Object[] {"calve_", "help"})
            .collectAsList();

    assertThat(named).hasSize(1).isEqualTo(positional);
  }

  @Test
  void nullMeansNotGiven() {
    assertThat(LAKE.rows("CALL system.calve_help(NULL)"))
        .isEqualTo(LAKE.rows("CALL system.calve_help()"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          CALL system.calve_help                          | CALVE_SYNTAX_ERROR       | expected '('
          CALL system.calve_help('a'                      | CALVE_SYNTAX_ERROR       | column 27
          CALL system.calve_help('a',)                    | CALVE_SYNTAX_ERROR       | a value
          CALL system.calve_help(1 +)                     | CALVE_SYNTAX_ERROR       | expression
          CALL system.calve_help(); SELECT 1              | CALVE_SYNTAX_ERROR       | end of the statement
          CALL system.calve_help() /* open                | CALVE_SYNTAX_ERROR       | comment
          CALL system.calve_help(procedure => 'a', 'b')   | CALVE_SYNTAX_ERROR       | follows a named one
          CALL system.calve_help('a', 'b')                | CALVE_UNKNOWN_ARGUMENT   | at most 1
          CALL system.calve_help(procedur => 'a')         | CALVE_UNKNOWN_ARGUMENT   | mean procedure?
          CALL system.calve_help('a', procedure => 'b')   | CALVE_DUPLICATE_ARGUMENT | twice
          CALL system.calve_help(7)                       | CALVE_INVALID_ARGUMENT   | cannot be 7
          CALL system.calve_help(calve_help)              | CALVE_INVALID_ARGUMENT   | quotes
          CALL system.calve_help(procedure = 'a')         | CALVE_INVALID_ARGUMENT   | =>
          CALL system.calve_help(uuid())                  | CALVE_INVALID_ARGUMENT   | not a constant
          CALL system.calve_help(max('a'))                | CALVE_INVALID_ARGUMENT   | not a constant
          CALL system.calve_help('calve_hlp')             | CALVE_UNKNOWN_PROCEDURE  | mean calve_help?
          CALL system.calve_helper()                      | CALVE_UNKNOWN_PROCEDURE  | mean system.calve_help?
          CALL lake.system.register_file('a', 'b')        | CALVE_UNKNOWN_PROCEDURE  | mean system.register_files?
          CALL lake.sytem.calve_help()                    | CALVE_UNKNOWN_PROCEDURE  | mean system.calve_help?
          CALL system.undrop_table('a')                   | CALVE_UNKNOWN_PROCEDURE  | no procedure system.undrop_table
          CALL expire_by_policy('a')                      | CALVE_UNKNOWN_PROCEDURE  | mean system.expire_by_policy?
          CALL system.snapshot_table('a', source_table)   | CALVE_INVALID_ARGUMENT   | bare word source_table
          CALL nowhere.system.calve_help()                | CALVE_CATALOG_NOT_FOUND  | nowhere
          """)
  void aMalformedCallIsRefusedWithTheWayOut(String statement, String code, String words) {
    LAKE.refused(statement, code, words);
  }
}
