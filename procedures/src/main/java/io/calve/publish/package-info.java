/**
 * {@code diff_snapshot_table} and {@code publish_snapshot_table}. Start at {@link
 * io.calve.publish.PublishPlan}, which decides what a source loses and gains, and {@link
 * io.calve.publish.Publishing}, which commits that.
 */
@NullMarked
package io.calve.publish;

import org.jspecify.annotations.NullMarked;
