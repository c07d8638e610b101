package io.calve.it.safety;

/** What happens to a step. */
enum Fault {
  NONE,
  /** It fails with no effect, except that a file being finished is left half written. */
  BEFORE,
  /** It takes effect and then fails. A file being read breaks off half way. */
  AFTER,
  /** The process dies: neither this step nor any later one happens. */
  DEATH,
  /** A client loses the answer to a commit and sends it again, so it lands and looks lost. */
  REPEAT;

  /** Stands for a credential. Real clients quote their URLs, so every injected failure does. */
  static final String SECRET = "s3cr3t-0f-th3-t3st";

  static String message(Step step) {
    return "Injected failure of %s at https://calve:%s@store.invalid/?X-Amz-Signature=%s"
        .formatted(step.kind(), SECRET, SECRET);
  }
}
