/** Turns folders of files into manifests: lists them, checks each, and rewrites where allowed. */
@NullMarked
package io.calve.intake;

import org.jspecify.annotations.NullMarked;
