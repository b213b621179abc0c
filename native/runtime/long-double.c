/* The predefined operators on the numbers that JavaScript lacks. */
#include <mpi.h>

typedef struct {
  long double value;
  int index;
} located;

void ranksim_combine(MPI_Op op, MPI_Datatype type, const void *lower, void *higher, int count) {
  for (int i = 0; i < count; i++) {
    if (type == MPI_LONG_DOUBLE_INT) {
      const located *a = (const located *)lower + i;
      located *b = (located *)higher + i;
      int wins = op == MPI_MINLOC ? a->value < b->value : a->value > b->value;
      if (wins || (a->value == b->value && a->index < b->index)) *b = *a;
    } else if (type == MPI_LONG_DOUBLE || type == MPI_REAL16) {
      long double a = ((const long double *)lower)[i], *b = (long double *)higher + i;
      if (op == MPI_SUM) *b += a;
      else if (op == MPI_PROD) *b *= a;
      else if (op == MPI_MIN ? a < *b : a > *b) *b = a;
    } else {
      const long double *a = (const long double *)lower + 2 * i;
      long double *b = (long double *)higher + 2 * i, real = b[0];
      b[0] = op == MPI_SUM ? a[0] + real : a[0] * real - a[1] * b[1];
      b[1] = op == MPI_SUM ? a[1] + b[1] : a[0] * b[1] + a[1] * real;
    }
  }
}
