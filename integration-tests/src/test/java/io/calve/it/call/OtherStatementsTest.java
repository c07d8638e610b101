package io.calve.it.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.lang.reflect.Proxy;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

@EverySparkLine
class OtherStatementsTest {
  @ParameterizedTest
  @EnumSource(CatalogKind.class)
  void icebergsOwnProceduresAndDdlStillWork(CatalogKind kind) {
    Lake lake = Lake.fresh(kind);
    lake.run(
        "CREATE TABLE ${ns}.t (id INT) USING iceberg",
        "INSERT INTO ${ns}.t VALUES (2)",
        "INSERT INTO ${ns}.t VALUES (1)",
        "ALTER TABLE ${ns}.t CREATE TAG v1",
        "ALTER TABLE ${ns}.t ADD PARTITION FIELD bucket(1, id)");

    String rewrite =
        "CALL ${catalog}.system.rewrite_data_files(table => '${ns}.t', strategy => 'sort',"
            + " sort_order => 'id DESC', options => map('rewrite-all', 'true'))";

    assertThat(lake.one(rewrite).getInt(0)).isEqualTo(2);
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("1", "2");
    assertThat(lake.table("t").refs()).containsKey("v1");
  }

  /** Another extension, with a procedure whose name is close to one of Calve's. */
  public static final class Neighbour extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
    @Override
    public BoxedUnit apply(SparkSessionExtensions extensions) {
      extensions.injectParser(
          (spark, delegate) ->
              (ParserInterface)
                  Proxy.newProxyInstance(
                      getClass().getClassLoader(),
                      new Class<?>[] {ParserInterface.class},
                      (parser, method, arguments) -> {
                        if ("CALL system.register_file()".equals(arguments[0])) {
                          arguments[0] = "SELECT 'theirs'";
                        }
                        return method.invoke(delegate, arguments);
                      }));
      return BoxedUnit.UNIT;
    }
  }

  @Test
  void aCloseNameThatAnotherExtensionKnowsStillRuns() {
    SparkSession spark = SharedSpark.withExtensions(Neighbour.class.getName(), SharedSpark.CALVE);

    assertThat(spark.sql("CALL system.register_file()").first().getString(0)).isEqualTo("theirs");
  }

  @Test
  void textThatOnlyMentionsACallIsNotClaimed() {
    assertThat(
            Lake.fresh()
                .rows("/* CALL system.calve_help() */ SELECT 'CALL system.calve_help()' AS call"))
        .containsExactly("CALL system.calve_help()");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CALL lake.system.reindex()",
        "CALL lake.system.expire_snapshot('a')",
        "CALL lake.system.register_tabel('a')"
      })
  void aProcedureThatNobodyHasIsUnknown(String statement) {
    Lake.fresh().refused(statement, "CALVE_UNKNOWN_PROCEDURE");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"CALL lake.other.reindex()", "CALL lake.system.expire_snapshots(", "CALL"})
  void aCallThatMayBeAnothersGetsSparksOwnError(String statement) {
    assertThatThrownBy(() -> Lake.fresh().sql(statement)).isInstanceOf(AnalysisException.class);
  }
}
