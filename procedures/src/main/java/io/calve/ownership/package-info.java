/**
 * Answers two questions for every procedure and guard. Start at {@link
 * io.calve.ownership.Ownership}, "may this table delete this file?", and {@link
 * io.calve.ownership.Dependents}, "who leans on this table?". The records behind the answers are
 * {@link io.calve.records.CopyMark}, {@link io.calve.records.Pin} and {@link
 * io.calve.records.BorrowedFolders}.
 */
@NullMarked
package io.calve.ownership;

import org.jspecify.annotations.NullMarked;
