package io.calve.transfer;

import io.calve.editor.ListedManifest;
import java.io.Serializable;
import java.util.List;

/**
 * The outcome of a transfer, or of its work on one manifest.
 *
 * @param manifests none in a dry run
 */
public record Transferred(List<ListedManifest> manifests, TransferCounts counts)
    implements Serializable {
  static Transferred sum(List<Transferred> parts) {
    return new Transferred(
        parts.stream().flatMap(part -> part.manifests.stream()).toList(),
        parts.stream().map(Transferred::counts).reduce(TransferCounts.NONE, TransferCounts::plus));
  }
}
