package io.calve.storage;

import java.io.Serializable;

/**
 * A file or a folder, as a listing gives it.
 *
 * @param path spelled so that the FileIO that listed it can open it
 * @param modifiedMillis zero if unknown
 */
public record Entry(String path, long length, long modifiedMillis, boolean isFolder)
    implements Serializable {
  public String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
