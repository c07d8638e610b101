/** Carries out a retention policy: plan, journal, commit, reload, delete. */
@NullMarked
package io.calve.expire;

import org.jspecify.annotations.NullMarked;
