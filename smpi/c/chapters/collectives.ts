import {
  type CollectiveArguments,
  type CollectiveName,
  type Direction,
  isValidRoot,
  NO_BUFFER,
  type Reduction,
  readCollective,
  runCollective,
  startCollective,
  THIS_ROOT,
} from "../../calls/collectives.ts";
import { peerCount } from "../../calls/communicators.ts";
import type { Buffer } from "../../calls/datatypes.ts";
import type { Member } from "../../calls/job.ts";
import { NO_PEER } from "../../calls/messages.ts";
import { MPI } from "../abi/constants.ts";
import { check, MpiError } from "../abi/errors.ts";
import { type Binding, local, unmarshalled } from "../binding.ts";
import type { Marshaller } from "../marshalling.ts";
import type { Process } from "../objects/process.ts";
import { addRequest, noStatus, type RequestPointer } from "../objects/requests.ts";
import { bufferOf, type CType, committed } from "../objects/types.ts";
import { reductionFor } from "../reductions.ts";

const SENT = "const void *sendbuf, int sendcount, MPI_Datatype sendtype";
const RECEIVED = "void *recvbuf, int recvcount, MPI_Datatype recvtype";
const SENT_V = "const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype";
const RECEIVED_V = "void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype";
const REDUCED = "const void *sendbuf, void *recvbuf, int count, MPI_Datatype type, MPI_Op op";
const bothW = (displacement: string) =>
  `const void *sendbuf, const int sendcounts[], const ${displacement} sdispls[], const MPI_Datatype sendtypes[], ` +
  `void *recvbuf, const int recvcounts[], const ${displacement} rdispls[], const MPI_Datatype recvtypes[]`;

const ROOTS: Readonly<Record<number, number>> = { [MPI.ROOT]: THIS_ROOT, [MPI.PROC_NULL]: NO_PEER };

/** Finds each argument's place by the name of its parameter. One that the call lacks is at -1. */
function placesOf(parameters: readonly string[]) {
  const names = parameters.map((parameter) => parameter.replace(/.*[ *]|\[\]/g, ""));
  const at = (...wanted: string[]) => names.findIndex((name) => wanted.includes(name));
  const side = (prefix: "send" | "recv") => ({
    buf: at(`${prefix}buf`, "buf"),
    count: at(`${prefix}count`, "count"),
    counts: at(`${prefix}counts`),
    displacements: at(`${prefix[0]}displs`),
    type: at(`${prefix}type`, "type"),
    types: at(`${prefix}types`),
  });
  return { sent: side("send"), received: side("recv"), root: at("root"), op: at("op") };
}

/** Which arguments matter depends on the rank, so each is unmarshalled only when the facade asks for it. */
class CArguments implements CollectiveArguments {
  constructor(
    private readonly p: Process,
    private readonly member: Member,
    private readonly places: ReturnType<typeof placesOf>,
    private readonly args: readonly number[],
    private readonly marshaller: Marshaller,
  ) {}

  root(): number {
    const given = this.args[this.places.root];
    const root = given >= 0 ? given : ROOTS[given];
    if (isValidRoot(this.member, root)) return root;
    throw new MpiError("ERR_ROOT", `the root is ${given}, and there are ${peerCount(this.member)} ranks`);
  }

  buffer(direction: Direction, blocks: number, count?: number): Buffer {
    const { p, args } = this;
    const at = this.places[direction];
    return bufferOf(p.guest, args[at.buf], count ?? args[at.count] * blocks, this.typeOf(args[at.type]));
  }

  list(direction: Direction, length: number): Buffer[] {
    const { p, args } = this;
    const at = this.places[direction];
    const ints = (place: number) => this.array(place, length);
    const type = at.type >= 0 ? this.typeOf(args[at.type]) : undefined;
    const [buf, counts, places] = [args[at.buf], ints(at.counts), ints(at.displacements)];
    if (type) return counts.map((count, i) => bufferOf(p.guest, buf + places[i] * type.type.extent, count, type));
    // A w form places its blocks by bytes, and the type of an empty one is not looked at.
    const types = ints(at.types);
    return counts.map((count, i) =>
      bufferOf(p.guest, buf + places[i], count, this.typeOf(count === 0 ? MPI.BYTE : types[i])),
    );
  }

  op(operand: Buffer): Reduction {
    const { p, args, places } = this;
    const [op, type] = operand === NO_BUFFER ? [MPI.BOR, MPI.BYTE] : [args[places.op], args[places.sent.type]];
    return reductionFor(p, p.objects.operators.get(op), p.objects.types.get(type));
  }

  parts(length: number): number[] {
    const { count, counts } = this.places.received;
    const parts = counts >= 0 ? this.array(counts, length) : new Array<number>(length).fill(this.args[count]);
    if (parts.some((part) => part < 0)) throw new MpiError("ERR_COUNT", "a count is negative");
    return parts;
  }

  isInPlace(direction: Direction, isAllowed: boolean): boolean {
    if (this.args[this.places[direction].buf] !== MPI.IN_PLACE) return false;
    check(isAllowed, "ERR_BUFFER", "this rank cannot pass MPI_IN_PLACE");
    return true;
  }

  requireApart(buffer: Buffer): void {
    requireApart(this.args[this.places.sent.buf], this.args[this.places.received.buf], buffer);
  }

  private typeOf(handle: number): CType {
    return committed(this.p.objects.types.get(handle));
  }

