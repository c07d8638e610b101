package io.calve.register;

/** What becomes of a column that a file has and the table lacks. */
public enum ExtraColumns {
  FAIL,
  IGNORE,
  ADD
}
