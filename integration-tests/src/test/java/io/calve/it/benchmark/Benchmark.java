package io.calve.it.benchmark;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The main class of scripts/benchmark. Its arguments name the parts to run. */
public final class Benchmark {
  private interface Part {
    void run() throws IOException;
  }

  private Benchmark() {}

  public static void main(String[] args) throws IOException {
    System.getProperties().putIfAbsent("calve.master", "local[*]");
    System.setProperty("calve.hadoopLocalDisk", "true");
    Map<String, Part> parts = parts();
    for (String wanted : args) {
      List<String> names = parts.keySet().stream().filter(name -> name.startsWith(wanted)).toList();
      if (names.isEmpty()) {
        System.err.println(
            "No part " + wanted + ". There are: " + String.join(" ", parts.keySet()));
        System.exit(2);
      }
      for (String name : names) {
        parts.get(name).run();
      }
    }
    System.exit(0);
  }

  private static Map<String, Part> parts() {
    Map<String, Part> parts = new LinkedHashMap<>();
    for (Storage storage : List.of(Storage.LOCAL, Storage.SLOW)) {
      parts.put("register-" + storage, () -> new RegisterRaces(storage).parquet());
      parts.put("load-" + storage, () -> new LoadRaces(storage).copyIn());
      parts.put("expire-" + storage, () -> new ExpireRaces(storage).history());
      parts.put("storage-" + storage, () -> RetentionRaces.storage(storage));
      parts.put("rows-" + storage, () -> RetentionRaces.oldRows(storage));
      parts.put("orphans-" + storage, () -> new ExpireRaces(storage).orphans());
      parts.put("backup-" + storage, () -> new BackupRaces(storage).run());
      parts.put("copy-" + storage, () -> new CopyRace(storage).run());
      parts.put("erase-" + storage, () -> new EraseRace(storage).run());
    }
    parts.put("expire-merged", () -> new ExpireRaces(Storage.LOCAL).mergedHistory());
    parts.put("erase-history", () -> new EraseRace(Storage.LOCAL).history());
    parts.put("deep", () -> new BackupRaces(Storage.LOCAL).deepCopy());
    parts.put("verify", () -> new VerifyRaces(Storage.SLOW).run());
    parts.put("throttled", () -> new VerifyRaces(Storage.SLOW).throttled());
    parts.put("heap-text", () -> new TextRaces().run());
    parts.put("heap-verify", VerifyRaces::inSmallHeap);
    parts.put("publish", () -> new PublishRace().run());
    parts.put("formats", () -> new RegisterRaces(Storage.LOCAL).otherFormats());
    parts.put("cold-register", () -> new ColdRaces(Storage.LOCAL).register());
    parts.put("cold-expire", () -> new ColdRaces(Storage.LOCAL).expire());
    parts.put("cold-slow-expire", () -> new ColdRaces(Storage.SLOW).expire());
    parts.put("cold-copy", () -> new ColdRaces(Storage.LOCAL).copy());
    parts.put("s3-warm-register", () -> new RegisterRaces(Storage.S3).flat());
    parts.put("s3-warm-expire", () -> new ExpireRaces(Storage.S3).half());
    parts.put("s3-warm-copy", () -> new CopyRace(Storage.S3).run());
    parts.put("s3-cold-register", () -> new ColdRaces(Storage.S3).register());
    parts.put("s3-cold-expire", () -> new ColdRaces(Storage.S3).expire());
    parts.put("s3-cold-copy", () -> new ColdRaces(Storage.S3).copy());
    parts.put("growth", Scale::growth);
    parts.put("batches", Scale::batches);
    parts.put("threshold", Scale::threshold);
    parts.put("delta", () -> new DeltaCloneRace().run());
    parts.put("cluster", TableLife::once);
    parts.put("heap-tenfold", TableLife::tenfold);
    for (ShapedLife.Shape shape : ShapedLife.SHAPES) {
      parts.put("heap-grown-" + shape.name(), () -> ShapedLife.tenfold(shape));
    }
    parts.put("heap-busy", TableLife::busy);
    parts.put("heap-shapes-file", Shapes::largeFile);
    parts.put("heap-shapes-wide", Shapes::wideDiff);
    parts.put("heap-shapes-erasure", Shapes::largeErasure);
    parts.put("heap-shapes-condition", Shapes::longCondition);
    parts.put("catalog", RetentionRaces::wholeCatalog);
    parts.put("heap-tables", RetentionRaces::manyTables);
    parts.put("heap-retention", RetentionRaces::millionFilesInSmallHeap);
    parts.put("heap-history", Scale::historyInSmallHeap);

    return parts;
  }
}
