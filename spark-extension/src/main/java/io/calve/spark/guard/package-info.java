/** Refuses SQL that would destroy what a pin or a hold keeps. */
@NullMarked
package io.calve.spark.guard;

import org.jspecify.annotations.NullMarked;
