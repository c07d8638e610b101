/** Retention policies and what they decide: pure functions of a table's history and the time. */
@NullMarked
package io.calve.retention;

import org.jspecify.annotations.NullMarked;
