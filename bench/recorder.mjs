// What recording adds to a real MPI run: node bench/recorder.mjs [SUFFIX], where SUFFIX is such as .mpich.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchFolder } from "./setup.mjs";

const REPEATS = 7;
const suffix = process.argv[2] ?? "";
const RECORDER = fileURLToPath(new URL("../native/recorder/recorder.c", import.meta.url));

// It prints the seconds of one step, from the fastest of 20 batches, so that other load on the machine counts little.
const PROGRAM = String.raw`
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#define WORLD MPI_COMM_WORLD
static double grid[2][1026][256];
static void stencil(int rank, int size, int rows, int now) {
  double (*from)[256] = grid[now], (*to)[256] = grid[!now], sum = 0;
  int up = (rank + 1) % size, down = (rank + size - 1) % size;
  MPI_Request r[4];
  MPI_Irecv(from[0], 256, MPI_DOUBLE, down, 0, WORLD, &r[0]);
  MPI_Irecv(from[rows + 1], 256, MPI_DOUBLE, up, 1, WORLD, &r[1]);
  MPI_Isend(from[rows], 256, MPI_DOUBLE, up, 0, WORLD, &r[2]);
  MPI_Isend(from[1], 256, MPI_DOUBLE, down, 1, WORLD, &r[3]);
  MPI_Status statuses[4];
  MPI_Waitall(4, r, statuses);
  for (int i = 1; i <= rows; i++)
    for (int j = 1; j < 255; j++) sum += to[i][j] = 1 + (from[i-1][j] + from[i+1][j] + from[i][j-1] + from[i][j+1]) / 4;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank, size, flag, steps = atoi(argv[2]), rows = atoi(argv[1]);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  double best = 1e9;
  for (int batch = 0; batch < 20; batch++) {
    double start = MPI_Wtime();
    for (int i = 0; i < steps; i++) {
      if (rows) stencil(rank, size, rows, i % 2);
      else if (argv[1][0] == 's') MPI_Send(grid, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD);
      else MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    double step = (MPI_Wtime() - start) / steps;
    if (step < best) best = step;
  }
  if (rank == 0) printf("%g\n", best);
  MPI_Finalize();
}`;

const CASES = [
  { name: "A send to the null process", kind: "send", ranks: 1, steps: 4000 },
  { name: "A failed MPI_Iprobe", kind: "poll", ranks: 1, steps: 4000 },
  { name: "A stencil step of 64 rows", kind: "64", ranks: 2, steps: 50 },
  { name: "A stencil step of 1,024 rows", kind: "1024", ranks: 2, steps: 6 },
];

const folder = scratchFolder();
const parts = join(folder, "parts");
const run = (name, ...words) => execFileSync(name, words, { cwd: folder, encoding: "utf8" });
writeFileSync(join(folder, "loop.c"), PROGRAM);
run(`mpicc${suffix}`, "-O2", "loop.c", "-o", "loop");
run(`mpicc${suffix}`, "-O2", "-shared", "-fPIC", RECORDER, "-o", "recorder.so", "-ldl", "-lpthread");
const recording = [`LD_PRELOAD=${join(folder, "recorder.so")}`, `RANKSIM_RECORD_DIR=${parts}`];
console.log("| Step | Plain | Recorded | Added | Trace per rank |\n| --- | --- | --- | --- | --- |");
for (const { name, kind, ranks, steps } of CASES) {
  const time = (variables) =>
    1e6 * Number(run(`mpirun${suffix}`, "-np", `${ranks}`, "env", ...variables, "./loop", kind, `${steps}`));
  let [plain, recorded] = [Infinity, Infinity];
  for (let i = 0; i < REPEATS; i++) {
    rmSync(parts, { recursive: true, force: true });
    mkdirSync(parts);
    plain = Math.min(plain, time([]));
    recorded = Math.min(recorded, time(recording));
  }
  const bytes = statSync(join(parts, readdirSync(parts)[0])).size / (20 * steps);
  const times = [plain, recorded, recorded - plain].map((each) => `${each.toFixed(2)} µs`);
  console.log(`| ${[name, ...times, `${bytes.toFixed(0)} B`].join(" | ")} |`);
}
