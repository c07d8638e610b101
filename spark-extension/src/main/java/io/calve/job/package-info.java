/** The command line: every procedure as a job, SQL scripts, the demo and the folder watcher. */
@NullMarked
package io.calve.job;

import org.jspecify.annotations.NullMarked;
