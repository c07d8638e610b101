/**
 * Reads CSV and JSON as rows of a table, exactly or not at all. It uses the tokenizers of Spark's
 * own readers and none of their conversions, which round, replace and know no line numbers.
 */
@NullMarked
package io.calve.format.text;

import org.jspecify.annotations.NullMarked;
