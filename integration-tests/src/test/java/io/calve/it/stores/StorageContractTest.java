package io.calve.it.stores;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.calve.it.stores.Store.Access;
import io.calve.storage.Absence;
import io.calve.storage.Deleter;
import io.calve.storage.InputFiles;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.OutputFiles;
import io.calve.transfer.ByteCopy;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What Calve needs of a store, as {@code io.calve.storage} must give it over each real FileIO. */
@Tag("clouds")
@ParameterizedClass
@EnumSource(Store.class)
class StorageContractTest {
  private static final Threads THREADS = Threads.DEFAULT.atMost(4);

  @Parameter Store store;
  private FileIO io;
  private String folder;
  private Lister lister;

  @BeforeEach
  void open() {
    // As a Spark task gets it.
    io = Jobs.unpack(Jobs.pack(store.io()));
    folder = store.newFolder();
    lister = Lister.of(io, folder);
  }

  @Test
  void aFileReadsBackWholeAndInRanges() throws IOException {
    String path = write("large", 600_000);
    byte[] bytes = bytes(600_000);

    assertThat(read(path)).isEqualTo(bytes);
    assertThat(Absence.lengthIfPresent(io, path)).contains(600_000L);
    assertThat(InputFiles.readRange(io.newInputFile(path), 0, 10))
        .isEqualTo(Arrays.copyOf(bytes, 10));
    assertThat(InputFiles.readRange(io.newInputFile(path, 600_000), 100_000, 500_000))
        .isEqualTo(Arrays.copyOfRange(bytes, 100_000, 600_000));
    assertThat(read(write("large", 5))).isEqualTo(bytes(5));
    assertThat(Absence.lengthIfPresent(io, write("empty", 0))).contains(0L);
  }

  @Test
  void aCopyThatFailsLeavesWhatAnotherAttemptHasFinished() throws IOException {
    String source = write("source", 600_000);
    String path = folder + "/copy";
    AtomicBoolean overtaken = new AtomicBoolean();
    // The other attempt begins and ends while this one is half way, and this one is then cancelled.
    InputFile cancelled =
        failingHalfWay(
            io.newInputFile(source),
            () -> overtaken.set(ByteCopy.create(io.newInputFile(source), 600_000, io, path)));

    assertThatThrownBy(() -> ByteCopy.create(cancelled, 600_000, io, path)).hasMessage("cancelled");

    // A file system shows the part that is written, and so has kept the other attempt out.
    assertThat(overtaken.get()).isEqualTo(store != Store.HADOOP && store != Store.HDFS);
    assertThat(ByteCopy.create(io.newInputFile(source), 600_000, io, path))
        .isEqualTo(!overtaken.get());
    assertThat(read(path)).isEqualTo(bytes(600_000));
  }

  @Test
  void aRangePastTheEndIsTheEndOfTheFile() {
    String path = write("short", 100);

    assertThatThrownBy(() -> InputFiles.readRange(io.newInputFile(path, 200), 50, 150))
        .isInstanceOf(EOFException.class);
    assertThatThrownBy(() -> InputFiles.readRange(io.newInputFile(path, 200), 150, 50))
        .isInstanceOf(EOFException.class);
  }

  @Test
  void aMissingFileIsToldAsMissing() {
    write("other", 1);
    String path = folder + "/missing";

    assertThat(Absence.lengthIfPresent(io, path)).isEmpty();
    assertThat(lister.stat(path)).isEmpty();
    assertThat(walk(path, any -> true)).isEmpty();
    assertThatThrownBy(() -> read(path)).matches(Absence::caused);
    assertThatThrownBy(() -> InputFiles.readRange(io.newInputFile(path, 9), 1, 8))
        .matches(Absence::caused);
  }

  @Test
  void aDeniedRequestIsNeverToldAsMissing() {
    String path = write("secret", 9);
    Predicate<Throwable> other = failure -> !Absence.caused(failure);

    store.refusing(
        Access.READ,
        "secret",
        () -> {
          assertThatThrownBy(() -> Absence.lengthIfPresent(io, path)).matches(other);
          assertThatThrownBy(() -> read(path)).matches(other);
          assertThatThrownBy(() -> InputFiles.readRange(io.newInputFile(path, 9), 1, 8))
              .matches(other);
        });
    store.refusing(
        Access.LIST, "", () -> assertThatThrownBy(() -> walk(folder, any -> true)).matches(other));
  }

