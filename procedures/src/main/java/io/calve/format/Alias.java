package io.calve.format;

import java.io.Serializable;

/** A file's name for a field, which the table's name mapping must have for the file to be read. */
public record Alias(int fieldId, String name) implements Serializable {}
