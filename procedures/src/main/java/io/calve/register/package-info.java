/** Adds files that are already written to a table, in one commit, each at most once. */
@NullMarked
package io.calve.register;

import org.jspecify.annotations.NullMarked;