  @Test
  void aListingGivesPathsThatOpenWithTheirLengthsAndTimes() throws IOException {
    long before = System.currentTimeMillis() - 2000;
    List<String> paths = new ArrayList<>();
    for (String name : List.of("a b", "é+&=", "t=10%3A00/x", "deep/er/y")) {
      paths.add(write("t/" + name, 7));
    }
    IntStream.range(0, LoopbackStore.PAGE).forEach(n -> paths.add(write("t/many/" + n, 7)));
    write("t/skipped/z", 7);
    write("t-sibling/z", 7);

    List<Entry> listed = walk(folder + "/t", subfolder -> !subfolder.endsWith("/skipped"));

    assertThat(listed).extracting(Entry::path).containsExactlyInAnyOrderElementsOf(paths);
    assertThat(listed).allMatch(file -> file.length() == 7 && file.modifiedMillis() > before);
    for (String path : paths.subList(0, 4)) {
      assertThat(read(path)).isEqualTo(bytes(7));
    }
  }

  @Test
  void filesAndFoldersAreToldApart() {
    String file = write("t/file", 3);
    write("t/sub/one", 1);
    write("t/sub/two", 1);
    List<Entry> children = new ArrayList<>();

    lister.children(folder + "/t", children::add);

    assertThat(children)
        .extracting(Entry::path, Entry::isFolder)
        .containsExactlyInAnyOrder(tuple(file, false), tuple(folder + "/t/sub", true));
    assertThat(lister.stat(file)).get().matches(entry -> !entry.isFolder() && entry.length() == 3);
    assertThat(lister.stat(folder + "/t/sub/")).get().matches(Entry::isFolder);
  }

  @Test
  void anEmptiedFolderIsNeverTakenForAFile() {
    new Deleter(io, THREADS).delete(List.of(write("t/only", 1)));

    assertThat(lister.stat(folder + "/t").filter(entry -> !entry.isFolder())).isEmpty();
    assertThat(walk(folder, any -> true)).isEmpty();
  }

  @Test
  void aRefusedDeleteIsReportedAndAMissingFileIsNot() {
    String locked = write("locked", 1);
    List<String> paths = List.of(write("a b", 1), locked, write("c", 1), folder + "/missing");
    Deleter deleter = new Deleter(io, THREADS);

    store.refusing(
        Access.DELETE,
        "locked",
        () ->
            assertThat(deleter.delete(paths))
                .extracting(Deleter.Failure::path)
                .containsExactly(locked));

    assertThat(walk(folder, any -> true)).extracting(Entry::path).containsExactly(locked);
    assertThat(deleter.delete(paths)).isEmpty();
    assertThat(walk(folder, any -> true)).isEmpty();
  }

  private List<Entry> walk(String root, Predicate<String> enter) {
    Queue<Entry> found = new ConcurrentLinkedQueue<>();
    lister.walk(root, enter, THREADS, found::add);
    return List.copyOf(found);
  }

  private String write(String name, int length) {
    String path = folder + "/" + name;
    try (OutputStream out = OutputFiles.of(io, path).createOrOverwrite()) {
      out.write(bytes(length));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return path;
  }

  private byte[] read(String path) throws IOException {
    try (InputStream in = io.newInputFile(path).newStream()) {
      return in.readAllBytes();
    }
  }

  private static byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  private static InputFile failingHalfWay(InputFile file, Runnable meanwhile) {
    return new InMemoryInputFile(file.location(), new byte[0]) {
      @Override
      public SeekableInputStream newStream() {
        SeekableInputStream in = file.newStream();
        return new SeekableInputStream() {
          @Override
          public int read() throws IOException {
            if (in.getPos() == 300_000) {
              meanwhile.run();
              throw new IllegalStateException("cancelled");
            }
            return in.read();
          }

          @Override
          public long getPos() throws IOException {
            return in.getPos();
          }

          @Override
          public void seek(long position) throws IOException {
            in.seek(position);
          }

          @Override
          public void close() throws IOException {
            in.close();
          }
        };
      }
    };
  }
}
