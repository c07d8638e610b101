/** What a data file holds, in terms common to Parquet, ORC and Avro. */
@NullMarked
package io.calve.format.content;

import org.jspecify.annotations.NullMarked;
