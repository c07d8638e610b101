/** Creates, refreshes, lists and detaches copies: tables that share another table's data files. */
@NullMarked
package io.calve.snapshot;

import org.jspecify.annotations.NullMarked;
