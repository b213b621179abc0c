"""Makes calls of each chapter through mpi4py. Rank 0 prints what all ranks have found."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
found = [world.allreduce(rank), world.bcast({"from": rank}, root=size - 1), world.alltoall([rank] * size)]

status, got = MPI.Status(), array("d", [0] * 4)
request = world.Irecv(got, MPI.ANY_SOURCE)
world.Send(array("d", [rank] * 3), (rank + 1) % size, tag=7)
request.Wait(status)
found += [list(got), status.source, status.tag, status.Get_count(MPI.DOUBLE)]


def append_digit(lower, higher, _):
    lower, higher = memoryview(lower).cast("B").cast("i"), memoryview(higher).cast("B").cast("i")
    higher[0] = int(f"{lower[0]}{higher[0]}")


digits, op = array("i", [rank + 1]), MPI.Op.Create(append_digit, commute=False)
world.Allreduce(MPI.IN_PLACE, digits, op)
op.Free()

column = MPI.INT.Create_vector(2, 1, 3).Commit()
square = array("i", [rank] * 4)
world.Bcast([square, 1, column], root=1)
found += [list(digits), list(square), column.decode()[1], column.extent]
column.Free()

grid = world.Create_cart([size], periods=[False])
found += [["nobody" if end == MPI.PROC_NULL else end for end in grid.Shift(0, 1)], grid.topology == MPI.CART]

exposed = array("i", [-1])
window = MPI.Win.Create(exposed, 4, comm=world)
window.Fence()
window.Put(array("i", [rank]), (rank + 1) % size)
window.Fence()
window.Free()

info = MPI.Info.Create()
info["colour"] = "green"
found += [list(exposed), dict(info.items())]
try:
    world.Send(b"", size)
except MPI.Exception as error:
    found.append(error.Get_error_class() == MPI.ERR_RANK)

for line in world.gather(found) or []:
    print(line)
