/** The one way to change a table. Start at {@link io.calve.transaction.TableTransaction}. */
@NullMarked
package io.calve.transaction;

import org.jspecify.annotations.NullMarked;
