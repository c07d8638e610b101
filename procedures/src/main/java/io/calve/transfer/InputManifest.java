package io.calve.transfer;

import io.calve.storage.Absence;
import io.calve.storage.ManifestEntries;
import io.calve.storage.ManifestIndex;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;

/**
 * A manifest that a transfer reads: one of the source, or one that the destination has.
 *
 * @param index its place among all those of the transfer
 * @param role that of its entries
 */
record InputManifest(int index, ManifestFile file, FileEntry.Role role) implements Serializable {
  boolean isSource() {
    return role == FileEntry.Role.WANTED;
  }

  void forEach(TransferSettings to, Consumer<ContentFile<?>> consumer) {
    ManifestEntries.forEach(
        isSource() ? to.from() : to.to(),
        file,
        isSource() ? to.specs().source() : to.specs().held(),
        consumer);
  }

  /** The first step of a transfer: every file that the manifest holds, or that its deletes name. */
  List<FileEntry> entries(TransferSettings to) {
    List<FileEntry> entries = new ArrayList<>();
    try {
      forEach(to, each -> entries.add(FileEntry.of(this, each)));
    } catch (RuntimeException e) {
      // What a lost manifest of the destination held is simply copied again.
      if (!isSource() && (Absence.caused(e) || ManifestIndex.isDamaged(e))) {
        return List.of();
      }
      throw e;
    }
    if (isSource()) {
      List<DeleteFile> positions =
          entries.stream().flatMap(each -> Stream.ofNullable(each.positions())).toList();
      to.threads().map(positions, each -> DeleteFileRewrite.dataFilesOf(to.from(), each)).stream()
          .flatMap(Set::stream)
          .distinct()
          .forEach(path -> entries.add(FileEntry.named(this, path)));
    }
    return entries;
  }
}
