/**
 * What Calve stores with a table. Start at {@link io.calve.records.RecordKind}, which lists every
 * kind with its owner and its fate; the other classes are their codecs.
 */
@NullMarked
package io.calve.records;

import org.jspecify.annotations.NullMarked;
