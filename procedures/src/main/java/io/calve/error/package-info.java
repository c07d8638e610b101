/** Coded errors. {@link io.calve.error.ErrorCode} lists them all. */
@NullMarked
package io.calve.error;

import org.jspecify.annotations.NullMarked;
