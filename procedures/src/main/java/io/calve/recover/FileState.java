package io.calve.recover;

/** How a file in storage compares with what the table records of it. */
public enum FileState {
  SOUND,
  /** It has its size, but is encrypted or uses something that cannot be decoded here. */
  UNDECODED,
  MISSING,
  WRONG_SIZE,
  UNREADABLE,
  /** It decodes, but its rows contradict the manifest's counts or bounds. */
  WRONG_METRICS;

  public boolean isDamage() {
    return this != SOUND && this != UNDECODED;
  }
}
