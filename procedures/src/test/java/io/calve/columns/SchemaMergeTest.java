package io.calve.columns;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaMergeTest {
  private static final String BASE = "1 a int,2 b string";

  /** A column is its id, its name, its type and perhaps "required". */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1 a int,2 b string,3 x int          | 1 a int,2 b string,3 y int      | 1 a int,2 b string,3 y int,4 x int
          1 a int,2 b string,3 x int          | 1 a int,2 b string,4 X int      | 1 a int,2 b string,4 X int
          3 x int,1 a int,2 b string          | 1 a int,2 b string,3 y int      | 4 x int,1 a int,2 b string,3 y int
          1 a long,2 c string                 | 1 z int,2 b string              | 1 z long,2 c string
          1 a int                             | 1 a long,2 b string             | 1 a long
          1 a int,2 b string                  | 1 a int                         | 1 a int
          1 a int,3 b int                     | 1 a int,2 b string              | 1 a int,3 b int
          1 a int,2 b string,3 x int          | 1 a int,2 b string,3 x long     | column x is int in the copy and long
          1 a int,2 c string                  | 1 a int,2 d string              | the copy renamed column b to c, and the source to d
          1 a int                             | 1 a int,2 d string              | the copy dropped column b
          1 a long,2 b string                 | 2 b string                      | the source dropped column a
          1 a int,2 x string                  | 1 a int,2 b string,3 x int      | two different columns would be called x
          1 a string,2 b string               | 1 a int,2 b string              | column a is string in the copy
          1 a int,2 b string                  | 1 a int required,2 b string     | column a is required in the source only
          1 a int,2 b string,3 x int required | 1 a int,2 b string              | the copy added the required column x
          """)
  void mergesOrNamesTheClash(String copy, String source, String expected) {
    Schema theirs = schema(source);
    SchemaMerge merge =
        new SchemaMerge(
            schema(BASE), schema(copy), theirs, Map.of(), Math.max(2, theirs.highestFieldId()));

    if (Character.isDigit(expected.charAt(0))) {
      assertThat(merge.clashes()).isEmpty();
      assertThat(merge.columns()).isEqualTo(schema(expected).columns());
    } else {
      assertThat(merge.clashes()).singleElement().asString().startsWith(expected);
    }
  }

  @Test
  void filesOfACopyAreUnsafeOnceEitherSideGivesOneOfItsIdsAnotherMeaning() {
    Schema base = schema(BASE);
    Schema grown = schema(BASE + ",3 x int");

    assertThat(new SchemaMerge(base, grown, base, Map.of(), 2).keepsIds(3)).isTrue();
    assertThat(new SchemaMerge(base, base, grown, Map.of(), 3).keepsIds(2)).isTrue();
    // The copy has used and dropped the id 3.
    assertThat(new SchemaMerge(base, base, grown, Map.of(), 3).keepsIds(3)).isFalse();
    assertThat(new SchemaMerge(base, base, base, Map.of(), 2).keepsIds(3)).isFalse();
  }

  private static Schema schema(String columns) {
    return new Schema(
        Stream.of(columns.split(","))
            .map(column -> column.split(" "))
            .map(
                parts ->
                    Types.NestedField.builder()
                        .withId(Integer.parseInt(parts[0]))
                        .withName(parts[1])
                        .ofType(Types.fromPrimitiveString(parts[2]))
                        .isOptional(parts.length < 4)
                        .build())
            .toList());
  }
}
