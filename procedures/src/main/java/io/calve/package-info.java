/** Calve's Java entry point, {@link io.calve.CalveActions}. */
@NullMarked
package io.calve;

import org.jspecify.annotations.NullMarked;
