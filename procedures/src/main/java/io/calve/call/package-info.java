/**
 * The one runner. {@link io.calve.call.Procedure} declares a procedure and checks its arguments,
 * and {@link io.calve.call.TableRunner} chooses its tables and runs each. Internal.
 */
@NullMarked
package io.calve.call;

import org.jspecify.annotations.NullMarked;
