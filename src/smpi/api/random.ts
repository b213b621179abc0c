import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import type { Rank } from "../rank.ts";

type Stream = ReturnType<typeof xoroshiro128plus>;

function jumped(stream: Stream): Stream {
  const next = stream.clone();
  next.jump();
  return next;
}

/** Numbers in [0, 1) that stand in for Math.random. They overlap no rank's stream. */
export function sharedRandom(seed: number): () => number {
  const stream = jumped(xoroshiro128plus(seed));
  return () => uniformFloat64(stream);
}

/** A stream for each rank, which depends on the seed and the rank alone: not on the platform, nor on other ranks. */
export class RandomStreams {
  /** Where the stream of each rank of the world starts, as far as one has been needed. Each is 2^64 draws on. */
  private readonly starts: Stream[] = [];
  private readonly streams = new Map<Rank, Stream>();

  draw(rank: Rank): number {
    const stream = this.streams.get(rank) ?? this.open(rank);
    this.streams.set(rank, stream);
    return uniformFloat64(stream);
  }

  private open({ job, process, thread }: Rank): Stream {
    const { starts } = this;
    while (starts.length <= process.id) starts.push(jumped(starts.at(-1) ?? jumped(xoroshiro128plus(job.seed))));
    const stream = starts[process.id].clone();
    if (thread === 0) return stream;
    for (let i = 1; i < thread; i++) stream.next();
    return jumped(xoroshiro128plus(stream.next()));
  }
}
