import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus, xoroshiro128plusFromState } from "pure-rand/generator/xoroshiro128plus";
import type { Rank } from "../rank.ts";

export type Stream = ReturnType<typeof xoroshiro128plus>;

const STATE_WORDS = 4;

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
  /** The state in which the stream of each rank of the world starts. Each is 2^64 draws past the one before. */
  private starts: Int32Array | undefined = undefined;

  open({ job, process, thread }: Rank): Stream {
    this.starts ??= startsOf(job.seed, job.world.length);
    const { starts } = this;
    const at = STATE_WORDS * process.id;
    const stream = xoroshiro128plusFromState([starts[at], starts[at + 1], starts[at + 2], starts[at + 3]]);
    if (thread === 0) return stream;
    for (let i = 1; i < thread; i++) stream.next();
    return jumped(xoroshiro128plus(stream.next()));
  }
}

function startsOf(seed: number, ranks: number): Int32Array {
  const starts = new Int32Array(STATE_WORDS * ranks);
  const stream = jumped(xoroshiro128plus(seed));
  for (let rank = 0; rank < ranks; rank++) {
    stream.jump();
    starts.set(stream.getState(), STATE_WORDS * rank);
  }
  return starts;
}
