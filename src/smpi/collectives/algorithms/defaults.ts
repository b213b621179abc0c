import { type Bytes, NO_BYTES } from "../../bytes.ts";
import type { Routine } from "../../rank.ts";
import type { Collective } from "../collective.ts";
import type { Reduction } from "../signatures.ts";

function split(all: Bytes, count: number): Bytes[] {
  const length = all.length / count;
  if (all.data === undefined) return new Array<Bytes>(count).fill(all.part(0, length));
  return Array.from({ length: count }, (_, i) => all.part(i * length, length));
}

export function* barrier(c: Collective): Routine {
  if (c.rank > 0) {
    yield c.send(0, NO_BYTES);
    yield c.recv(0, NO_BYTES);
    return;
  }
  for (let peer = 1; peer < c.size; peer++) c.irecv(peer, NO_BYTES);
  yield c.waitAll();
  for (let peer = 1; peer < c.size; peer++) c.isend(peer, NO_BYTES);
  yield c.waitAll();
}

export function* bcast(c: Collective, data: Bytes, root: number): Routine {
  const { size } = c;
  const v = (c.rank - root + size) % size;
  let mask = 1;
  while (mask < size && (v & mask) === 0) mask <<= 1;
  if (v > 0) yield c.recv((v - mask + root) % size, data);
  for (mask >>= 1; mask > 0; mask >>= 1) if (v + mask < size) yield c.send((v + mask + root) % size, data);
}

export function* gatherv(c: Collective, own: Bytes, blocks: readonly Bytes[], root: number): Routine {
  if (c.rank !== root) c.isend(root, own);
  else {
    blocks[root].copyFrom(own);
    for (let peer = 0; peer < c.size; peer++) if (peer !== root) c.irecv(peer, blocks[peer]);
  }
  yield c.waitAll();
}

export function gather(c: Collective, own: Bytes, all: Bytes, root: number): Routine {
  return gatherv(c, own, c.rank === root ? split(all, c.size) : [], root);
}

export function* scatterv(c: Collective, blocks: readonly Bytes[], own: Bytes, root: number): Routine {
  if (c.rank !== root) c.irecv(root, own);
  else {
    own.copyFrom(blocks[root]);
    for (let peer = 0; peer < c.size; peer++) if (peer !== root) c.isend(peer, blocks[peer]);
  }
  yield c.waitAll();
}

export function scatter(c: Collective, all: Bytes, own: Bytes, root: number): Routine {
  return scatterv(c, c.rank === root ? split(all, c.size) : [], own, root);
}

export function* reduce(c: Collective, own: Bytes, result: Bytes, reduction: Reduction, root: number): Routine {
  const blocks = c.rank === root ? Array.from({ length: c.size }, () => own.scratch()) : [];
  yield* gatherv(c, own, blocks, root);
  if (c.rank !== root) return;
  result.copyFrom(blocks[c.size - 1]);
  for (let peer = c.size - 2; peer >= 0; peer--) reduction.combine(blocks[peer], result);
}

export function* allreduce(c: Collective, own: Bytes, result: Bytes, reduction: Reduction): Routine {
  yield* reduce(c, own, result, reduction, 0);
  yield* bcast(c, result, 0);
}

export function* scan(c: Collective, own: Bytes, result: Bytes, reduction: Reduction, inclusive: boolean): Routine {
  const lower = Array.from({ length: c.rank }, () => own.scratch());
  const requests = lower.map((into, peer) => c.irecv(peer, into));
  for (let peer = c.rank + 1; peer < c.size; peer++) requests.push(c.isend(peer, own));
  for (const request of requests) yield c.wait(request);
  const last = inclusive ? own : lower.pop();
  if (last) result.copyFrom(last);
  for (const part of lower.reverse()) reduction.combine(part, result);
}

