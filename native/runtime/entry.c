/* How the simulator enters a program. This file is linked first. */
#include <stdlib.h>

int __main_void(void);

void ranksim_main(void) { exit(__main_void()); }

/* MPI_DUP_FN is the pointer 1, and the first function whose address is taken gets that number. */
static void first_function(void) {}
__attribute__((used)) void *ranksim_first_function(void) { return (void *)first_function; }
