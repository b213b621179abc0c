// MPI_Buffer_detach and MPI_Comm_free may wait for other ranks.
import { join } from "node:path";
import { expect } from "vitest";
import { explore, replay, simulate } from "../../node/index.ts";
import { flatCluster, needs, ROOT, SIMGRID, temporaryFolder, writeFiles } from "../helpers.js";

const test = needs("cc");
const SOURCE = join(ROOT, "test/c/timing/waiting.c");
const [SHORT, LONG] = [8, 999_984];

function optionsOf(part, bytes) {
  const folder = temporaryFolder();
  writeFiles(folder, { "p.xml": flatCluster({ bw: "1MBps", lat: "0s" }) });
  return { np: 2, platform: join(folder, "p.xml"), args: [part, `${bytes}`] };
}

// MPICH 4.0 and Open MPI 4.1 wait for a late receive of 1 MB, and not for one of 8 bytes. SimGrid 3.32 waits for neither.
test.for([
  ["waits for a long message to arrive", "late", LONG, {}, 1 + 1 + 2],
  ["does not wait for a short one", "late", SHORT, {}, 2],
  ["nor for one that is cancelled", "cancel", LONG, {}, 2],
  ["nor under SimGrid's timing", "late", LONG, SIMGRID, 2],
])("a detach %s", async ([, part, bytes, cfg, seconds]) => {
  const { ranks } = await simulate(SOURCE, { ...optionsOf(part, bytes), cfg });
  expect(ranks[0].finishTime).toBeCloseTo(seconds, 4);
});

test.for(["rtrace", "ti"])("a trace keeps that wait: %s", async (extension) => {
  const { args, ...options } = optionsOf("late", LONG);
  const trace = join(temporaryFolder(), `run.${extension}`);
  await simulate(SOURCE, { ...options, args, out: [trace] });
  expect((await replay(trace, options)).simulatedTime).toBeCloseTo(1 + 1 + 2, 4);
});

test("two ranks that detach before they receive long messages deadlock", async () => {
  const { error } = await simulate(SOURCE, optionsOf("swap", LONG));
  expect(error.message).toMatch(/rank 0 waits in MPI_Buffer_detach .* for rank 1 to receive/);
  expect(error.hint).toMatch("receive before it");
});

test.for([
  ["swap", "unsafe-send"],
  ["free", "unsafe-collective"],
])("a program that ends only because its %s does not wait is found out", async ([part, code]) => {
  const [unsafe, safe] = [optionsOf(part, SHORT), optionsOf(`safe-${part}`, SHORT)];
  expect((await simulate(SOURCE, unsafe)).status).toBe("finished");
  expect((await simulate(SOURCE, { ...unsafe, check: true })).error.code).toBe(code);
  expect((await simulate(SOURCE, { ...safe, check: true })).status).toBe("finished");
  expect(await explore(SOURCE, unsafe)).toMatchObject({ status: "deadlock", error: { code: "deadlock" } });
  expect(await explore(SOURCE, safe)).toMatchObject({ status: "finished", orders: 1, complete: true });
});
