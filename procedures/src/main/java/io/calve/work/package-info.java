/** Runs a function over many items, on threads or as a Spark job. */
@NullMarked
package io.calve.work;

import org.jspecify.annotations.NullMarked;
