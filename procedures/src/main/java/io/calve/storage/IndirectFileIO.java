package io.calve.storage;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.hadoop.HadoopConfigurable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.SerializableSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A FileIO that has others do its work. Whoever lists, deletes in bulk or looks at a FileIO's class
 * first asks for the one behind it. Subclasses are plain classes, which Kryo can serialize.
 */
public abstract class IndirectFileIO implements FileIO, HadoopConfigurable {
  /** The one that reads a path. */
  public static FileIO reading(FileIO io, String path) {
    return io instanceof IndirectFileIO indirect ? reading(indirect.reader(path), path) : io;
  }

  /** The one that writes and deletes, which is always the table's own. */
  public static FileIO writing(FileIO io) {
    return io instanceof IndirectFileIO indirect ? writing(indirect.writer()) : io;
  }

  protected abstract FileIO writer();

  protected FileIO reader(String path) {
    return writer();
  }

  /** Those that are serialized with it. */
  protected abstract List<FileIO> parts();

  @Override
  public InputFile newInputFile(String path) {
    return reader(path).newInputFile(path);
  }

  @Override
  public InputFile newInputFile(String path, long length) {
    return reader(path).newInputFile(path, length);
  }

  @Override
  public OutputFile newOutputFile(String path) {
    return writer().newOutputFile(path);
  }

  @Override
  public void deleteFile(String path) {
    writer().deleteFile(path);
  }

  @Override
  public Map<String, String> properties() {
    return parts().get(0).properties();
  }

  @Override
  public @Nullable Configuration getConf() {
    return parts().get(0) instanceof Configurable hadoop ? hadoop.getConf() : null;
  }

  @Override
  public void setConf(Configuration conf) {
    throw new UnsupportedOperationException("Each of its parts has its own configuration");
  }

  @Override
  public void serializeConfWith(
      Function<Configuration, SerializableSupplier<Configuration>> serializer) {
    for (FileIO part : parts()) {
      if (part instanceof HadoopConfigurable hadoop && hadoop.getConf() != null) {
        hadoop.serializeConfWith(serializer);
      }
    }
  }
}
