import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path) => fileURLToPath(new URL(path, import.meta.url));

/** These spend their time in compilers, real MPI runs, a browser, a mock of Slurm, large runs or dozens of processes. */
const SLOW = [
  "test/c/{build,check,dialects,order,packaged,counting,fortran,mpi-files,outputs,shared-window,libc,suite,threads,timing,traps,waiting}.test.js",
  "test/docs/examples.test.js",
  "test/exploration/{command,random-programs}.test.js",
  "test/libraries/*.test.js",
  "test/models/tolerance.test.js",
  "test/overwriting.test.js",
  "test/record/*.test.js",
  "test/studies/calibration/benchmark.test.js",
  "test/studies/{independence,layouts,run,slurm}.test.js",
  "test/viz/!(drops|gantt-svg|palette|platform|reduction|time-axis).test.js",
  "test/viz/playground/*.test.js",
];

export default defineConfig({
  // The examples import the package by name.
  resolve: { alias: { "ranksim/node": source("node/index.ts"), ranksim: source("index.ts") } },
  test: {
    testTimeout: 120_000,
    isolate: false,
    tags: [{ name: "main", description: "The browser tests that also run in Firefox." }],
    maxWorkers: availableParallelism(),
    // Tests start Node.js hundreds of times and open no TLS connection. Loading certificates can double each start.
    env: { NODE_EXTRA_CA_CERTS: "" },
    projects: [
      { extends: true, test: { name: "quick", include: ["test/**/*.test.{js,ts}"], exclude: SLOW } },
      { extends: true, test: { name: "slow", include: SLOW } },
    ],
  },
});
