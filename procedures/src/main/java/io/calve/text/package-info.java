/** Values as people type and read them, and the JSON of stored records. */
@NullMarked
package io.calve.text;

import org.jspecify.annotations.NullMarked;
