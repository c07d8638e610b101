package io.calve.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.storage.Lister.Entry;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever it spares, it must answer as Hadoop's own local file system does. */
class LocalDiskTest {
  private final Configuration conf = new Configuration(false);
  private FileIO io;
  @TempDir private Path folder;

  @BeforeEach
  void useHadoopsOwn() {
    conf.set("fs.file.impl", LocalFileSystem.class.getName());
    conf.setBoolean("fs.file.impl.disable.cache", true);
    io = new HadoopFileIO(conf);
    assertThat(FileSystems.localDisk(io, folder.toString())).isPresent();
  }

  @Test
  void aListingIsHadoops() throws IOException {
    write("checked");
    for (String name : List.of("a b", "50%25", "t=12:00", "#?", ".hidden", "ends.crc", "end ")) {
      Files.writeString(folder.resolve(name), name);
    }
    Files.createDirectory(folder.resolve("sub"));
    Files.createSymbolicLink(folder.resolve("link"), folder.resolve("a b"));
    Files.createSymbolicLink(folder.resolve("dangling"), folder.resolve("gone"));

    for (String spelled :
        List.of(folder + "/", "file:" + folder, "file://" + folder + "/sub/..", folder + "/a b")) {
      List<Entry> ours = new ArrayList<>();
      Lister.of(io, spelled).children(spelled, ours::add);
      assertThat(ours).isNotEmpty().containsExactlyInAnyOrderElementsOf(hadoops(spelled));
    }
    Lister lister = Lister.of(io, folder.toString());
    assertThat(lister.stat(folder + "/link")).contains(hadoops(folder + "/link").get(0));
    assertThat(lister.stat(folder + "/dangling")).isEmpty();
    assertThat(lister.stat(folder + "/checked/below")).isEmpty();
  }

  @Test
  void aChecksumIsVerifiedWhereThereIsOne() throws IOException {
    String location = write("f");
    assertThat(read(location)).containsExactly(1, 2, 3);

    Files.write(folder.resolve("f"), new byte[] {1, 9, 3});
    assertThatThrownBy(() -> read(location)).isInstanceOf(ChecksumException.class);

    Files.delete(folder.resolve(".f.crc"));
    assertThat(read(location)).containsExactly(1, 9, 3);
    assertThat(Absence.lengthIfPresent(io, location)).contains(3L);

    Files.delete(folder.resolve("f"));
    assertThatThrownBy(() -> read(location)).matches(Absence::caused);
    assertThat(Absence.lengthIfPresent(io, location)).isEmpty();
  }

  @Test
  void aDeleteTakesTheChecksumAndNeitherAFullFolderNorALinksTarget() throws IOException {
    String gone = write("gone");
    write("full/kept");
    Files.createSymbolicLink(folder.resolve("link"), folder.resolve("full/kept"));

    List<Deleter.Failure> failures =
        new Deleter(io, Threads.DEFAULT)
            .delete(List.of(gone, folder + "/link", folder + "/never", folder + "/full"));

    assertThat(failures).extracting(Deleter.Failure::path).containsExactly(folder + "/full");
    assertThat(folder.toFile().list()).containsExactly("full");
    assertThat(read(folder + "/full/kept")).containsExactly(1, 2, 3);
  }

  @Test
  void aPathThatIsNotOnThisDiskIsNeverTakenForOne() {
    Configuration elsewhere = new Configuration(conf);
    elsewhere.set("fs.defaultFS", "unknown://store");
    FileIO other = new HadoopFileIO(elsewhere);

    assertThat(FileSystems.localDisk(other, "file:" + folder)).isPresent();
    assertThat(FileSystems.localDisk(other, "file://host" + folder)).isEmpty();
    assertThatThrownBy(() -> FileSystems.localDisk(other, folder.toString()))
        .hasStackTraceContaining("unknown");
  }

  private List<Entry> hadoops(String location) throws IOException {
    return Arrays.stream(
            FileSystem.getLocal(conf).listStatus(new org.apache.hadoop.fs.Path(location)))
        .map(
            each ->
                new Entry(
                    each.getPath().toString(),
                    each.getLen(),
                    each.getModificationTime(),
                    each.isDirectory()))
        .toList();
  }

  private String write(String name) throws IOException {
    String location = "file:" + folder + "/" + name;
    try (OutputStream out = io.newOutputFile(location).create()) {
      out.write(new byte[] {1, 2, 3});
    }
    return location;
  }

  private byte[] read(String location) throws IOException {
    try (InputStream in = InputFiles.of(io, location).newStream()) {
      return in.readAllBytes();
    }
  }
}
