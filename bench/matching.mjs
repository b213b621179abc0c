// Times one message with few and with many others queued ahead of it. Run it after `npm run build`.
import { bytes, program, simulate } from "../dist/index.js";

const MESSAGES = 400_000;
const word = bytes(8);

/** Rank 1 receives each batch newest first, so every receive has to get past all that is left of the batch. */
const reversed = (queued) =>
  program(function* ({ world }) {
    for (let batch = 0; batch < MESSAGES / queued; batch++) {
      if (world.rank === 0) for (let tag = 0; tag < queued; tag++) yield* world.send(word, 1, { tag });
      yield* world.barrier();
      if (world.rank === 1) for (let tag = queued - 1; tag >= 0; tag--) yield* world.recv(word, "any", { tag });
    }
  });

for (const queued of [10, 1000, 100_000]) {
  let best = Number.POSITIVE_INFINITY;
  for (let run = 0; run < 3; run++) {
    const start = performance.now();
    const { status } = await simulate(reversed(queued), { np: 2 });
    if (status !== "finished") throw new Error(`the run ended as ${status}`);
    best = Math.min(best, performance.now() - start);
  }
  console.log(`${queued} queued: ${((1000 * best) / MESSAGES).toFixed(2)} µs a message`);
}
