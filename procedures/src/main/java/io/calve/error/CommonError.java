package io.calve.error;

/** The codes that any procedure can raise. */
public enum CommonError implements ErrorCode {
  INVALID_ARGUMENT(
      "An argument has a value or a type that is not allowed. The text says which are."),
  INVALID_DURATION("A duration has no unit, or one of no fixed length. Write it as `7d` or `36h`."),
  UNSUPPORTED_FORMAT_VERSION("A newer Calve wrote a stored record. Upgrade Calve."),
  DAMAGED_RECORD(
      "A record that Calve stored cannot be read, or belongs to another table. Restore it."),
  STORAGE_FAILURE("Storage could not be listed, read or written. Mend the cause and call again."),
  CANCELLED("The call was interrupted. It is safe to call again."),
  CALL_FAILED("Spark, the catalog or storage failed. Mend the cause; it is safe to call again.");

  private final String meaning;

  CommonError(String meaning) {
    this.meaning = meaning;
  }

  @Override
  public String meaning() {
    return meaning;
  }
}
