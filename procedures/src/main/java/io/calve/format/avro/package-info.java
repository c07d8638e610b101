/** Reads the header, the blocks and the rows of an Avro file. */
@NullMarked
package io.calve.format.avro;

import org.jspecify.annotations.NullMarked;
