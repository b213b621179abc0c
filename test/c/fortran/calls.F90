! One program for the three bindings, chosen by -DHEADER, -DMODULE or -DF08. Rank 0 prints what all ranks have found.
#ifdef F08
#define HANDLE(kind) type(kind)
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name, count) type(MPI_Status) :: name(count)
#define FIELD(status, field) status%field
#define FIELD_AT(statuses, i, field) statuses(i)%field
#else
#define HANDLE(kind) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name, count) integer :: name(MPI_STATUS_SIZE, count)
#define FIELD(status, field) status(field)
#define FIELD_AT(statuses, i, field) statuses(field, i)
#endif

module checks
  use, intrinsic :: iso_c_binding
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#ifdef HEADER
  include 'mpif.h'
#endif
  integer, parameter :: AINT = MPI_ADDRESS_KIND
  integer :: rank, ranks, left, right, e
  integer :: deleted = 0, handled = 0
contains
  subroutine show(what, values)
    character(*) :: what
    integer :: values(:), all(size(values), ranks)
    call MPI_Gather(values, size(values), MPI_INTEGER, all, size(values), MPI_INTEGER, 0, MPI_COMM_WORLD, e)
    if (rank == 0) print '(a, ":", *(1x, i0))', what, all
  end subroutine

  elemental integer function bit(flag)
    logical, intent(in) :: flag
    bit = merge(1, 0, flag)
  end function

  subroutine point_to_point()
    STATUS(status)
    STATUSES(statuses, 2)
    HANDLE(MPI_Request) :: requests(3)
    integer, volatile :: got(4)
    integer :: sent(3), count, index, indices(3), turn
    character(8) :: word
    logical :: flag
    sent = [1, 2, 3] + 10 * rank
    got = 0
    call MPI_Sendrecv(sent, 3, MPI_INTEGER, right, 7, got, 4, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, &
                      MPI_COMM_WORLD, status, e)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    call show('sendrecv', [got, count, FIELD(status, MPI_SOURCE), FIELD(status, MPI_TAG), e])
    call MPI_Recv(got, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, status, e)
    call show('nobody', [bit(FIELD(status, MPI_SOURCE) == MPI_PROC_NULL)])

    ! The compiler's copy of the section is gone before the wait. Real libraries have sent a short message by then.
    call MPI_Isend(sent(1:ranks:2), 2, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(1), e)
    call MPI_Recv(got, 2, MPI_INTEGER, left, 0, MPI_COMM_WORLD, status, e)
    call MPI_Wait(requests(1), status, e)
    call show('section', got(1:2))

    ! From the second turn on, the relay knows the datatype and sends the data with the call.
    do turn = 1, 3
      call MPI_Irecv(got, 3, MPI_INTEGER, left, turn, MPI_COMM_WORLD, requests(1), e)
      call MPI_Isend(sent(turn), 1, MPI_INTEGER, right, turn, MPI_COMM_WORLD, requests(2), e)
      if (turn == 2) then
        call MPI_Waitall(2, requests, statuses, e)
      else
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
      end if
    end do
    call show('waitall', [got(1), FIELD_AT(statuses, 1, MPI_TAG), bit(requests(2) == MPI_REQUEST_NULL)])

    requests = MPI_REQUEST_NULL
    call MPI_Irecv(got, 3, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(3), e)
    call MPI_Send(sent, 3, MPI_INTEGER, right, 0, MPI_COMM_WORLD, e)
    call MPI_Waitany(3, requests, index, MPI_STATUS_IGNORE, e)
    call MPI_Irecv(got, 3, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(2), e)
    call MPI_Send(sent, 3, MPI_INTEGER, right, 0, MPI_COMM_WORLD, e)
    call MPI_Waitsome(3, requests, count, indices, MPI_STATUSES_IGNORE, e)
    call show('indices', [index, count, indices(1)])
    call MPI_Testany(3, requests, index, flag, status, e)
    call show('none active', bit([index == MPI_UNDEFINED, flag, requests(1) /= MPI_REQUEST_NULL]))

    word = 'rank ' // achar(48 + rank)
    call MPI_Sendrecv_replace(word, 8, MPI_CHARACTER, right, 0, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
    if (rank == 0) print '(3a)', '[', word, ']'
  end subroutine

#ifdef F08
  subroutine append(lower_address, higher_address, count, datatype)
    type(c_ptr), value :: lower_address, higher_address
    integer :: count
    type(MPI_Datatype) :: datatype
    integer, pointer :: lower(:), higher(:)
    call c_f_pointer(lower_address, lower, [count])
    call c_f_pointer(higher_address, higher, [count])
#else
  subroutine append(lower, higher, count, datatype)
    integer :: count, datatype, lower(count), higher(count)
#endif
    if (datatype == MPI_INTEGER) higher = lower * 10**int(log10(higher + 0.5) + 1) + higher
  end subroutine

  subroutine collectives()
    HANDLE(MPI_Op) :: op
    integer :: values(2), all(ranks), pair(2)
    double precision :: matrix(2, 2)
    complex :: z
    logical :: flag
    matrix = rank
    call MPI_Allreduce(MPI_IN_PLACE, matrix, 4, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, e)
    z = cmplx(rank, 1)
    call MPI_Allreduce(MPI_IN_PLACE, z, 1, MPI_COMPLEX, MPI_PROD, MPI_COMM_WORLD, e)
    call MPI_Allreduce(rank == 1, flag, 1, MPI_LOGICAL, MPI_LOR, MPI_COMM_WORLD, e)
    call MPI_Allreduce([mod(rank, 2), rank], pair, 1, MPI_2INTEGER, MPI_MAXLOC, MPI_COMM_WORLD, e)
    call show('reductions', [int(sum(matrix)), int(real(z)), int(aimag(z)), bit(flag), pair])
    all(rank + 1) = rank**2
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INTEGER, MPI_COMM_WORLD, e)
    call show('allgather', all)
    call MPI_Op_create(append, .false., op, e)
    call MPI_Scan([rank + 1, 9 - rank], values, 2, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    call MPI_Op_free(op, e)
    call show('operator', [values, bit(op == MPI_OP_NULL)])
  end subroutine

  subroutine add_state(comm, keyval, state, value, copy, flag, error)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, error
    integer(AINT) :: state, value, copy
    logical :: flag
    copy = value + state
    flag = comm == MPI_COMM_WORLD
    error = MPI_SUCCESS
  end subroutine

  subroutine note_deletion(comm, keyval, value, state, error)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, error
    integer(AINT) :: value, state
    deleted = int(value - 2_AINT**40)
    error = MPI_SUCCESS
  end subroutine

  subroutine note_error(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code, error
    call MPI_Error_class(code, handled, error)
  end subroutine

  subroutine communicators()
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Errhandler) :: handler
    integer :: added, kept, code, dims(2), coords(2), degrees(2)
    integer(AINT) :: values(3)
    logical :: flags(3), periods(2)
    call MPI_Comm_create_keyval(add_state, note_deletion, added, 5_AINT, e)
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, kept, 0_AINT, e)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, added, 2_AINT**40 + rank, e)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, kept, -3_AINT, e)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
    call MPI_Comm_get_attr(comm, added, values(1), flags(1), e)
    call MPI_Comm_get_attr(comm, kept, values(2), flags(2), e)
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, values(3), flags(3), e)
    call MPI_Comm_create_errhandler(note_error, handler, e)
    call MPI_Comm_set_errhandler(comm, handler, e)
    call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, comm, code)
    call MPI_Comm_free(comm, e)
    call show('attributes', [int(values(1) - 2_AINT**40), int(values(2)), deleted, bit(flags)])
    call show('largest tag', [bit(values(3) >= 32767 .and. values(3) <= huge(0))])
    call show('handler', bit([handled == MPI_ERR_RANK, code /= MPI_SUCCESS]))

    call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.true., .false.], .false., comm, e)
    call MPI_Cart_get(comm, 2, dims, periods, coords, e)
    call show('grid', [dims, bit(periods), coords])
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [left], MPI_UNWEIGHTED, 1, [right], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., comm, e)
    call MPI_Dist_graph_neighbors_count(comm, degrees(1), degrees(2), flags(1), e)
    call show('graph', [degrees, bit(flags(1))])
  end subroutine

  subroutine strings()
    HANDLE(MPI_Info) :: info
    character(MPI_MAX_OBJECT_NAME) :: name
    character(MPI_MAX_INFO_KEY) :: key
    character(12) :: value
    integer :: length
    logical :: flag
    call MPI_Comm_set_name(MPI_COMM_SELF, 'just me   ', e)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, e)
    if (rank == 0) print '(3a, i0)', '[', trim(name), '] ', length
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, 'colour  ', 'deep blue  ', e)
    call MPI_Info_get_nthkey(info, 0, key, e)
    value = repeat('x', len(value))
    call MPI_Info_get(info, key, len(value), value, flag, e)
    call MPI_Info_get_valuelen(info, 'colour', length, flag, e)
    if (rank == 0) print '(5a, i0, l2)', '[', trim(key), '] [', value, '] ', length, flag
    call MPI_Info_free(info, e)
  end subroutine

  subroutine datatypes()
    HANDLE(MPI_Datatype) :: row, both, real_kind
    integer, volatile :: number
    double precision, volatile :: weight
    integer :: matrix(3, 3), bytes, i
    integer(AINT) :: addresses(2), lb, extent
    real(selected_real_kind(10)) :: x
    matrix = reshape([(i + 10 * rank, i = 1, 9)], [3, 3])
    call MPI_Type_vector(3, 1, 3, MPI_INTEGER, row, e)
    call MPI_Type_commit(row, e)
    call MPI_Type_get_extent(row, lb, extent, e)
    call MPI_Bcast(matrix(2, 1), 1, row, 1, MPI_COMM_WORLD, e)
    call show('row', [matrix(:, 3), int(extent)])
    number = rank
    weight = 2.5d0 * rank
    call MPI_Get_address(number, addresses(1), e)
    call MPI_Get_address(weight, addresses(2), e)
    call MPI_Type_create_struct(2, [1, 1], addresses, [MPI_INTEGER, MPI_DOUBLE_PRECISION], both, e)
    call MPI_Type_commit(both, e)
    call MPI_Bcast(MPI_BOTTOM, 1, both, 2, MPI_COMM_WORLD, e)
    call show('bottom', [number, int(weight)])
    call MPI_Type_create_f90_real(10, MPI_UNDEFINED, real_kind, e)
    call MPI_Type_size(real_kind, bytes, e)
    x = rank
    call MPI_Allreduce(MPI_IN_PLACE, x, 1, real_kind, MPI_SUM, MPI_COMM_WORLD, e)
    call show('kind', [bytes, int(x)])
  end subroutine

  subroutine windows()
    HANDLE(MPI_Win) :: win
    integer, volatile :: cells(2)
    integer(AINT) :: bytes, unit
    logical :: flag
    cells = -1
    call MPI_Win_create(cells, 8_AINT, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
    call MPI_Win_fence(MPI_MODE_NOPRECEDE, win, e)
    call MPI_Put(rank, 1, MPI_INTEGER, right, 1_AINT, 1, MPI_INTEGER, win, e)
    call MPI_Win_fence(MPI_MODE_NOSUCCEED, win, e)
    call MPI_Win_get_attr(win, MPI_WIN_SIZE, bytes, flag, e)
    call MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, unit, flag, e)
    call MPI_Win_free(win, e)
    call show('window', [cells, int(bytes), int(unit)])
  end subroutine

  subroutine files()
    HANDLE(MPI_File) :: file
    STATUS(status)
    integer(MPI_OFFSET_KIND) :: bytes
    integer :: got(2), count
    call MPI_File_open(MPI_COMM_WORLD, 'numbers.bin   ', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file, e)
    call MPI_File_set_view(file, 4_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'native', MPI_INFO_NULL, e)
    call MPI_File_write_at_all(file, int(2 * rank, MPI_OFFSET_KIND), [rank, -rank], 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_sync(file, e)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    call MPI_File_sync(file, e)
    call MPI_File_read_at(file, int(2 * right, MPI_OFFSET_KIND), got, 2, MPI_INTEGER, status, e)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    call MPI_File_get_size(file, bytes, e)
    call MPI_File_close(file, e)
    call show('file', [got, count, int(bytes), bit(file == MPI_FILE_NULL)])
  end subroutine
end module

program calls
  use checks
  implicit none
  integer :: provided
  double precision :: start
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, e)
  start = MPI_Wtime()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  left = mod(rank + ranks - 1, ranks)
  right = mod(rank + 1, ranks)
  call point_to_point()
  call collectives()
  call communicators()
  call strings()
  call datatypes()
  call windows()
  call files()
  call show('environment', bit([provided >= MPI_THREAD_FUNNELED, MPI_Wtime() > start, MPI_Wtick() < 1]))
  call MPI_Finalize(e)
end program