  private array(place: number, length: number): number[] {
    return this.marshaller.pointer(this.p, place, this.args[place]).read(length);
  }
}

function requireApart(sendbuf: number, recvbuf: number, { size }: Buffer): void {
  if (sendbuf !== recvbuf || sendbuf === MPI.BOTTOM || size === 0) return;
  throw new MpiError("ERR_BUFFER", "the buffers to send and to receive are the same", "pass MPI_IN_PLACE as the first");
}

/** Binds the blocking, the non-blocking and the persistent form. `parameters` are those before the communicator. */
function collective(title: string, name: CollectiveName, parameters?: string): Binding[] {
  const before = parameters?.split(", ") ?? [];
  const [places, comm, all] = [placesOf(before), before.length, [...before, "MPI_Comm comm"].join(", ")];
  const read = (p: Process, member: Member, args: readonly number[], marshaller: Marshaller) => {
    if (name.startsWith("neighbor"))
      check(member.communicator.topology, "ERR_TOPOLOGY", "the communicator has no topology");
    return readCollective(member, name, new CArguments(p, member, places, args, marshaller));
  };
  return [
    unmarshalled(`MPI_${title}(${all})`, (p, args, marshaller) => {
      const { member } = p.objects.comms.get(args[comm]);
      return runCollective(member, read(p, member, args, marshaller));
    }),
    unmarshalled(`MPI_I${title.toLowerCase()}(${all}, MPI_Request *request)`, (p, args, marshaller) => {
      const owner = p.objects.comms.get(args[comm]);
      const request = marshaller.pointer(p, comm + 1, args[comm + 1]) as RequestPointer;
      addRequest(p.rank, request, owner, () => startCollective(owner.member, read(p, owner.member, args, marshaller)));
    }),
    unmarshalled(`MPI_${title}_init(${all}, MPI_Info info, MPI_Request *request)`, (p, args, marshaller) => {
      const owner = p.objects.comms.get(args[comm]);
      const call = read(p, owner.member, args, marshaller);
      const request = marshaller.pointer(p, comm + 2, args[comm + 2]) as RequestPointer;
      addRequest(p.rank, request, owner, () => startCollective(owner.member, call), noStatus, true);
    }),
  ].map((binding) => ({ ...binding, isTimed: true }));
}

export const COLLECTIVE_CALLS: readonly Binding[] = [
  ...collective("Barrier", "barrier"),
  ...collective("Bcast", "bcast", "void *buf, int count, MPI_Datatype type, int root"),
  ...collective("Gather", "gather", `${SENT}, ${RECEIVED}, int root`),
  ...collective("Gatherv", "gatherv", `${SENT}, ${RECEIVED_V}, int root`),
  ...collective("Scatter", "scatter", `${SENT}, ${RECEIVED}, int root`),
  ...collective("Scatterv", "scatterv", `${SENT_V}, ${RECEIVED}, int root`),
  ...collective("Allgather", "allgather", `${SENT}, ${RECEIVED}`),
  ...collective("Allgatherv", "allgatherv", `${SENT}, ${RECEIVED_V}`),
  ...collective("Alltoall", "alltoall", `${SENT}, ${RECEIVED}`),
  ...collective("Alltoallv", "alltoallv", `${SENT_V}, ${RECEIVED_V}`),
  ...collective("Alltoallw", "alltoallv", bothW("int")),

  ...collective("Reduce", "reduce", `${REDUCED}, int root`),
  ...collective("Allreduce", "allreduce", REDUCED),
  ...collective("Scan", "scan", REDUCED),
  ...collective("Exscan", "exscan", REDUCED),
  ...collective("Reduce_scatter_block", "reduce_scatter", REDUCED),
  ...collective("Reduce_scatter", "reduce_scatter", REDUCED.replace("int count", "const int recvcounts[]")),

  ...collective("Neighbor_allgather", "neighbor_allgather", `${SENT}, ${RECEIVED}`),
  ...collective("Neighbor_allgatherv", "neighbor_allgatherv", `${SENT}, ${RECEIVED_V}`),
  ...collective("Neighbor_alltoall", "neighbor_alltoall", `${SENT}, ${RECEIVED}`),
  ...collective("Neighbor_alltoallv", "neighbor_alltoallv", `${SENT_V}, ${RECEIVED_V}`),
  ...collective("Neighbor_alltoallw", "neighbor_alltoallv", bothW("MPI_Aint")),

  local(
    "MPI_Reduce_local(const void *inbuf, void *inoutbuf, int count, MPI_Datatype type, MPI_Op op)",
    (p, from, items, op) => {
      const [lower, higher] = [items.buffer(from), items.buffer()];
      requireApart(from, items.address, higher);
      const result = higher.bytes().snapshot();
      reductionFor(p, op, items.type).combine(lower.bytes(), result);
      higher.unpack(result);
    },
  ),
  local("MPI_Op_create(MPI_User_function *user_fn, int commute, MPI_Op *op)", (_, callback, commute, op) => {
    check(callback.address !== 0, "ERR_ARG", "the function is NULL");
    op.create({ name: "user", commutative: commute !== 0, callback });
  }),
  local("MPI_Op_free(MPI_Op *op)", (_, op) => {
    op.own();
    op.remove();
  }),
  local("MPI_Op_commutative(MPI_Op op, int *commute)", (_, op, commute) => commute.set(op.commutative)),
];
