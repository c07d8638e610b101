/**
 * Tells which column of one table or time is which of another, and builds the schemas and layouts
 * that follow. Start at {@link io.calve.columns.SchemaHistory} and {@link
 * io.calve.columns.ColumnPairing}.
 */
@NullMarked
package io.calve.columns;

import org.jspecify.annotations.NullMarked;
