#include <mpi.h>

static void add(void *lower, void *higher, int *count, MPI_Datatype *type) {
  if (*count == 1 && *type == MPI_INTEGER) *(int *)higher += *(int *)lower;
}

static int add_one(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *flag) {
  *(char **)copy = (char *)value + 1;
  *flag = comm != MPI_COMM_WORLD;
  return MPI_SUCCESS;
}

void in_c(MPI_Fint *half, int *keyval, MPI_Fint *request, MPI_Fint *op, int *own_keyval) {
  static int received;
  MPI_Comm comm = MPI_Comm_f2c(*half);
  MPI_Request receive;
  MPI_Op sum;
  MPI_Aint *value;
  int flag;
  MPI_Comm_get_attr(comm, *keyval, &value, &flag);
  MPI_Comm_create_keyval(add_one, MPI_COMM_NULL_DELETE_FN, own_keyval, 0);
  MPI_Comm_set_attr(comm, *own_keyval, (void *)(2 * *value));
  MPI_Irecv(&received, 1, MPI_INTEGER, 0, MPI_ANY_TAG, MPI_COMM_SELF, &receive);
  MPI_Op_create(add, 1, &sum);
  *request = MPI_Request_c2f(receive);
  *op = MPI_Op_c2f(sum);
}
