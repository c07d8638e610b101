/** Paths, listing and deletion, through a table's FileIO. Internal. */
@NullMarked
package io.calve.storage;

import org.jspecify.annotations.NullMarked;
