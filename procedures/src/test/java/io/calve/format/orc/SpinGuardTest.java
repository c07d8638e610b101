package io.calve.format.orc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.format.content.BadContentException;
import io.calve.format.orc.OrcRows.SpinGuard;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class SpinGuardTest {
  private static final Duration LIMIT = Duration.ofMillis(50);

  @Test
  void aDecoderThatSpinsIsDamageAndOneThatWaitsIsNot() {
    AtomicBoolean over = new AtomicBoolean();
    try {
      assertThatThrownBy(
              () ->
                  SpinGuard.call(
                      LIMIT,
                      () -> {
                        while (!over.get()) {
                          Thread.onSpinWait();
                        }
                        return 1;
                      }))
          .isInstanceOf(BadContentException.class);
    } finally {
      over.set(true);
    }

    int slow =
        SpinGuard.call(
            LIMIT,
            () -> {
              Thread.sleep(300);
              return 2;
            });
    assertThat(slow).isEqualTo(2);
  }
}
