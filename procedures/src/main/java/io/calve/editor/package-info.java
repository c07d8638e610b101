/**
 * Writes manifests and snapshots so that other Iceberg clients read them rightly. Start at {@link
 * io.calve.editor.SnapshotEditor}.
 */
@NullMarked
package io.calve.editor;

import org.jspecify.annotations.NullMarked;
