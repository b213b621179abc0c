import { randomLogNormal } from "d3-random";
import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { mersenne } from "pure-rand/generator/mersenne";
import { nonNegative, type Option } from "../base/options.ts";

export const noiseOptions = {
  computation: {
    key: "noise/computation",
    type: nonNegative,
    default: "0",
    help: "The relative standard deviation of each computation's time, such as 0.05. It is drawn from the seed",
  },
  network: {
    key: "noise/network",
    type: nonNegative,
    default: "0",
    help: "The same for each message: its latency and its time per byte change together",
  },
} satisfies Record<string, Option<unknown>>;

/**
 * Log-normal factors of mean 1: never negative, and now and then large, as delays are. Undefined if there is no
 * noise. `stream` keeps the kinds of noise, and the other uses of the seed, apart.
 */
export function noiseOf(deviation: number, seed: number, stream: 1 | 2): (() => number) | undefined {
  if (deviation === 0) return undefined;
  const generator = mersenne(seed ^ Math.imul(stream, 0x9e3779b9));
  const variance = Math.log1p(deviation ** 2);
  return randomLogNormal.source(() => uniformFloat64(generator))(-variance / 2, Math.sqrt(variance));
}
