package io.calve.it.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * A column of a random type, with a few random values as SQL literals.
 *
 * @param tableType the same type, or a wider one
 * @param transforms partition transforms that suit it, with {@code %s} for its name
 */
record RandomColumn(
    String name, String fileType, String tableType, List<String> values, List<String> transforms) {

  private static final List<String> HASHED = List.of("%s", "bucket(3, %s)", "truncate(2, %s)");
  private static final List<String> DATED = List.of("years(%s)", "months(%s)", "days(%s)");

  static RandomColumn of(String name, Random random) {
    RandomColumn kind = random.nextInt(4) == 0 ? nested(random, 2) : primitive(random);
    List<String> values = new ArrayList<>(kind.values);
    values.add("NULL");
    Collections.shuffle(values, random);
    return new RandomColumn(
        name,
        kind.fileType,
        kind.tableType,
        values.subList(0, 1 + random.nextInt(values.size())),
        kind.transforms);
  }

  static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  boolean isPrimitive() {
    return !fileType.contains("<");
  }

  String literal(Random random) {
    return "CAST(" + pick(random, values) + " AS " + fileType + ")";
  }

  private static RandomColumn primitive(Random random) {
    boolean first = random.nextBoolean();
    return switch (random.nextInt(12)) {
      case 0 -> kind("boolean", "boolean", List.of("%s"), "true", "false");
      case 1 -> kind("smallint", first ? "int" : "bigint", HASHED, "-32768", "0", "7");
      case 2 ->
          kind("int", first ? "int" : "bigint", HASHED, "-1", "2147483647", "" + random.nextInt());
      case 3 ->
          kind("bigint", "bigint", HASHED, "9223372036854775807", "-1", "" + random.nextLong());
      case 4 -> kind("float", first ? "float" : "double", List.of(), "0.1", "'NaN'", "0", "-3");
      case 5 ->
          kind(
              "double",
              "double",
              List.of(),
              "'NaN'",
              "'-Infinity'",
              "0",
              "" + random.nextGaussian());
      case 6 ->
          kind(
              "decimal(7,2)",
              first ? "decimal(20,2)" : "decimal(12,4)",
              HASHED,
              "-99999.99",
              "0",
              "1.5");
      case 7 -> kind("decimal(30,5)", "decimal(30,5)", HASHED, "-1.00001", "1e24", "128");
      case 8 ->
          kind("string", "string", HASHED, "'a b'", "'é😀'", "'\uFFFD'", "repeat('z', 40)", "'ab'");
      case 9 ->
          kind(
              "binary",
              "binary",
              List.of("bucket(3, %s)"),
              "X''",
              "X'FF00'",
              "X'7F'",
              "repeat('z', 40)");
      case 10 ->
          kind(
              "date",
              "date",
              DATED,
              "'1969-12-31'",
              "'1970-01-01'",
              "'2024-02-29'",
              "'9999-12-31'");
      default -> {
        String type = first ? "timestamp" : "timestamp_ntz";
        yield kind(
            type,
            type,
            DATED,
            "'1969-12-31 23:59:58'",
            "'2024-02-29 23:59:59.999'",
            "'2024-03-01 00:00:00.001'");
      }
    };
  }

  private static RandomColumn nested(Random random, int depth) {
    RandomColumn inner =
        depth > 1 && random.nextInt(3) == 0 ? nested(random, depth - 1) : primitive(random);
    String one = inner.literal(random);
    String none = "CAST(NULL AS " + inner.fileType + ")";
    return switch (random.nextInt(3)) {
      case 0 -> inner.inside("array<%s>", "array()", "array(" + one + ", " + none + ")");
      case 1 -> inner.inside("map<string,%s>", "map()", "map('a', " + one + ", 'b', " + none + ")");
      default ->
          inner.inside("struct<a:%s,b:int>", "struct(" + one + ", 1)", "struct(" + none + ", 2)");
    };
  }

  private RandomColumn inside(String shape, String... literals) {
    return kind(shape.formatted(fileType), shape.formatted(tableType), List.of(), literals);
  }

  private static RandomColumn kind(
      String fileType, String tableType, List<String> transforms, String... values) {
    return new RandomColumn("", fileType, tableType, List.of(values), transforms);
  }
}
