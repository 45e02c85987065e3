/* Sums a matrix on the CPU, first by rows and then as a whole. The kernel comes
 * from the library, or from an executable file if one is named. */

#include <tally/tally_c.h>

#include <stdio.h>
#include <stdlib.h>

static void check(tally_status status) {
  if (status != TALLY_OK) {
    fprintf(stderr, "%s\n", tally_error_message());
    exit(EXIT_FAILURE);
  }
}

int main(int argc, char **argv) {
  tally_kernel *sum;
  if (argc > 1) {
    tally_file *file;
    check(tally_file_read(argv[1], &file));
    check(tally_kernel_from_file(file, "sum", TALLY_F32, &sum));
    tally_file_free(file);
  } else {
    check(tally_kernel_from_library("sum", TALLY_F32, &sum));
  }
  tally_stream *stream;
  check(tally_cpu_stream(&stream));

  float matrix[2][3] = {{1, 2, 3}, {4, 5, 6}}, rows[2], total;
  const uint64_t shape[] = {2, 3};
  const int64_t axis = 1;
  tally_operand x = {.kind = TALLY_ARRAY,
                     .array = {matrix, TALLY_F32, 2, shape, NULL}};
  tally_operand result = {.kind = TALLY_ARRAY,
                          .array = {rows, TALLY_F32, 1, shape, NULL}};
  tally_call call = {.arguments = &x,
                     .argument_count = 1,
                     .results = &result,
                     .result_count = 1,
                     .rows = TALLY_AXES,
                     .axes = &axis,
                     .axis_count = 1};
  check(tally_launch(sum, stream, &call));

  /* A result by value makes the launch wait, for the call above too. */
  result = (tally_operand){.kind = TALLY_VALUE,
                           .array = {.data = &total, .dtype = TALLY_F32}};
  call.rows = TALLY_WHOLE;
  check(tally_launch(sum, stream, &call));
  tally_kernel_free(sum);

  printf("%g + %g = %g\n", rows[0], rows[1], total);
  return rows[0] == 6 && rows[1] == 15 && total == 21 ? EXIT_SUCCESS
                                                      : EXIT_FAILURE;
}
