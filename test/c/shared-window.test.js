import { join } from "node:path";
import { expect } from "vitest";
import { replay, simulate } from "../../node/index.ts";
import { needs, refusal, temporaryFolder, writeFiles } from "../helpers.js";

const SOURCE = `#include <mpi.h>
int main(int argc, char **argv) {
  MPI_Win window;
  char *base;
  MPI_Init(&argc, &argv);
  MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  MPI_Win_free(&window);
  return MPI_Finalize();
}`;

needs("cc")("the trace of a program with a shared window replays on one host, and is refused on two", async () => {
  const folder = temporaryFolder();
  writeFiles(folder, { "a.c": SOURCE });
  const [trace, options] = [join(folder, "a.rtrace"), { np: 2, platform: "dragonfly", mapBy: "core" }];
  const { simulatedTime } = await simulate(join(folder, "a.c"), { ...options, out: [trace] });
  expect((await replay(trace, options)).simulatedTime).toBeCloseTo(simulatedTime, 9);
  expect((await refusal(() => replay(trace, { ...options, mapBy: "node" }))).message).toContain("shared");
});
