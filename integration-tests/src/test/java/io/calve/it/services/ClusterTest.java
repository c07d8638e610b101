package io.calve.it.services;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("services")
class ClusterTest {
  @ParameterizedTest
  @ValueSource(strings = {"JavaSerializer", "KryoSerializer"})
  void everyProcedureWorksWithExecutorsInOtherProcesses(String serializer, @TempDir Path folder)
      throws IOException {
    new Submission(folder)
        .master("local-cluster[2,1,1024]")
        .jars(Installed.calve(), Installed.iceberg("1.12.0"))
        .conf("spark.serializer", "org.apache.spark.serializer." + serializer)
        .assertTourPasses();
  }
}
