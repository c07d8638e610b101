package io.calve.expire;

/** A file and its {@link Claim}. */
record ClaimedFile(TableFile file, int claim) {
  /** Gives the same whichever of two mentions of one file came first. */
  ClaimedFile merge(ClaimedFile other) {
    TableFile first = file.path().compareTo(other.file.path()) <= 0 ? file : other.file;
    long size = Math.max(file.size(), other.file.size());
    return new ClaimedFile(
        size == first.size() ? first : new TableFile(first.kind(), first.path(), size),
        Claim.merge(claim, other.claim));
  }
}
