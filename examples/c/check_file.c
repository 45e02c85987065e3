/* Checks that an executable file is whole and holds a kernel. It needs only the
 * runtime library, which has no compiler in it. */

#include <tally/tally_c.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: check_file FILE KERNEL\n");
    return EXIT_FAILURE;
  }
  tally_file *file;
  tally_kernel *kernel = NULL;
  tally_status status = tally_file_read(argv[1], &file);
  if (status == TALLY_OK)
    status = tally_kernel_from_file(file, argv[2], TALLY_ANY_DTYPE, &kernel);
  tally_kernel_free(kernel);
  tally_file_free(file);

  if (status != TALLY_OK) {
    fprintf(stderr, "%s\n", tally_error_message());
    return EXIT_FAILURE;
  }
  printf("%s holds %s\n", argv[1], argv[2]);
  return EXIT_SUCCESS;
}
