package io.calve.it.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.format.FileCheck;
import io.calve.format.FileCheck.Verdict;
import io.calve.format.FileInspector;
import io.calve.format.Problem;
import io.calve.format.rewrite.FileRewriter;
import io.calve.format.rewrite.FileRewriter.RewriteResult;
import io.calve.format.schema.FileSchema;
import io.calve.it.support.MeteredFileSystem;
import io.calve.it.support.ParquetFile;
import io.calve.it.support.SharedSpark;
import io.calve.work.Jobs;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Random;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileInspectorTest {
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.optional(1, "id", Types.LongType.get()));
  private static final FileCheck CHECK =
      FileCheck.against(
          TableMetadata.newTableMetadata(SCHEMA, PartitionSpec.unpartitioned(), "-", Map.of()));

  private final FileIO io =
      new HadoopFileIO(SharedSpark.plain().sparkContext().hadoopConfiguration());
  private final FileInspector inspector = new FileInspector(io);

  @TempDir private Path dir;

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc"})
  void largeFileTakesOneRequest(String format) {
    Path file =
        OtherFiles.spark(dir.resolve("f." + format), "SELECT xxhash64(id) id FROM range(50000)");
    String location = MeteredFileSystem.location(file);
    long length = file.toFile().length();
    var requests =
        MeteredFileSystem.record(
            () ->
                assertThat(CHECK.check(inspector.inspect(location, length), Map.of()))
                    .isInstanceOf(Verdict.InPlace.class));
    assertThat(length).isGreaterThan(300_000);
    assertThat(requests).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro"})
  void fileCutAtAnyLengthIsNeverTakenWithFewerRows(String format) throws IOException {
    byte[] whole = Files.readAllBytes(ids(format));
    for (int length = 8; length < whole.length; length++) {
      Verdict verdict = check(Files.write(dir.resolve("cut"), Arrays.copyOf(whole, length)));
      // An Avro header alone is a valid file without rows.
      if (!(format.equals("avro") && verdict instanceof Verdict.Ignored)) {
        assertThat(problem(verdict).kind()).as("%d bytes", length).isEqualTo(Problem.Kind.DAMAGED);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro"})
  void flippedBytesGetAVerdictRatherThanAnException(String format) throws IOException {
    byte[] whole = Files.readAllBytes(ids(format));
    Random random = new Random(1);
    int refused = 0;
    for (int i = 0; i < 1000; i++) {
      byte[] bytes = whole.clone();
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      refused += check(Files.write(dir.resolve("f"), bytes)) instanceof Verdict.Refused ? 1 : 0;
    }
    assertThat(refused).isPositive();
  }

  @Test
  void otherContentIsIgnoredUnlessItIsNamedAsData() throws IOException {
    assertThat(check(Files.writeString(dir.resolve("notes"), "ORCHESTRA rehearsal at 9\n")))
        .isInstanceOf(Verdict.Ignored.class);
    assertThat(
            problem(check(Files.writeString(dir.resolve("f.parquet"), "<html>403</html>"))).kind())
        .isEqualTo(Problem.Kind.DAMAGED);
  }

  @Test
  void storageFailureIsThrownAsItIs() {
    assertThatThrownBy(() -> inspector.inspect(dir.resolve("gone").toString(), 100))
        .isInstanceOf(NotFoundException.class);
  }

  @Test
  void footerPastTheLimitIsRefusedUnread() throws IOException {
    Path file = dir.resolve("f");
    try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
      sparse.seek(1L << 30);
      sparse.writeInt(Integer.reverseBytes(1 << 29));
      sparse.writeBytes("PAR1");
    }
    assertThat(problem(check(file)).finding()).contains("limit of 64 MiB");
  }

  @Test
  void parquetSchemaPastTheLimitsIsRefused() {
    Path file = ids("parquet");
    SchemaElement group =
        new SchemaElement("g").setNum_children(1).setRepetition_type(FieldRepetitionType.OPTIONAL);
    ParquetFile.editFooter(file, f -> f.schema.addAll(1, Collections.nCopies(20_000, group)));
    assertThat(problem(check(file)).finding()).contains("limit of 100 levels");
    ParquetFile.editFooter(file, f -> f.schema.addAll(1, Collections.nCopies(200_000, group)));
    assertThat(problem(check(file)).finding()).contains("limit of 50000 fields");
  }

  @Test
  void orcAndAvroSchemasPastTheLimitsAreRefused() {
    String deep = "struct<a:".repeat(150) + "int" + ">".repeat(150);
    assertThat(problem(check(OtherFiles.orc(dir.resolve("o"), deep, 0, batch -> {}))).finding())
        .contains("limit of 100 levels");
    // Each record holds the one before twice, so a short text stands for 2^40 fields.
    String type = "{'type':'record','name':'r0','fields':[{'name':'a','type':'int'}]}";
    for (int i = 1; i < 40; i++) {
      type =
          "{'type':'record','name':'r%d','fields':[{'name':'a','type':%s},{'name':'b','type':'r%d'}]}"
              .formatted(i, type, i - 1);
    }
    Path avro = OtherFiles.avro(dir.resolve("a"), "{'name':'x','type':" + type + "}");
    assertThat(problem(check(avro)).finding()).contains("limit of 50000 fields");
  }

  @Test
  void whatTasksNeedSurvivesBeingSentToThem() {
    Path file = ids("parquet");
    long length = file.toFile().length();
    FileSchema schema = inspector.inspect(file.toString(), length).schema();
    Problem problem =
        problem(check(ParquetFile.of("required int32 x;").column(dir.resolve("x"), 1)));
    var locations = LocationProviders.locationsFor(dir.resolve("table").toString(), Map.of());

    assertThat(sent(schema)).isEqualTo(schema);
    assertThat(sent(problem)).isEqualTo(problem);
    FileRewriter rewriter = new FileRewriter(sent(CHECK), io, locations, "r-");
    assertThat(rewriter.rewrite(new FileInspector(io).inspect(file.toString(), length), Map.of()))
        .isInstanceOfSatisfying(
            RewriteResult.Written.class, w -> assertThat(w.records()).isEqualTo(3));
  }

  private static <T> T sent(T value) {
    return Jobs.unpack(Jobs.pack(value));
  }

  private Path ids(String format) {
    return OtherFiles.spark(dir.resolve("ids." + format), "SELECT id FROM range(3)");
  }

  private Verdict check(Path file) {
    return CHECK.check(inspector.inspect(file.toString(), file.toFile().length()), Map.of());
  }

  private static Problem problem(Verdict verdict) {
    assertThat(verdict).isInstanceOf(Verdict.Refused.class);
    return ((Verdict.Refused) verdict).problems().get(0);
  }
}
