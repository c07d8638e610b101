package io.calve.format;

/** Ends the work on a file at the first value that the table cannot take. */
final class RefusalException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final Problem problem;

  RefusalException(Problem problem) {
    super(problem.toString(), null, true, false);
    this.problem = problem;
  }

  Problem problem() {
    return problem;
  }
}
