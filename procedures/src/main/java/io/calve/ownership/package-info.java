/**
 * Answers "may this table delete this file?" ({@link io.calve.ownership.Ownership}), "which tables
 * belong together?" ({@link io.calve.ownership.Family}) and "who else reads its files?" ({@link
 * io.calve.ownership.Dependents}).
 */
@NullMarked
package io.calve.ownership;

import org.jspecify.annotations.NullMarked;
