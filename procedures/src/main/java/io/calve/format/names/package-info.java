/**
 * Keeps the columns of files without field ids bound to the right fields while the schema changes.
 * Iceberg reads such files by name, and moves a name to whichever field has it now.
 *
 * <p>Start at {@link io.calve.format.names.NamesInFiles}, the table's record of those names. {@link
 * io.calve.register.ColumnChange} checks an ALTER against it, and {@link
 * io.calve.format.names.NameReview} checks what was changed past Calve.
 */
@NullMarked
package io.calve.format.names;

import org.jspecify.annotations.NullMarked;
