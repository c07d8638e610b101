package io.calve.work;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import org.apache.commons.io.input.ClassLoaderObjectInputStream;
import org.apache.commons.lang3.SerializationUtils;

/**
 * A value in Java's serialization. Whatever Spark's data serializer carries (RDD elements, results,
 * broadcasts) travels packed, because its Kryo can build neither records nor immutable lists.
 */
public final class Packed {
  private Packed() {}

  /** The value must be {@link Serializable}. */
  public static byte[] pack(Object value) {
    return SerializationUtils.serialize((Serializable) value);
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public static <T> T unpack(byte[] bytes) {
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    ClassLoader loader = context == null ? Packed.class.getClassLoader() : context;
    try (ObjectInputStream in =
        new ClassLoaderObjectInputStream(loader, new ByteArrayInputStream(bytes))) {
      return (T) in.readObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("A class is missing from this JVM", e);
    }
  }
}
