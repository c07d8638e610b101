/** Reads the footer and the rows of an ORC file. */
@NullMarked
package io.calve.format.orc;

import org.jspecify.annotations.NullMarked;
