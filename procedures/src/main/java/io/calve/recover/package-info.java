/**
 * Backs up, restores, verifies and repairs a table. Start at {@link
 * io.calve.recover.BackupAttempt}, {@link io.calve.recover.RestoreAttempt}, {@link
 * io.calve.recover.Inspection} or {@link io.calve.recover.TableRepair}.
 */
@NullMarked
package io.calve.recover;

import org.jspecify.annotations.NullMarked;
