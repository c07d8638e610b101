/** Reads the footer and the rows of a Parquet file. */
@NullMarked
package io.calve.format.parquet;

import org.jspecify.annotations.NullMarked;
