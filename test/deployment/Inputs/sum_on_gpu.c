/* For the failing driver, to which all memory is pinned. */

#include <stdio.h>
#include <tally/tally_c.h>

int main(void) {
  float values[] = {1, 2}, total = 0;
  uint64_t length = 2;
  tally_operand x = {TALLY_ARRAY, {values, TALLY_F32, 1, &length}};
  tally_operand result = {TALLY_VALUE, {&total, TALLY_F32}};
  tally_call call = {&x, 1, &result, 1};
  tally_kernel *sum = NULL;
  tally_stream *stream = NULL;
  int failed = tally_kernel_from_library("sum", TALLY_F32, &sum) != TALLY_OK ||
               tally_cuda_stream(NULL, &stream) != TALLY_OK ||
               tally_launch(sum, stream, &call) != TALLY_OK;
  fputs(tally_error_message(), stderr);

  if (tally_cpu_stream(&stream) != TALLY_OK ||
      tally_launch(sum, stream, &call) != TALLY_OK || total != 3)
    return 2;
  tally_kernel_free(sum);
  return failed;
}
