package io.calve.sink;

import io.calve.error.ErrorCode;

/** The codes of the sink. */
public enum SinkError implements ErrorCode {
  FILE_REJECTED("A file that was handed to a sink cannot go into the table. The text says why."),
  FILE_INCOMPLETE(
      "A file that was handed to a sink is empty, cut short or not data. Hand it over once it is written."),
  SINK_CLOSED("A file was handed to a sink that is closed. Build another sink."),
  SINK_DEADLOCK("A sink's handler or callback tried to wait for the sink. Use another thread.");

  private final String meaning;

  SinkError(String meaning) {
    this.meaning = meaning;
  }

  @Override
  public String meaning() {
    return meaning;
  }
}
