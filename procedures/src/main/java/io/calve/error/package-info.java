/** Coded errors. Each package declares its own codes as an {@link io.calve.error.ErrorCode}. */
@NullMarked
package io.calve.error;

import org.jspecify.annotations.NullMarked;
