/** Registers files in the background, for a program that writes them. */
@NullMarked
package io.calve.sink;

import org.jspecify.annotations.NullMarked;
