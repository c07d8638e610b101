/**
 * Copies files between two tables' FileIOs, and writes the delete files and manifests that name the
 * new paths. Start at {@link io.calve.transfer.FileTransfer}.
 */
@NullMarked
package io.calve.transfer;

import org.jspecify.annotations.NullMarked;
