package io.calve.storage;

import java.util.function.Consumer;
import java.util.function.Predicate;

/** Passes on the files of a flat listing whose every folder below the root may be entered. */
final class FolderFilter implements Consumer<Entry> {
  private final Location root;
  private final Predicate<String> enter;
  private final Consumer<Entry> consumer;
  private String lastFolder = "";
  private boolean lastEntered;

  FolderFilter(String root, Predicate<String> enter, Consumer<Entry> consumer) {
    this.root = Location.of(root);
    this.enter = enter;
    this.consumer = consumer;
  }

  @Override
  public void accept(Entry file) {
    String folder = file.path().substring(0, file.path().lastIndexOf('/') + 1);
    if (!folder.equals(lastFolder)) {
      lastFolder = folder;
      lastEntered = mayEnter(folder);
    }
    if (lastEntered) {
      consumer.accept(file);
    }
  }

  private boolean mayEnter(String folder) {
    String below = Location.of(folder).below(root);
    if (below.isEmpty()) {
      return true;
    }
    int start = folder.length() - 1 - below.length();
    for (int end = folder.indexOf('/', start); end > 0; end = folder.indexOf('/', end + 1)) {
      if (!enter.test(folder.substring(0, end))) {
        return false;
      }
    }
    return true;
  }
}
