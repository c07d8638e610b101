package io.calve.spark;

import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** The class to name in {@code spark.sql.extensions}, best after Iceberg's. */
public final class CalveExtensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit>
    implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectParser((spark, delegate) -> CallParser.around(delegate));
    extensions.injectResolutionRule(spark -> new ClaimIcebergCall());
    return BoxedUnit.UNIT;
  }
}
