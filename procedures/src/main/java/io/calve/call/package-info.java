/** Each procedure's parameters and result, declared once. Internal. */
@NullMarked
package io.calve.call;

import org.jspecify.annotations.NullMarked;
