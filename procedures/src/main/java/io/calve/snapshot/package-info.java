/**
 * Makes, lists, detaches and drops copies: tables that share another table's data files. Start at
 * {@link io.calve.snapshot.CopyCall}.
 */
@NullMarked
package io.calve.snapshot;

import org.jspecify.annotations.NullMarked;
