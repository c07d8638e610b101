/**
 * What marks a copy and pins its source, what a table owns, and how a copy is dropped. Internal.
 */
@NullMarked
package io.calve.copy;

import org.jspecify.annotations.NullMarked;
