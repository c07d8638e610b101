/** Table names, their lookup, and commits. Internal. */
@NullMarked
package io.calve.catalog;

import org.jspecify.annotations.NullMarked;
