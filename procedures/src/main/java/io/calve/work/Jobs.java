package io.calve.work;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.apache.commons.io.input.ClassLoaderObjectInputStream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.iceberg.util.SerializableFunction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/**
 * Runs work as Spark jobs, which the UI shows by description and the caller's job group cancels.
 */
public record Jobs(SparkSession spark) {
  /** The setting for the amount of work, in files, above which it leaves the driver. */
  public static final String THRESHOLD_SETTING = "spark.calve.job-threshold";

  private static final String DESCRIPTION = "spark.job.description";

  public static Jobs of(SparkSession spark) {
    return new Jobs(spark);
  }

  public JavaSparkContext context() {
    return JavaSparkContext.fromSparkContext(spark.sparkContext());
  }

  /** The threshold that the user set, or else the one that suits this kind of work. */
  public long threshold(long otherwise) {
    return Settings.number(spark, THRESHOLD_SETTING, 0, otherwise);
  }

  /** Another whole-number setting of the session. */
  public long setting(String key, long otherwise) {
    return Settings.number(spark, key, 0, otherwise);
  }

  /** The number of tasks that can run at once. */
  public int parallelism() {
    return Math.max(1, spark.sparkContext().defaultParallelism());
  }

  /**
   * Runs one task for each slice, and gives the results in order. Slices and results must be
   * serializable. A task may run more than once.
   */
  public <T, R> List<R> map(String description, List<T> slices, SerializableFunction<T, R> task) {
    if (slices.isEmpty()) {
      return List.of();
    }
    List<byte[]> results =
        described(
            description,
            () ->
                distribute(slices).map(slice -> pack(task.apply(Jobs.<T>unpack(slice)))).collect());
    return results.stream().map(Jobs::<R>unpack).toList();
  }

  /** A partition for each slice, which it holds {@link #pack packed}. */
  public JavaRDD<byte[]> distribute(List<?> slices) {
    List<byte[]> packed = new ArrayList<>(slices.size());
    slices.forEach(slice -> packed.add(pack(slice)));
    return context().parallelize(packed, Math.max(1, packed.size()));
  }

  /** Gives a description to the jobs that {@code body} starts. */
  public <R> R described(String description, Supplier<R> body) {
    JavaSparkContext context = context();
    String before = context.getLocalProperty(DESCRIPTION);
    context.setJobDescription("Calve: " + description);
    Progress.phase(description);
    String tag = "calve-" + UUID.randomUUID();
    spark.sparkContext().addJobTag(tag);
    try {
      return body.get();
    } catch (Exception e) { // Scala throws InterruptedException without declaring it.
      // Spark lets a job run on when the thread that waits for it is interrupted.
      if (e instanceof InterruptedException) {
        spark.sparkContext().cancelJobsWithTag(tag);
        Thread.currentThread().interrupt();
      }
      throw e;
    } finally {
      spark.sparkContext().removeJobTag(tag);
      context.setLocalProperty(DESCRIPTION, before);
    }
  }

  /** Cuts items into consecutive serializable slices of at most {@code size}. */
  public static <T> List<List<T>> slices(List<T> items, int size) {
    return slices(items, item -> 1, size);
  }

  /** The same by weight. An item that is too heavy gets a slice of its own. */
  public static <T> List<List<T>> slices(List<T> items, ToLongFunction<T> weight, long most) {
    List<List<T>> slices = new ArrayList<>();
    long total = 0;
    for (T item : items) {
      long more = weight.applyAsLong(item);
      if (slices.isEmpty() || total + more > most) {
        slices.add(new ArrayList<>());
        total = 0;
      }
      slices.get(slices.size() - 1).add(item);
      total += more;
    }
    return slices;
  }

  /**
   * A value in Java's serialization, as RDD elements, results and broadcasts must travel: Spark's
   * Kryo can build neither records nor immutable lists.
   */
  public static byte[] pack(Object value) {
    return SerializationUtils.serialize((Serializable) value);
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public static <T> T unpack(byte[] bytes) {
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    ClassLoader loader = context == null ? Jobs.class.getClassLoader() : context;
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
