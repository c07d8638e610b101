package io.calve.storage;

import io.calve.error.Failures;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** A FileIO of one file in memory. What then fails to read it is the content, and never storage. */
record FetchedFile(InputFile file) implements FileIO {
  static FetchedFile of(FileIO io, String path) {
    try (InputStream in = InputFiles.of(io, path).newStream()) {
      return new FetchedFile(new InMemoryInputFile(path, in.readAllBytes()));
    } catch (ChecksumException e) {
      throw damaged(path, e);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + path, e);
    }
  }

  /**
   * Runs one of Iceberg's readers, and calls its failure {@link ManifestIndex#isDamaged damage}.
   */
  <T> T decode(Supplier<T> reader) {
    try {
      return reader.get();
    } catch (RuntimeException e) {
      throw damaged(file.location(), e);
    }
  }

  @Override
  public InputFile newInputFile(String path) {
    return file;
  }

  @Override
  public OutputFile newOutputFile(String path) {
    throw new UnsupportedOperationException("It only reads");
  }

  @Override
  public void deleteFile(String path) {
    throw new UnsupportedOperationException("It only reads");
  }

  private static UncheckedIOException damaged(String path, Exception cause) {
    return new UncheckedIOException(
        "Cannot read " + path, new AvroBlocks.Damaged(Failures.describe(cause)));
  }
}
