package io.calve.transfer;

import io.calve.storage.Absence;
import io.calve.storage.ManifestIndex;
import java.io.EOFException;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.io.FileIO;

/**
 * A manifest that a transfer reads: one of the source, or one that the destination has.
 *
 * @param index its place among all those of the transfer
 * @param role that of its entries
 */
public record ListedManifest(int index, ManifestFile file, Mention.Role role)
    implements Serializable {

  boolean isSource() {
    return role == Mention.Role.WANTED;
  }

  boolean holdsData() {
    return file.content() == ManifestContent.DATA;
  }

  void forEachDataFile(Relocation to, Consumer<DataFile> consumer) {
    forEach(ManifestFiles.read(file, io(to), specs(to)), consumer);
  }

  void forEachDeleteFile(Relocation to, Consumer<DeleteFile> consumer) {
    forEach(ManifestFiles.readDeleteManifest(file, io(to), specs(to)), consumer);
  }

  /** The first step of a transfer: every file that the manifest holds, or that its deletes name. */
  List<Mention> mentions(Relocation to) {
    try {
      return read(to);
    } catch (RuntimeException e) {
      // What a lost manifest of the destination held is simply copied again.
      if (!isSource() && isLost(to)) {
        return List.of();
      }
      throw e;
    }
  }

  private List<Mention> read(Relocation to) {
    List<Mention> mentions = new ArrayList<>();
    if (holdsData()) {
      forEachDataFile(to, data -> mentions.add(Mention.of(this, data)));
      return mentions;
    }
    List<DeleteFile> deletes = new ArrayList<>();
    forEachDeleteFile(to, deletes::add);
    deletes.forEach(delete -> mentions.add(Mention.of(this, delete)));
    if (isSource()) {
      to.threads().map(deletes, delete -> DeleteFileRewrite.dataFilesOf(to.from(), delete)).stream()
          .flatMap(Set::stream)
          .distinct()
          .forEach(path -> mentions.add(Mention.named(this, path)));
    }
    return mentions;
  }

  private boolean isLost(Relocation to) {
    try {
      ManifestIndex.files(to.to(), ManifestIndex.Manifest.of(file), (path, size) -> {});
      return false;
    } catch (UncheckedIOException e) {
      return Absence.caused(e) || ManifestIndex.isDamaged(e);
    }
  }

  private <F extends ContentFile<F>> void forEach(ManifestReader<F> reader, Consumer<F> consumer) {
    try (reader) {
      long count = 0;
      for (F each : reader) {
        consumer.accept(each);
        count++;
      }
      // A file that is cut between two blocks is valid Avro.
      if (count < ManifestIndex.Manifest.of(file).liveFiles()) {
        throw new EOFException("it holds less than its manifest list says");
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the manifest " + file.path(), e);
    }
  }

  private FileIO io(Relocation to) {
    return isSource() ? to.from() : to.to();
  }

  private Map<Integer, PartitionSpec> specs(Relocation to) {
    return isSource() ? to.specs().source() : to.specs().held();
  }
}
