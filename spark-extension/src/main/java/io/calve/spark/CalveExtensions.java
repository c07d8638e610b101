package io.calve.spark;

import io.calve.catalog.SparkLine;
import io.calve.spark.guard.ColumnGuard;
import io.calve.spark.guard.Guard;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** The class to name in {@code spark.sql.extensions}, best after Iceberg's. */
public final class CalveExtensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit>
    implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    SparkLine.check();
    extensions.injectParser(CallParser::around);
    RulesOfLine.inject(extensions);
    extensions.injectResolutionRule(
        spark -> new PlanRule(plan -> CloneStatement.claim(spark, plan)));
    extensions.injectPostHocResolutionRule(spark -> new PlanRule(CallCommand::checkArguments));
    extensions.injectCheckRule(Guard::new);
    extensions.injectOptimizerRule(ColumnGuard::new);
    return BoxedUnit.UNIT;
  }
}
