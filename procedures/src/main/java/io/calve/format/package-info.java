/** One file against one table: its schema, whether it can be read in place, and its rewrite. */
@NullMarked
package io.calve.format;

import org.jspecify.annotations.NullMarked;
