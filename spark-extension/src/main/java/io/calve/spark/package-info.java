/** What is particular to Spark 3.5: the parser, the plan node and catalog lookup. */
@NullMarked
package io.calve.spark;

import org.jspecify.annotations.NullMarked;
