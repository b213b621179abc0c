/* What SimGrid adds to MPI. mpi.h declares the functions, and docs/processes.md says what each macro does here. */
#ifndef RANKSIM_SMPI_H
#define RANKSIM_SMPI_H
#include <mpi.h>

/* Its variadic macros must not fail a build in C89 or C++98 with -pedantic -Werror. */
#pragma GCC system_header

/* One loop, so that break and continue mean what they seem to. */
#define RANKSIM_SAMPLE(is_global, start, goes_on, step, most, error, tag)                                              \
  for (start; goes_on; ranksim_sample_end(__FILE__, __LINE__), step)                                                   \
    if (!ranksim_sample_begin(__FILE__, __LINE__, tag, is_global, most, error))                                        \
      continue;                                                                                                        \
    else

#define SMPI_SAMPLE_LOCAL(start, goes_on, step, most, error) RANKSIM_SAMPLE(0, start, goes_on, step, most, error, 0)
#define SMPI_SAMPLE_GLOBAL(start, goes_on, step, most, error) RANKSIM_SAMPLE(1, start, goes_on, step, most, error, 0)
#define SMPI_SAMPLE_LOCAL_TAG(start, goes_on, step, most, error, tag) RANKSIM_SAMPLE(0, start, goes_on, step, most, error, tag)
#define SMPI_SAMPLE_GLOBAL_TAG(start, goes_on, step, most, error, tag) RANKSIM_SAMPLE(1, start, goes_on, step, most, error, tag)

/* These take the place of the statement that follows. */
#define SMPI_SAMPLE_DELAY(seconds) for (smpi_execute(seconds); 0;)
#define SMPI_SAMPLE_FLOPS(flops) for (smpi_execute_flops(flops); 0;)

/* Ranks share no memory. */
#define SMPI_SHARED_MALLOC(size) __builtin_malloc(size)
#define SMPI_PARTIAL_SHARED_MALLOC(size, offsets, blocks) ((void)(offsets), (void)(blocks), __builtin_malloc(size))
#define SMPI_SHARED_FREE(block) __builtin_free(block)

#define SMPI_SHARED_CALL(function, input, ...)                                                                         \
  (ranksim_call_begin(#function, input) ? ranksim_call_end(#function, input, function(__VA_ARGS__))                    \
                                        : ranksim_call_result(#function, input))

#endif
