/* Libraries are not counted, so a call to a common function is charged a typical count.
 *
 * The counts are callgrind's, for glibc 2.36 and gcc 12's runtimes on a processor with AVX2. Each is the mean of 1,000 or
 * more calls, with numbers between 0 and 4, strings of 16 characters and blocks of 64 bytes. */
#include "counter.h"

#include <string.h>

static const Cost COSTS[] = {
    /* libm */
    {"acos", 64, FIXED}, {"acosf", 51, FIXED}, {"asin", 58, FIXED}, {"asinf", 40, FIXED}, {"asinh", 91, FIXED},
    {"asinhf", 86, FIXED}, {"atan", 66, FIXED}, {"atan2", 144, FIXED}, {"atan2f", 128, FIXED}, {"atanf", 58, FIXED},
    {"atanh", 98, FIXED}, {"atanhf", 102, FIXED}, {"cbrt", 132, FIXED}, {"cbrtf", 122, FIXED}, {"cos", 86, FIXED},
    {"cosf", 31, FIXED}, {"cosh", 66, FIXED}, {"coshf", 60, FIXED}, {"erf", 141, FIXED}, {"erfc", 142, FIXED},
    {"erfcf", 122, FIXED}, {"erff", 120, FIXED}, {"exp", 51, FIXED}, {"exp10", 123, FIXED}, {"exp10f", 33, FIXED},
    {"exp2", 41, FIXED}, {"exp2f", 27, FIXED}, {"expf", 29, FIXED}, {"expm1", 77, FIXED}, {"expm1f", 81, FIXED},
    {"fmod", 63, FIXED}, {"fmodf", 60, FIXED}, {"frexp", 23, FIXED}, {"hypot", 53, FIXED}, {"hypotf", 23, FIXED},
    {"j0", 260, FIXED}, {"j1", 260, FIXED}, {"ldexp", 48, FIXED}, {"lgamma", 122, FIXED}, {"lgammaf", 109, FIXED},
    {"log", 51, FIXED}, {"log10", 88, FIXED}, {"log10f", 72, FIXED}, {"log1p", 71, FIXED}, {"log1pf", 75, FIXED},
    {"log2", 53, FIXED}, {"log2f", 33, FIXED}, {"logf", 34, FIXED}, {"lround", 25, FIXED}, {"lroundf", 25, FIXED},
    {"modf", 21, FIXED}, {"pow", 125, FIXED}, {"powf", 64, FIXED}, {"remainder", 100, FIXED}, {"remainderf", 91, FIXED},
    {"round", 20, FIXED}, {"roundf", 20, FIXED}, {"sin", 83, FIXED}, {"sincos", 128, FIXED}, {"sincosf", 45, FIXED},
    {"sinf", 32, FIXED}, {"sinh", 123, FIXED}, {"sinhf", 125, FIXED}, {"tan", 91, FIXED}, {"tanf", 93, FIXED},
    {"tanh", 113, FIXED}, {"tanhf", 114, FIXED}, {"tgamma", 318, FIXED}, {"tgammaf", 350, FIXED}, {"fmax", 5, FIXED},
    {"fmaxf", 5, FIXED}, {"fmin", 5, FIXED}, {"fminf", 5, FIXED}, {"cabs", 54, FIXED}, {"cabsf", 27, FIXED},
    {"carg", 149, FIXED}, {"ccos", 373, FIXED}, {"cexp", 226, FIXED}, {"cexpf", 139, FIXED}, {"clog", 355, FIXED},
    {"cpow", 614, FIXED}, {"csin", 372, FIXED}, {"csqrt", 127, FIXED},
    /* The compiler's arithmetic */
    {"__divdc3", 44, FIXED}, {"__muldc3", 22, FIXED}, {"__powidf2", 24, FIXED}, {"__umodti3", 29, FIXED},
    /* Random numbers */
    {"drand48", 63, FIXED}, {"erand48", 62, FIXED}, {"lrand48", 54, FIXED}, {"rand", 52, FIXED}, {"rand_r", 18, FIXED},
    {"random", 48, FIXED}, {"_gfortran_random_r4", 63, FIXED}, {"_gfortran_random_r8", 72, FIXED},
    /* The heap, with C++'s new and delete */
    {"aligned_alloc", 689, FIXED}, {"calloc", 233, FIXED}, {"free", 109, FIXED}, {"malloc", 175, FIXED},
    {"posix_memalign", 552, FIXED}, {"realloc", 438, FIXED}, {"_Znwm", 274, FIXED}, {"_Znam", 274, FIXED},
    {"_ZdlPv", 113, FIXED}, {"_ZdlPvm", 113, FIXED}, {"_ZdaPv", 113, FIXED}, {"_ZdaPvm", 113, FIXED},
    /* C++'s containers */
    {"_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base", 15, FIXED},
    {"_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base", 15, FIXED},
    {"_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base", 19, FIXED},
    {"_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base", 19, FIXED},
    {"_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_", 49, FIXED},
    {"_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_", 64, FIXED},
    {"_ZSt11_Hash_bytesPKvmm", 47, FIXED},
    /* Strings */
    {"atoi", 203, FIXED}, {"memchr", 18, FIXED}, {"memcmp", 21, FIXED}, {"bcmp", 21, FIXED}, {"strchr", 20, FIXED},
    {"strcmp", 20, FIXED}, {"strcpy", 23, FIXED}, {"strlen", 13, FIXED}, {"strncmp", 24, FIXED}, {"strncpy", 48, FIXED},
    {"strtod", 876, FIXED}, {"strtol", 203, FIXED}, {"snprintf", 2675, FIXED}, {"sprintf", 2675, FIXED},
    {"__snprintf_chk", 2675, FIXED}, {"__sprintf_chk", 2675, FIXED}, {"sscanf", 2319, FIXED},
    {"__isoc99_sscanf", 2319, FIXED}, {"__isoc23_sscanf", 2319, FIXED},
    /* Copies and fills, whose size is the third argument */
    {"memcpy", 10, BY_BYTES}, {"memmove", 10, BY_BYTES}, {"mempcpy", 10, BY_BYTES}, {"memset", 10, BY_BYTES},
    {"__memcpy_chk", 10, BY_BYTES}, {"__memmove_chk", 10, BY_BYTES}, {"__mempcpy_chk", 10, BY_BYTES},
    {"__memset_chk", 10, BY_BYTES},
    /* The comparisons are the program's own code. */
    {"qsort", 0, BY_SORTING}, {"qsort_r", 0, BY_SORTING},
};

const Cost *cost_of(Word function) {
  /* A vector form, such as _ZGVbN2v_sin, takes about as many instructions as the function that ends its name. */
  const char *scalar = begins(function.start, "_ZGV") ? memchr(function.start + 1, '_', function.length - 1) : NULL;
  if (scalar) function = word_at(scalar + 1);
  for (size_t i = 0; i < sizeof COSTS / sizeof *COSTS; i++)
    if (is_word(function, COSTS[i].name)) return &COSTS[i];
  return NULL;
}
