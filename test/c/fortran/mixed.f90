! It shares handles, an operator and attributes with mixed.c, and names arguments by the standard's keywords.
program mixed
  use mpi_f08
  implicit none
  interface
    subroutine in_c(comm, keyval, request, op, own_keyval) bind(C)
      import
      type(MPI_Comm) :: comm
      integer :: keyval, own_keyval
      type(MPI_Request) :: request
      type(MPI_Op) :: op
    end subroutine
  end interface
  type(MPI_Comm) :: half, copy
  type(MPI_Request) :: request
  type(MPI_Status) :: status
  type(MPI_Op) :: op
  integer :: rank, keyval, theirs, total, bytes
  integer(MPI_ADDRESS_KIND) :: value
  logical :: flag
  call MPI_Init()
  call MPI_Comm_rank(comm=MPI_COMM_WORLD, rank=rank)
  call MPI_Comm_split(MPI_COMM_WORLD, color=mod(rank, 2), key=rank, newcomm=half)
  call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, comm_keyval=keyval, &
                              extra_state=0_MPI_ADDRESS_KIND)
  call MPI_Comm_set_attr(half, keyval, attribute_val=17_MPI_ADDRESS_KIND)
  call in_c(half, keyval, request, op, theirs)
  call MPI_Send(buf=rank, count=1, datatype=MPI_INTEGER, dest=0, tag=4, comm=MPI_COMM_SELF)
  call MPI_Wait(request, status=status)
  call MPI_Allreduce(sendbuf=rank + 1, recvbuf=total, count=1, datatype=MPI_INTEGER, op=op, comm=half)
  call MPI_Comm_dup(half, copy)
  call MPI_Comm_get_attr(copy, theirs, value, flag)
  call MPI_Sizeof([1d0, 2d0], bytes)
  if (rank == 0) print '(*(i0, :, 1x))', status%MPI_TAG, total, value, bytes
  call MPI_Finalize()
end program
