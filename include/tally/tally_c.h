/* Tally for C99, and for any language that calls C. Any thread may call these.
 * libtally has every function; libtally-runtime lacks those in the last part.
 */

#ifndef TALLY_TALLY_C_H
#define TALLY_TALLY_C_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-use-using,readability-identifier-naming) */
#ifdef __cplusplus
extern "C" {
#endif

/* After a failure, a function's result pointer is set to null. */
typedef int32_t tally_status;
enum { TALLY_OK = 0, TALLY_ERROR = 1 };

/* The cause of this thread's last failure. It lasts until the next. */
const char *tally_error_message(void);

/* A bool takes one byte. */
typedef int32_t tally_dtype;
enum {
  TALLY_ANY_DTYPE = 0, /* Only for tally_kernel_from_file. */
  TALLY_BOOL = 1,
  TALLY_I8 = 2,
  TALLY_U8 = 3,
  TALLY_I16 = 4,
  TALLY_U16 = 5,
  TALLY_I32 = 6,
  TALLY_U32 = 7,
  TALLY_I64 = 8,
  TALLY_U64 = 9,
  TALLY_F16 = 10,
  TALLY_BF16 = 11,
  TALLY_F32 = 12,
  TALLY_F64 = 13,
  TALLY_F8E4M3FN = 14,
  TALLY_F8E5M2 = 15
};

typedef struct tally_array {
  void *data;
  tally_dtype dtype;
  size_t rank; /* 0 for one element. */
  const uint64_t *shape;
  const int64_t *strides; /* In bytes. Null for dense, in row-major order. */
} tally_array;

enum {
  /* An argument's default value, or a result that is in place. */
  TALLY_OMITTED = 0,
  /* `array`, in memory that the stream's device can reach. */
  TALLY_ARRAY = 1,
  /* A scalar of `array.dtype` at `array.data`, in the host's memory. An
   * argument is read at once. For a result, the launch waits and stores it. */
  TALLY_VALUE = 2,
  /* The arrays in `members`. */
  TALLY_LIST = 3
};

typedef struct tally_operand {
  int32_t kind;
  tally_array array;
  const tally_array *members;
  size_t member_count;
} tally_operand;

enum {
  TALLY_WHOLE = 0,    /* All elements are one row. */
  TALLY_AXES = 1,     /* A row runs over `axes`. */
  TALLY_SEGMENTS = 2, /* Row i is from `offsets[i]` up to `offsets[i + 1]`. */
  TALLY_EACH = 3      /* Each member of the lists is a row. */
};

/* Operands are in the order of the signature. Those at the end may be left out.
 * Nothing that this points to is kept, but for the arrays' data. */
typedef struct tally_call {
  const tally_operand *arguments;
  size_t argument_count;
  const tally_operand *results;
  size_t result_count;
  int32_t rows;
  const int64_t *axes;
  size_t axis_count;
  tally_array offsets;
} tally_call;

typedef struct tally_file tally_file;
typedef struct tally_kernel tally_kernel;
typedef struct tally_stream tally_stream;

/* A file from `tally compile --emit executable`, or a copy of its bytes. */
tally_status tally_file_read(const char *path, tally_file **file);
tally_status tally_file_from_bytes(const void *bytes, size_t size,
                                   tally_file **file);
void tally_file_free(tally_file *file);

/* The kernel with this name, whose first tensor argument has this type. Pass
 * null or TALLY_ANY_DTYPE if only one kernel then matches. It may outlive the
 * file. */
tally_status tally_kernel_from_file(const tally_file *file, const char *name,
                                    tally_dtype dtype, tally_kernel **kernel);
void tally_kernel_free(tally_kernel *kernel);

/* The caller's CUstream or cudaStream_t; null is the current GPU's default
 * stream. There is nothing to free. */
tally_status tally_cuda_stream(void *handle, tally_stream **stream);

/* Checks the call and queues it. */
tally_status tally_launch(const tally_kernel *kernel, tally_stream *stream,
                          const tally_call *call);
/* Compiles, loads and allocates all that the call needs, and queues nothing. */
tally_status tally_preload(const tally_kernel *kernel, tally_stream *stream,
                           const tally_call *call);
/* Waits for all earlier work. */
tally_status tally_synchronize(tally_stream *stream);

/* Only in libtally. */

/* MLIR text. `name` picks a kernel if it holds several, and may be null. */
tally_status tally_kernel_from_source(const char *text, const char *name,
                                      tally_kernel **kernel);
tally_status tally_kernel_from_library(const char *name, tally_dtype dtype,
                                       tally_kernel **kernel);
/* The CPU, with all its cores. There is nothing to free. */
tally_status tally_cpu_stream(tally_stream **stream);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using,readability-identifier-naming) */

#endif /* TALLY_TALLY_C_H */
