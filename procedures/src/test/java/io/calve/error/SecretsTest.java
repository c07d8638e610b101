package io.calve.error;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "s3a://key:hunter2/x@bucket/t",
        "jdbc:postgresql://db/x?user=a&password=hunter2",
        "{s3.secret-access-key=hunter2, a=b}",
        "https://h/f?sv=1&sig=hunter2"
      })
  void noCredentialReachesAMessageOrAStackTrace(String text) {
    CalveException error =
        Failures.coded("read " + text, new RuntimeException(new IOException(text)));

    assertThat(ExceptionUtils.getStackTrace(error)).contains("***").doesNotContain("hunter2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "abfss://box@account.dfs.core.windows.net/t",
        "hdfs://nn:8020/user/a@b/t",
        "/in/day=1/f"
      })
  void aPlainPathIsLeftAsItIs(String path) {
    assertThat(Secrets.redact(path)).isEqualTo(path);
  }
}
