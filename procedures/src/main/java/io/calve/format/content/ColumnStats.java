package io.calve.format.content;

import org.jspecify.annotations.Nullable;

/**
 * What a footer proves about one column over the whole file. A count is -1 and a bound is null
 * where it proves nothing.
 *
 * @param nulls counts the rows where an enclosing struct is null too
 * @param exact whether the bounds are values of the column, rather than shortened ones
 */
public record ColumnStats(
    long bytes,
    long nulls,
    long nans,
    @Nullable Object lower,
    @Nullable Object upper,
    boolean exact) {

  public static final ColumnStats UNKNOWN = new ColumnStats(-1, -1, -1, null, null, false);
}
