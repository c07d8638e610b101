/** Table names, their lookup, and commits. */
@NullMarked
package io.calve.catalog;

import org.jspecify.annotations.NullMarked;
