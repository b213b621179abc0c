// Application skeletons, and traces recorded from programs/*.c by `smpirun -trace-ti`.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { withFiles } from "../corpus.mjs";
import { collective, family, range, Trace } from "./kit.mjs";
import { backbone, blocks, cluster, dragonfly, fatTree, loopback, sites, torus } from "./platforms.mjs";

/** Halo exchange on a grid, overlapped with computation, and a residual after each step. */
function stencil(r, dims, steps) {
  const trace = new Trace(dims.reduce((a, b) => a * b));
  const halos = dims.flatMap((side, axis) => {
    const [stride, bytes] = [dims.slice(0, axis).reduce((a, b) => a * b, 1), 8 * r.size(200, 40000)];
    return range(trace.n)
      .filter((i) => Math.floor(i / stride) % side < side - 1)
      .flatMap((i) => [
        [i, i + stride, bytes],
        [i + stride, i, bytes],
      ]);
  });
  for (const _ of range(steps)) trace.exchange(halos, () => trace.work(r, 2e6, 3e6)).each(() => "allreduce 1 0 0");
  return trace;
}

/** Conjugate gradient on a power-of-two number of ranks: butterfly exchanges and two dot products per step. */
function cg(r, n, steps) {
  const [trace, count] = [new Trace(n), r.size(2000, 40000)];
  for (const _ of range(steps)) {
    trace.work(r, 4e6, 5e6);
    for (let bit = 1; bit < n; bit *= 2)
      trace.each(
        (me) =>
          `irecv ${me ^ bit} ${bit} ${count} 0; send ${me ^ bit} ${bit} ${count} 0; wait ${me ^ bit} ${me} ${bit}`,
      );
    trace
      .each(() => "allreduce 1 100 0")
      .work(r, 2e5, 3e5)
      .each(() => "allreduce 1 100 0");
  }
  return trace;
}

function fft(r, n, steps, transpose = "alltoall") {
  const [trace, bytes] = [new Trace(n), r.size(4000, 2e5)];
  collective(r, trace, "bcast", 64);
  for (const _ of range(steps))
    collective(r, trace.work(r, 8e6, 9e6), transpose, bytes)
      .work(r, 8e6, 9e6)
      .each(() => "reduce 2 10 0 0");
  return trace;
}

/** Rank 0 hands out one task per worker and round, and takes results in rank order or as they come. */
function masterWorker(r, n, rounds, anySource) {
  const [trace, workers] = [new Trace(n), range(n).slice(1)];
  for (const round of range(rounds)) {
    for (const w of workers)
      trace
        .message(0, w, r.size(1e3, 1e6), round)
        .add(w, `compute ${r.size(1e6, 1e8)}; send 0 ${round} ${r.size(1e3, 2e5)}`);
    for (const w of workers) trace.add(0, `recv ${anySource ? -555 : w} ${round} 200000; compute ${r.int(1e4, 1e5)}`);
  }
  return trace;
}

/** Pipelined sweeps across a grid, forth and back. Some ranks have much more work than others. */
function wavefront(r, width, height, planes) {
  const [trace, bytes] = [new Trace(width * height), r.size(2000, 2e5)];
  const weights = range(trace.n).map(() => r.pick([1, 1, 1, 3]));
  const neighbours = (i, d) =>
    [
      [(i % width) + d, Math.floor(i / width)],
      [i % width, Math.floor(i / width) + d],
    ]
      .filter(([x, y]) => x >= 0 && x < width && y >= 0 && y < height)
      .map(([x, y]) => y * width + x);
  for (const d of [1, -1])
    for (const plane of range(planes))
      trace.each((me) =>
        [
          ...neighbours(me, -d).map((from) => `recv ${from} ${plane} ${bytes}`),
          `compute ${weights[me] * r.int(8e5, 12e5)}`,
          ...neighbours(me, d).map((to) => `send ${to} ${plane} ${bytes}`),
        ].join("; "),
      );
  return trace;
}

