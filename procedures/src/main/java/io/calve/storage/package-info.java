/** Paths, listing, deletion and the reading of manifests, through a table's FileIO. */
@NullMarked
package io.calve.storage;

import org.jspecify.annotations.NullMarked;