export function* reduceScatter(
  c: Collective,
  own: Bytes,
  result: Bytes,
  lengths: readonly number[],
  reduction: Reduction,
): Routine {
  const { rank, size } = c;
  const whole = own.scratch();
  if (lengths.every((length) => length === lengths[0])) {
    yield* reduce(c, own, whole, reduction, 0);
    yield* scatter(c, whole, result, 0);
    return;
  }
  const offsets = [0];
  for (const length of lengths) offsets.push(offsets[offsets.length - 1] + length);
  if (own.length / reduction.unit > 524288) {
    const received = result.scratch();
    result.copyFrom(own.part(offsets[rank], lengths[rank]));
    for (let i = 1; i < size; i++) {
      const to = (rank + i) % size;
      yield c.exchange(to, own.part(offsets[to], lengths[to]), (rank - i + size) % size, received);
      reduction.combine(received, result);
    }
    return;
  }
  whole.copyFrom(own);
  const allBut = (first: number, m: number) => own.length - offsets[Math.min(first + m, size)] + offsets[first];
  for (let m = 1; m < size; m *= 2) {
    const [mine, theirs] = [rank & -m, (rank ^ m) & -m];
    if (theirs >= size) continue;
    const received = own.scratch(allBut(theirs, m));
    let has = (rank ^ m) < size;
    if (has) {
      const outgoing = own.scratch(allBut(mine, m));
      outgoing.copyFrom(whole.part(0, offsets[mine]));
      outgoing.copyFrom(
        whole.part(own.length - outgoing.length + offsets[mine], outgoing.length - offsets[mine]),
        offsets[mine],
      );
      yield c.exchange(rank ^ m, outgoing, rank ^ m, received);
    }
    const h = size - theirs;
    for (let t = m >> 1; t > 0 && theirs > mine && h < m; t >>= 1) {
      const o = rank % (2 * t);
      if (o < t && o < h && h <= o + t) yield c.send(rank + t, received);
      else if (o >= t && o - t < h && h <= o) yield c.recv(rank - t, received);
      has = true;
    }
    const skipped = own.length - received.length;
    const at = offsets[rank] - (theirs < mine ? skipped : 0);
    const below = Math.min(offsets[theirs], received.length);
    if (has && at >= 0) {
      reduction.combine(received.part(0, below), whole.part(0, below));
      reduction.combine(
        received.part(below, received.length - below),
        whole.part(below + skipped, received.length - below),
      );
    }
  }
  result.copyFrom(whole.part(offsets[rank], lengths[rank]));
}

export function* allgatherv(c: Collective, own: Bytes, blocks: readonly Bytes[]): Routine {
  blocks[c.rank].copyFrom(own);
  for (let peer = 0; peer < c.size; peer++) {
    if (peer === c.rank) continue;
    c.isend(peer, own);
    c.irecv(peer, blocks[peer]);
  }
  yield c.waitAll();
}

export function allgather(c: Collective, own: Bytes, all: Bytes): Routine {
  return allgatherv(c, own, split(all, c.size));
}

export function* alltoallv(c: Collective, outgoing: readonly Bytes[], incoming: readonly Bytes[]): Routine {
  incoming[c.rank].copyFrom(outgoing[c.rank]);
  for (let peer = 0; peer < c.size; peer++) if (peer !== c.rank) c.irecv(peer, incoming[peer]);
  for (let peer = 0; peer < c.size; peer++) if (peer !== c.rank) c.isend(peer, outgoing[peer]);
  yield c.waitAll();
}

export function* alltoall(c: Collective, outgoing: Bytes, incoming: Bytes): Routine {
  const { rank, size } = c;
  const [outs, ins] = [split(outgoing, size), split(incoming, size)];
  const n = outs[0].length;
  const K = 1024;
  const bruckBelow =
    size >= 4096 ? 2 * K : size >= 2048 ? K : size >= 512 ? 512 : size >= 64 ? K : size >= 16 ? 512 : 0;
  if (n < bruckBelow && (size >= 32 || n >= 4)) {
    const slot = (j: number) => ins[(rank - j + size) % size];
    for (let j = 0; j < size; j++) slot(j).copyFrom(outs[(rank + j) % size]);
    for (let m = 1; m < size; m *= 2) {
      const moved = outs.map((_, j) => j).filter((j) => j & m);
      const packed = incoming.scratch(n * moved.length);
      for (const [i, j] of moved.entries()) packed.copyFrom(slot(j), i * n);
      yield c.exchange((rank + m) % size, packed, (rank - m + size) % size, packed);
      for (const [i, j] of moved.entries()) slot(j).copyFrom(packed.part(i * n, n));
    }
    return;
  }
  ins[rank].copyFrom(outs[rank]);
  const pairFrom =
    size >= 1024 ? Infinity : size >= 512 ? 256 * K : size >= 256 ? 32 * K : size >= 64 ? 256 * K : Infinity;
  const few =
    size === 2
      ? [2, 4, 16, 64, 256, 4 * K, 32 * K, K * K].filter((bound) => n >= bound).length % 2 === 0
      : size < 8 && n >= 512 * K && n < K * K;
  if (few || n >= pairFrom) {
    const xor = (size & (size - 1)) === 0;
    for (let i = 1; i < size; i++) {
      const to = xor ? rank ^ i : (rank + i) % size;
      const from = xor ? to : (rank - i + size) % size;
      yield c.exchange(to, outs[to], from, ins[from]);
    }
    return;
  }
  for (let i = 1; i < size; i++) c.irecv((rank + i) % size, ins[(rank + i) % size]);
  for (let i = 1; i < size; i++) c.isend((rank - i + size) % size, outs[(rank - i + size) % size]);
  yield c.waitAll();
}