/** The programs declare their flops, so a recording does not depend on the machine that makes it. */
function record(r, program, n) {
  return withFiles({ "platform.xml": cluster(r, n).xml }, (cwd) => {
    const run = (command, ...args) => execFileSync(command, args.map(String), { cwd, stdio: "pipe" });
    const read = (file) => fs.readFileSync(path.resolve(cwd, file), "utf8");
    run("smpicc", "-O1", "-o", "app", fileURLToPath(new URL(`../programs/${program}.c`, import.meta.url)));
    run(
      "smpirun",
      "-np",
      n,
      "-platform",
      "platform.xml",
      "-trace-ti",
      "-trace-file",
      "trace.txt",
      "--cfg=smpi/simulate-computation:no",
      "./app",
      r.size(2000, 30000),
    );
    const files = family(read("trace.txt").trim().split("\n"), (file, rank) => [
      `trace.txt_files/rank-${rank}.txt`,
      read(file),
    ]);
    return { n, files: () => ({ "trace.txt": `${Object.keys(files).join("\n")}\n`, ...files }) };
  });
}

const flat = (r, trace, cfg) => ({ platform: cluster(r, trace.n, backbone(r)), trace, cfg });
function multicore(r, trace, core, cfg) {
  const platform = cluster(r, trace.n / core, {
    core,
    ...backbone(r),
    ...loopback(r),
    properties: { wattage_per_state: "90:110:220" },
  });
  return { platform, trace, hosts: blocks(platform.hosts, core), cfg };
}
const PROGRAMS = ["heat", "nbody", "samplesort", "farm"];

export default {
  "stencil-1d": (r) => flat(r, stencil(r, [r.int(4, 9)], 5)),
  "stencil-2d-index-file": (r) => ({ ...flat(r, stencil(r, [r.int(3, 4), r.int(3, 4)], 4)), perRank: true }),
  "stencil-2d-multicore-energy": (r) => multicore(r, stencil(r, [4, r.int(3, 5)], 3), 4, ["plugin:host_energy"]),
  "stencil-3d-torus": (r) => ({ platform: torus(r, [4, 4, 4]), trace: stencil(r, [4, 4, 4], 2) }),
  "master-worker": (r) => flat(r, masterWorker(r, r.int(5, 12), 4)),
  "master-worker-any-source": (r) => flat(r, masterWorker(r, r.int(5, 12), 4, true)),
  "master-worker-across-sites-LV08": (r) => ({
    platform: sites(r, [4, 4, 4]),
    trace: masterWorker(r, 12, 3, true),
    cfg: ["network/model:LV08"],
  }),
  "wavefront-imbalanced": (r) => flat(r, wavefront(r, r.int(3, 4), r.int(3, 4), 3)),
  "wavefront-eager": (r) =>
    flat(r, wavefront(r, 4, 3, 3), ["smpi/async-small-thresh:262144", "smpi/send-is-detached-thresh:262144"]),
  "wavefront-dragonfly": (r) => ({ platform: dragonfly(r, [2, 2, 3, 2]), trace: wavefront(r, 6, 4, 3) }),
  cg: (r) => flat(r, cg(r, 8, 5)),
  "cg-fat-tree-rdb": (r) => ({
    platform: fatTree(r, [4, 8], [1, 2], [1, 2]),
    trace: cg(r, 32, 2),
    cfg: ["smpi/allreduce:rdb"],
  }),
  "cg-multicore": (r) => multicore(r, cg(r, 16, 3), 4),
  "cg-ompi": (r) => flat(r, cg(r, 16, 3), ["smpi/coll-selector:ompi", "smpi/bcast:binomial_tree"]),
  "fft-transpose": (r) => flat(r, fft(r, r.pick([8, 12, 16]), 3)),
  "fft-uneven-transpose-two-sites": (r) => ({ platform: sites(r, [5, 5]), trace: fft(r, 10, 2, "alltoallv") }),
  "fft-fat-tree-pair": (r) => ({
    platform: fatTree(r, [4, 4, 2], [1, 2, 2], [1, 1, 1]),
    trace: fft(r, 32, 2),
    cfg: ["smpi/alltoall:pair"],
  }),
  "fft-torus-mpich": (r) => ({
    platform: torus(r, [4, 4], loopback(r)),
    trace: fft(r, 16, 2),
    cfg: ["smpi/coll-selector:mpich", "smpi/bcast:binomial_tree", "smpi/reduce:binomial"],
  }),
  ...family(PROGRAMS, (program) => [
    `recorded-${program}`,
    async (r) => flat(r, await record(r, program, r.int(4, 7))),
  ]),
  ...family(PROGRAMS, (program) => [
    `recorded-${program}-multicore`,
    async (r) => multicore(r, await record(r, program, r.pick([8, 12])), 4),
  ]),
};
