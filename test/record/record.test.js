// Records real runs of scenes.c and ring.F90, and replays them.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { csvParse } from "d3-dsv";
import { afterAll, describe, expect, test } from "vitest";
import { diskFiles } from "../../node/files.ts";
import { compilerOf, findLauncher } from "../../node/traces/launchers.ts";
import { preloading } from "../../node/traces/preloading.ts";
import { replaySetup } from "../../simulation/simulate.ts";
import { Simulation } from "../../simulation/simulation.ts";
import { predefinedType } from "../../smpi/datatypes/predefined.ts";
import { DIST, finishTimes, flatCluster, near, needs, ROOT, temporaryFolder, traceOf, writeFiles } from "../helpers.js";

const env = {
  ...process.env,
  FORCE_COLOR: "0",
  OMPI_ALLOW_RUN_AS_ROOT: "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
  OMPI_MCA_rmaps_base_oversubscribe: "1",
};
const RANKS = [0, 1, 2, 3];
const built = mkdtempSync(join(tmpdir(), "ranksim-test-"));
afterAll(() => rmSync(built, { recursive: true, force: true }));

function build(name, compiler, ...words) {
  if (!readdirSync(built).includes(name)) execFileSync(compiler, [...words, "-o", name], { cwd: built, stdio: "pipe" });
  return join(built, name);
}

const scenes = (mpi) => build(`scenes-${mpi}`, `mpicc.${mpi}`, join(ROOT, "test/record/scenes.c"));

/** A compiler that copies the library, which is built once, and must build without warnings. */
function quickCompiler(mpi) {
  const source = join(ROOT, "native/recorder/recorder.c");
  const library = build(`${mpi}.so`, `mpicc.${mpi}`, "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", source);
  writeFileSync(join(built, `cc-${mpi}`), `#!/bin/sh\nuntil [ "$1" = -o ]; do shift; done\ncp "${library}" "$2"\n`, {
    mode: 0o755,
  });
  return join(built, `cc-${mpi}`);
}

const ranksim = (cwd, ...words) =>
  new Promise((resolve) => {
    execFile(process.execPath, [join(DIST, "cli.js"), ...words], { cwd, env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });

async function record(mpi, program, { flags = [], replayFlags = [], folder = temporaryFolder() } = {}) {
  const launch = [`mpirun.${mpi}`, "-np", "4", ...program];
  const run = await ranksim(
    folder,
    "record",
    "-o",
    "a.rtrace",
    "--mpicc",
    quickCompiler(mpi),
    ...flags,
    "--",
    ...launch,
  );
  expect(run).toMatchObject({ status: 0 });
  expect(readdirSync(folder).filter((name) => name.includes("rtrace"))).toEqual(["a.rtrace"]);
  // SimGrid's collectives send each block straight to its rank, so their bytes follow from the recorded sizes.
  const replayed = await ranksim(
    folder,
    "replay",
    "a.rtrace",
    "--cfg",
    "timing:simgrid",
    "-o",
    "a.csv",
    ...replayFlags,
  );
  expect(replayed).toMatchObject({ status: 0 });
  const lines = readFileSync(join(folder, "a.rtrace"), "utf8").trim().split("\n");
  const messages = csvParse(readFileSync(join(folder, "a.csv"), "utf8")).filter(({ kind }) => kind === "message");
  return {
    folder,
    stderr: run.stderr,
    /** A rank's lines of some actions, without the rank. */
    lines: (rank, actions) =>
      lines
        .filter((line) => new RegExp(`^${rank} (${actions})( |$)`).test(line))
        .map((line) => line.trim().split(/ +/).slice(1).join(" ")),
    /** "from>to:bytes" for each of the program's messages that has this tag. */
    tagged: (wanted) =>
      messages
        .filter(({ tag, collective }) => !collective && Number(tag) === wanted)
        .map(({ rank, destination, bytes }) => `${rank}>${destination}:${bytes}`)
        .sort(),
    bytesOf: (name) => messages.reduce((sum, { collective, bytes }) => sum + (collective === name ? +bytes : 0), 0),
  };
}

/** What `tagged` gives if each of these ranks sends to the next. */
const ring = (ranks, bytes) => ranks.map((rank, i) => `${rank}>${ranks[(i + 1) % ranks.length]}:${bytes}`).sort();

/** The sum of the first field of these lines. */
const sumOf = (lines) => lines.reduce((sum, line) => sum + Number(line.split(" ")[1]), 0);

/** One of the windows is shared, so its ranks must be together. */
const ON_ONE_HOST = { replayFlags: ["--platform", "laptop"] };

function expectWindows({ tagged, lines }) {
  const [, int] = lines(0, "predefined")[0].split(" ");
  const [, column] = lines(0, "vector")[0].split(" ");
  const ints = (count, times) => Array(times).fill(`${count} ${int}`).join(" ");
  const epoch = ["win_post 0 0 3 1 1", "win_start 0 0 1 1 1", `put 0 -1 1 ${ints(6, 2)}`, "win_complete 0"];
  expect(lines(0, "win_\\w+|put|get|fetch|\\w*accumulate|compare_and_swap|wait")).toEqual([
    ...["win_create 0 0", "win_fence 0 1 0", `put 0 -1 1 1 ${column} 3 ${int}`, `get 0 -1 1 ${ints(4, 2)}`],
    ...[`accumulate 0 -1 1 ${ints(5, 2)}`, `put 0 -1 -2 ${ints(1, 2)}`, "win_fence 0 0 1"],
    ...[...epoch, "win_wait 0", ...epoch, "win_test 0 1", "win_free 0"],
    ...["win_create 0 0", "win_lock 0 1 1", `get_accumulate 0 -1 1 ${ints(7, 3)}`, "win_flush 0 1 0"],
    ...[`fetch 0 -1 1 ${ints(1, 2)}`, "win_flush 0 1 1", `compare_and_swap 0 -1 1 ${ints(1, 3)}`, "win_unlock 0 1"],
    ...["win_lock 0 -1 0", `put 0 0 1 ${ints(8, 2)}`, `get 0 1 1 ${ints(9, 2)}`, `accumulate 0 2 1 ${ints(10, 2)}`],
    ...[`get_accumulate 0 3 1 ${ints(11, 3)}`, "wait 0 1 2 3", "win_flush 0 -1 1", "win_flush 0 -1 0"],
    ...["win_unlock 0 -1", "win_free 0", "win_create_shared 0 0", "win_free 0", "win_create 0 0", "win_free 0"],
  ]);
  expect(lines(0, "spin")).toHaveLength(1);
  // A compare-and-swap sends two ints.
  const bytes = (pair) => sumOf(tagged(-1).flatMap((each) => (each.startsWith(pair) ? each.replace(":", " ") : [])));
  expect([bytes("0>1"), bytes("1>0")]).toEqual([
    4 * (3 + 5 + 6 + 6 + 7 + 2 + 8 + 10 + 11),
    4 * (4 + 7 + 1 + 1 + 9 + 11),
  ]);
}

function expectPersistent({ bytesOf, tagged }) {
  expect([bytesOf("ialltoall"), bytesOf("igather")]).toEqual([2 * 4 * 3 * 3 * 8, 2 * 3 * 5 * 4]);
  expect(tagged(1)).toEqual(ring(RANKS, 48));
}

function expectCommunicators({ tagged }) {
  expect(tagged(101)).toEqual([...ring([2, 0], 4), ...ring([3, 1], 4)].sort());
  expect(tagged(102)).toEqual(ring([3, 2, 1], 4));
  expect(tagged(103)).toEqual(ring([3, 0, 1], 4));
  expect(tagged(104)).toEqual(ring([3, 0, 1], 4));
  expect(tagged(105)).toEqual(ring([3, 2, 1, 0], 4));
  expect(tagged(106)).toEqual(RANKS.flatMap((rank) => ring([rank], 4)));
  expect(tagged(107)).toEqual([...ring([0, 1], 4), ...ring([2, 3], 4)]);
  expect(tagged(108)).toEqual(ring(RANKS, 4));
}

function expectDatatypes({ tagged, lines }) {
  const column = 10 * 2 * 8;
  // Of 8 × 6 elements, the darray gives rows 0 to 2, 6 and 7, and half of the columns.
  const darray = 5 * 3 * 4;
  const sizes = [column, 6 * 4, 3 * 2, 3 * 12, 8 * 4, 10, column + 2 * 8, 6 * 4, darray, column, column, 7, column];
  expect(sizes.map((_, i) => tagged(i + 1))).toEqual(sizes.map((bytes) => ring(RANKS, bytes)));
  expect(lines(0, "vector")[0]).toMatch(/^vector \d+ \d+ 10 2 16$/);
  expect(lines(0, "subarray")).toEqual([expect.stringMatching(/ 1 8 6 3 2 1 4$/)]);
  expect(lines(0, "pack")).toHaveLength(1);
}

function expectCollectives({ bytesOf, lines }) {
  // Those whose bytes do not depend on the algorithm, and one whose only algorithm sends each rank's data to each.
  const bytes = {
    iallreduce: 4 * 3 * 100 * 8,
    reduce: 3 * 10 * 4,
    allgather: 4 * 3 * 3 * 4,
    allgatherv: 3 * (1 + 2 + 3 + 4) * 4,
    alltoall: 4 * 3 * 6 * 4,
    alltoallv: 3 * (1 + 2 + 3 + 4) * 4,
    ialltoallv: 3 * (1 * 1 + 2 * 2 + 3 * 4 + 4 * 8),
    gather: 3 * 2 * 4,
    gatherv: (2 + 3 + 4) * 4,
    scatter: 3 * 7 * 4,
    scatterv: (2 + 3 + 4) * 8,
    neighbor_alltoall: 2 * 3 * 5 * 4,
    neighbor_allgatherv: (1 + 2 + 3 + 4) * 4,
    neighbor_allgather: 4 * 9 * 4,
  };
  expect(Object.fromEntries(Object.keys(bytes).map((name) => [name, bytesOf(name)]))).toEqual(bytes);
  const [, int] = lines(2, "predefined")
    .findLast((line) => line.includes('"MPI_INT"'))
    .split(" ");
  expect(lines(2, "bcast|scan|exscan|reduce_scatter")).toEqual([
    `bcast 0 1 10 ${int}`,
    `scan 0 1 10 ${int} 10 ${int}`,
    `exscan 0 1 10 ${int} 10 ${int}`,
    `reduce_scatter 0 1 10 ${int} 3 ${int} 1 2 3 4`,
    `reduce_scatter 0 1 20 ${int} 5 ${int} 5 5 5 5`,
  ]);
}

describe("MPICH", () => {
  const test = needs("mpirun.mpich");
  const scene = (names, options) => record("mpich", [scenes("mpich"), ...names.split(" ")], options);

  test("every way to send, receive and complete keeps its message", async () => {
    const { tagged, lines } = await scene("messages");
    for (const tag of [1, 2, 3, 4, 7, 8, 9]) expect(tagged(tag)).toEqual(ring(RANKS, 8 * tag));
    // The persistent requests' type is freed before they start, and another takes its handle.
    expect(tagged(5)).toEqual([...ring(RANKS, 5 * 8), ...ring(RANKS, 5 * 8)].sort());
    expect(tagged(6)).toEqual(ring(RANKS, 12 * 4));
    expect(lines(0, "send").map((line) => line.at(-1))).toEqual(["0", "1", "2", "3", "0"]);
    expect(lines(0, "waitany|testany").map((line) => line.split(" ").length - 2)).toEqual([4, 3]);
    expect(lines(0, "forget")).toHaveLength(1);
  });

  test("wildcards keep their match, requests of one handle their identity, and a cancelled receive takes nothing", async () => {
    const { tagged, lines } = await scene("wildcards cancel");
    expect([11, 12, 13, 1].flatMap(tagged)).toEqual(["1>0:8", "2>0:16", "3>0:24", "1>0:8"]);
    expect(lines(0, "irecv|probe|recv")).toEqual([
      "irecv 0 0 -1 13 3 1 3 13",
      "irecv 0 1 2 -1 3 1 2 12",
      "probe 0 -1 -1 1 11",
      "recv 0 -1 -1 3 1 1 11",
      expect.stringMatching(/^irecv 0 \d -2 1 1 1$/),
      "recv 0 1 1 1 1",
    ]);
    expect(lines(1, "wait")).toEqual(["wait 2", "wait 0 1"]);
  });

  test("datatypes, communicators and collectives, in a folder with a space in its name", async () => {
    const folder = join(temporaryFolder(), "my runs");
    mkdirSync(folder);
    const recorded = await scene("datatypes communicators collectives", { folder });
    expectDatatypes(recorded);
    expectCommunicators(recorded);
    expectCollectives(recorded);
  });

  test("an intercommunicator", async () => {
    const { tagged, bytesOf, lines } = await scene("intercommunicator");
    expect(tagged(101)).toEqual(["2>3:44"]);
    expect(tagged(102)).toEqual(ring([3, 0, 1, 2], 4));
    // After the merge, ranks 0 and 1 are 1 and 2.
    expect(tagged(103)).toEqual(["0>1:4", "1>0:4"]);
    expect(["gather", "scatterv", "alltoall"].map(bytesOf)).toEqual([12 * 4, 13 * 4, 2 * 3 * 16 * 4]);
    expect(RANKS.map((rank) => lines(rank, "bcast")[0].split(" ").slice(2, 4).join())).toEqual([
      "-2,0",
      "-3,1000",
      "-2,0",
      "1,1000",
    ]);
  });

  test("computation is processor time at the stated speed, between polls too, and without spinning", async () => {
    const { lines, stderr } = await scene("computation", { flags: ["--speed", "10Gf", "--regions"] });
    expect(lines(0, "speed|timed")).toEqual(["speed 10000000000"]);
    const seconds = (rank) => lines(rank, "compute").reduce((sum, line) => sum + line.split(" ")[1] / 10e9, 0);
    // The program works by the same clock, so load on the machine does not change these.
    expect([0, 1, 2].map(seconds)).toEqual([0.05, 0, 0.03].map((each) => expect.closeTo(each, 2)));
    expect(stderr).toContain("warning: 1 of the ranks computed for notable time between failed polls");
    expect(lines(1, "i?probe")).toEqual(["probe 0 0 1"]);
    expect(lines(0, "enter|leave")).toEqual(["enter 0", "leave"]);
    expect(JSON.parse(lines(0, "name")[0].slice("name 0".length))).toBe('the "work" éé');
    const times = lines(0, "compute").flatMap((line) => line.split(" ").slice(2).map(Number));
    expect(times).toEqual(times.toSorted((a, b) => a - b));
    // Rank 1's message cannot have come before rank 0 had worked.
    expect(Number(lines(1, "compute").at(-1).split(" ")[2])).toBeGreaterThan(times[3]);
    expect(times[3]).toBeGreaterThan(0.05e9);
  });

  test("waiting for a buffer is not computation, sleep is kept, and the ranks of a host share a clock", async () => {
    const { lines } = await scene("idling");
    expect(lines(0, "speed|timed")).toEqual(["timed 1000000000"]);
    const computations = (rank) => lines(rank, "compute").map((line) => line.split(" ").slice(1).map(Number));
    expect(computations(0).reduce((sum, [flops]) => sum + flops / 1e9, 0)).toBeCloseTo(0, 2);
    expect(lines(0, "send|buffer_flush")).toEqual(["send 0 1 1 4194304 0 2", "buffer_flush"]);
    expect(sumOf(lines(1, "sleep"))).toBeCloseTo(0.2, 1);
    // No rank leaves the last barrier before all have entered it.
    const entered = RANKS.map((rank) => computations(rank).at(-2)[2]);
    const left = RANKS.map((rank) => computations(rank).at(-1)[1]);
    expect(Math.min(...left)).toBeGreaterThan(Math.max(...entered));
  });

  test("waiting for threads is computation, for a child is sleep, and a back-off is sleep unless a poll succeeds", async () => {
    const { lines } = await scene("blocking");
    expect(sumOf(lines(0, "compute")) / 1e9).toBeCloseTo(0.2, 1);
    const asleep = RANKS.map((rank) => sumOf(lines(rank, "sleep")));
    expect([asleep[0], asleep[2], asleep[3]]).toEqual(near([0, 0, 0.1], 1));
    // The child's own waits for a core cannot be told from its work.
    expect(asleep[1]).toBeGreaterThan(0.09);
  });

  test("longer sleeps between polls are kept, though a poll succeeds", async () => {
    const { lines } = await scene("pacing");
    expect([0, 1].map((rank) => sumOf(lines(rank, "sleep")))).toEqual(near([0.2, 0.2], 1));
  });

  test("the kernel's time in reads is not computation, though they never block", async () => {
    const { lines } = await scene("reading");
    expect([sumOf(lines(0, "sleep")), sumOf(lines(0, "compute")) / 1e9]).toEqual(near([0.2, 0], 1));
  });

  test("waiting for a core is not sleep", async () => {
    const [core] = /(?<=Cpus_allowed_list:\s+)\d+/.exec(readFileSync("/proc/self/status", "utf8"));
    const { lines } = await record("mpich", ["taskset", "-c", core, scenes("mpich"), "crowded"]);
    // The four ranks share one core, so each waits for it about three times as long as it works.
    expect(RANKS.map((rank) => sumOf(lines(rank, "sleep")))).toEqual(near([0, 0, 0, 0], 1));
    expect(RANKS.map((rank) => sumOf(lines(rank, "compute")) / 1e9)).toEqual(near([0.1, 0.1, 0.1, 0.1], 1));
  });

  test("every one-sided call", async () => expectWindows(await scene("windows", ON_ONE_HOST)));

  test("persistent collectives, Isendrecv and a communicator from a group", async () => {
    const recorded = await scene("persistent mpi4");
    expectPersistent(recorded);
    expect([2, 3, 4].map(recorded.tagged)).toEqual([8, 12, 4].map((bytes) => ring(RANKS, bytes)));
  });

  test("large-count forms, with their datatypes and a count past 2^32", async () => {
    const { tagged, lines, bytesOf, stderr } = await scene("large");
    const sizes = [10 * 2 * 8, 10, 4 + 2 * 8, 6 * 4, 5 * 3 * 4, 4];
    expect(sizes.map((_, i) => tagged(i + 1))).toEqual(sizes.map((bytes) => ring(RANKS, bytes)));
    expect(lines(0, "subarray")).toEqual([expect.stringMatching(/ 1 8 6 3 2 1 4$/)]);
    expect(lines(0, "pack")).toHaveLength(1);
    expect(bytesOf("alltoallv")).toBe(3 * (1 + 2 + 3 + 4) * 4);
    expect(lines(0, "send")).toEqual([`send 0 -2 0 ${3 * 2 ** 31} 0 0`]);
    expect(tagged(-1)).toEqual(ring(RANKS, 24));
    expect(stderr).not.toContain("warning");
  });

  test("each call that is taken over is taken over in its large-count form too", () => {
    quickCompiler("mpich");
    const symbolsOf = (path) =>
      execFileSync("nm", ["-D", "--defined-only", path], { encoding: "utf8" }).match(/\bMPI_\w+/g);
    const library = /\S+libmpich\.so\S*(?= \()/.exec(execFileSync("ldd", [scenes("mpich")], { encoding: "utf8" }))[0];
    const ours = symbolsOf(join(built, "mpich.so"));
    const wanted = symbolsOf(library).filter((name) => name.endsWith("_c") && ours.includes(name.slice(0, -2)));
    expect(wanted.length).toBeGreaterThan(100);
    expect(wanted.filter((name) => !ours.includes(name))).toEqual([]);
  });

  test("what is left out is named by record, and refused by replay", async () => {
    const { stderr, folder } = await scene("unrecorded", { replayFlags: ["--cfg", "replay/allow-missing-calls:yes"] });
    const lack =
      "lacks communication of its run: MPI_Pready (4), MPI_Precv_init (4), MPI_Psend_init (4), MPI_Startall (8)";
    expect(stderr).toContain(lack);
    expect(stderr).toContain("warning: 4 of the calls came from further threads");
    expect(await ranksim(folder, "replay", "a.rtrace")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(lack),
    });
  });

  /** Records two ranks of a program in programs/, as a.rtrace. */
  async function recordPair(name) {
    const program = build(name, "mpicc.mpich", join(ROOT, `test/record/programs/${name}.c`));
    const folder = temporaryFolder();
    const words = ["-o", "a.rtrace", "--mpicc", quickCompiler("mpich"), "--", "mpirun.mpich", "-np", "2", program];
    expect(await ranksim(folder, "record", ...words)).toMatchObject({ status: 0 });
    return folder;
  }

  const timeOf = async (folder) =>
    JSON.parse((await ranksim(folder, "replay", "a.rtrace", "--json")).stdout).simulatedTime;

  test("a study of a program that only puts recommends the network that meets the deadline", async () => {
    const folder = await recordPair("put");
    // Ten puts of 8 MB take at least 640 ms at 1 Gb/s, and a hundredth of that at 100.
    writeFiles(folder, {
      "p.xml": flatCluster({ speed: "10Gf", bw: `\${bw}`, lat: "10us" }),
      "s.yaml": `trace: a.rtrace
platform: p.xml
cfg: { timing: simgrid }
vary:
  net: { slow: { bw: 1Gbps, cost: 1000 }, fast: { bw: 100Gbps, cost: 9000 } }
price: { fixed: "\${cost}" }
deadline: 100ms
`,
    });
    const { stdout } = await ranksim(folder, "study", "s.yaml", "-o", "out");
    expect(stdout).toMatch(/^slow +7\d\d\.?\d* ms .*late\nfast .*recommended$/m);
  });

  test("a large-count send takes as long as a plain one of that size", async () => {
    const folder = await recordPair("large");
    writeFiles(folder, { "t.txt": traceOf(["send 1 0 80000000", "recv 0 0 80000000"]) });
    const { simulatedTime } = JSON.parse((await ranksim(folder, "replay", "t.txt", "--json")).stdout);
    expect(await timeOf(folder)).toBeCloseTo(simulatedTime, 2);
  });

  test("a second of sleep takes a second on hosts that are ten times as fast", async () => {
    expect(await timeOf(await recordPair("sleep"))).toBeCloseTo(1, 1);
  });
});

needs("mpirun.openmpi")("Open MPI's runs are recorded alike", async () => {
  const recorded = await record("openmpi", [scenes("openmpi"), "datatypes", "communicators", "collectives"]);
  expectDatatypes(recorded);
  expectCommunicators(recorded);
  expectCollectives(recorded);
  expectWindows(await record("openmpi", [scenes("openmpi"), "windows"], ON_ONE_HOST));
  expectPersistent(await record("openmpi", [scenes("openmpi"), "persistent"]));
});

async function replayOnStorage(path) {
  const simulation = new Simulation(await replaySetup(path, { platform: "parallel-fs", explain: true }, diskFiles));
  const result = simulation.advance(Number.POSITIVE_INFINITY);
  const { disks } = simulation.main.timeline().storage;
  return { result, load: disks.map(({ requests, bytesRead, bytesWritten }) => [requests, bytesRead, bytesWritten]) };
}

needs("mpirun.mpich")(
  "recorded MPI-IO replays with the requests and bytes of the program itself",
  async () => {
    const [folder, source] = [temporaryFolder(), join(ROOT, "test/c/suite/files.c")];
    const launch = ["mpirun.mpich", "-np", "4", build("files", "mpicc.mpich", source)];
    const run = await ranksim(folder, "record", "-o", "a.rtrace", "--mpicc", quickCompiler("mpich"), "--", ...launch);
    expect(run).toMatchObject({ status: 0 });
    expect(run.stderr.match(/MPI_File_\w+/g)).toEqual(["MPI_File_get_position_shared"]);
    const flags = ["--np", "4", "--platform", "parallel-fs", "--json", "-o", "b.rtrace"];
    const direct = JSON.parse((await ranksim(folder, "run", source, ...flags)).stdout);
    const [recorded, simulated] = await Promise.all(
      ["a", "b"].map((name) => replayOnStorage(join(folder, `${name}.rtrace`))),
    );
    // The simulated run's own trace stands for it, as it takes just as long.
    expect(finishTimes(simulated.result)).toEqual(near(finishTimes(direct)));
    expect(simulated.load.some(([, read, written]) => read > 0 && written > 0)).toBe(true);
    expect(recorded.load).toEqual(simulated.load);
    expect(recorded.result).toMatchObject({ status: "finished", algorithms: direct.algorithms });
  },
  60_000,
);

for (const mpi of ["mpich", "openmpi"]) {
  needs(`mpif90.${mpi}`)(`a Fortran program with mpi_f08 is recorded with ${mpi}`, async () => {
    const program = build(`ring-${mpi}`, `mpif90.${mpi}`, "-DF08", join(ROOT, "test/record/ring.F90"));
    const { tagged, bytesOf } = await record(mpi, [program]);
    expect(tagged(101)).toEqual(ring([3, 2, 1, 0], 800));
    expect(tagged(-1)).toEqual(ring([3, 2, 1, 0], 7 * 8));
    // Making the window gathers an address of each rank.
    expect(bytesOf("allgather")).toBe(4 * 3 * (5 * 8 + 8));
  });
}

needs("mpirun.openmpi")("a recorder of the other MPI says so, and does not crash", async () => {
  const words = ["-o", "a.rtrace", "--mpicc", quickCompiler("openmpi"), "--", scenes("mpich")];
  const { status, stderr } = await ranksim(temporaryFolder(), "record", ...words);
  expect([status, stderr]).toEqual([1, expect.stringContaining("built for Open MPI, but the program uses MPICH")]);
});

needs("mpirun.openmpi")("each launcher gets its own compiler", () => {
  const [mpich, openmpi] = ["mpirun.mpich", "mpirun.openmpi"].map(findLauncher);
  expect([mpich, openmpi].map(compilerOf)).toEqual(
    [/mpicc\.mpich$/, /mpicc\.openmpi$/].map((name) => expect.stringMatching(name)),
  );
});

describe("beside the user's own settings of the ranks' environment", () => {
  /** Each rank of preloaded.c fails unless the user's library has seen its barrier. */
  async function expectBoth(mpi, commandOf, name = "runs") {
    const source = join(ROOT, "test/record/programs/preloaded.c");
    const tool = build(`tool-${mpi}.so`, `mpicc.${mpi}`, "-DTOOL", "-shared", "-fPIC", source);
    const app = build(`preloaded-${mpi}`, `mpicc.${mpi}`, source);
    const folder = join(temporaryFolder(), name);
    writeFiles(folder, {
      ".openmpi/mca-params.conf": `mca_base_env_list = A=1,LD_PRELOAD=${tool}\nmca_base_env_list_delimiter = ,\n`,
    });
    // This stands in for ssh. It runs the other node's daemon here, without the caller's environment.
    const remote = `#!/bin/sh\nwhile [ "\${1#-}" != "$1" ]; do shift; done\nshift\ntouch reached\nexec env -i PATH="$PATH" sh -c "$*"\n`;
    writeFileSync(join(built, "remote"), remote, { mode: 0o755 });
    const command = commandOf(tool, app, folder).split(/ +/);
    const run = await ranksim(folder, "record", "-o", "a.rtrace", "--mpicc", quickCompiler(mpi), "--", ...command);
    expect(run).toMatchObject({ status: 0 });
    expect(readFileSync(join(folder, "a.rtrace"), "utf8").match(/^\d barrier/gm)).toEqual(["0 barrier", "1 barrier"]);
    return folder;
  }

  needs("mpirun.openmpi").each([
    (tool, app) => `mpirun.openmpi -x LD_PRELOAD=${tool} -np 1 ${app} : -x LD_PRELOAD=${tool} -np 1 ${app}`,
    (tool, app) => `mpirun.openmpi --mca mca_base_env_list LD_PRELOAD=${tool};A=1 -np 2 ${app}`,
    (tool, app) => `env OMPI_MCA_mca_base_env_list=LD_PRELOAD=${tool} mpirun.openmpi -np 2 ${app}`,
    (_, app, home) => `env HOME=${home} mpirun.openmpi -np 2 ${app}`,
    (tool) => `mpirun.openmpi -x LD_PRELOAD=${tool} -wdir ${built} -np 2 preloaded-openmpi`,
    (tool) => `mpirun.openmpi -x LD_PRELOAD=${tool} --path ${built} -np 2 preloaded-openmpi`,
    (tool, app) => `mpirun.openmpi -np 2 env LD_PRELOAD=${tool} ${app}`,
  ])("Open MPI: %s", (commandOf) => expectBoth("openmpi", commandOf));

  needs("mpirun.openmpi").each(["runs", "Zoë's runs"])("Open MPI's other nodes, from the folder %s", async (name) => {
    const launcher = `mpirun.openmpi --mca plm_rsh_agent ${join(built, "remote")} --host 127.0.0.2:2`;
    const folder = await expectBoth("openmpi", (tool, app) => `${launcher} -x LD_PRELOAD=${tool} -np 2 ${app}`, name);
    expect(readdirSync(folder)).toContain("reached");
  });

  needs("mpirun.mpich").each([
    (tool, app) => `mpirun.mpich -genv LD_PRELOAD ${tool} -np 2 ${app}`,
    (tool, app) => `mpirun.mpich -genvnone -genv LD_PRELOAD=${tool} -np 2 ${app}`,
    (tool, app) =>
      `mpirun.mpich -env LD_PRELOAD ${tool} -envlist HOME ${app} : -envnone -env LD_PRELOAD=${tool} ${app}`,
  ])("MPICH: %s", (commandOf) => expectBoth("mpich", commandOf));

  test.each([
    ["--export=ALL", "--export=ALL"],
    ["--export=NONE", "--export=LD_PRELOAD,V"],
    ["--export A,B=1", "--export A,B=1,LD_PRELOAD,V"],
    ["--export=ALL,LD_PRELOAD=a.so", "--export=ALL,LD_PRELOAD=a.so:OURS,V"],
    ["env LD_PRELOAD=/lib/libmpi.so.40", "env LD_PRELOAD=OURS:/lib/libmpi.so.40"],
  ])("srun %s", (given, wanted) => {
    const folder = temporaryFolder();
    const { command } = preloading("/bin/srun", ["srun", ...given.split(" "), "app"], folder, { V: "1" });
    expect(command.join(" ").replace(`${folder}/libranksim-recorder.so`, "OURS")).toBe(`srun ${wanted} app`);
  });
});

test.each([
  ["TERM", 143],
  ["HUP", 129],
])("SIG%s leaves no folder, while the recorder is built or the program runs", async (signal, status) => {
  const script = join(temporaryFolder(), "stop");
  writeFileSync(script, `#!/bin/sh\nkill -${signal} $PPID\nexec sleep 100\n`, { mode: 0o755 });
  for (const compiler of [script, "true"]) {
    const folder = temporaryFolder();
    expect(await ranksim(folder, "record", "-o", "a.rtrace", "--mpicc", compiler, "--", script)).toMatchObject({
      status,
    });
    expect(readdirSync(folder)).toEqual([]);
  }
});

const file = (name, text) => `printf '${text}' > "$RANKSIM_RECORD_DIR/${name}.rtrace";`;
const whole = (rank, job = 1) => file(`${rank}.host.${job}`, `${rank} rtrace 1 2\\n${rank} end 1\\n`);

test.each([
  ["exit 7", 7, "sh ended with status 7, so a.rtrace was not written"],
  ["trap 'exit 0' TERM; kill $PPID; while :; do sleep 0.05; done", 143, "sh ended with status 143"],
  ["true", 2, "nothing was recorded"],
  [whole(0), 2, "there is no file from rank 1 of 2"],
  [whole(0) + file("1.host.1", "1 rtrace 1 2\\n"), 2, "the recording of rank 1 stops before MPI_Finalize"],
  [whole(0) + whole(0, 2), 2, "the command started 2 MPI jobs"],
])("a run that leaves no whole trace keeps the old one: %#", async (script, status, message) => {
  const folder = temporaryFolder();
  writeFiles(folder, { "a.rtrace": "old" });
  const run = await ranksim(folder, "record", "-o", "a.rtrace", "--mpicc", "true", "--", "sh", "-c", script);
  expect(run).toMatchObject({ status, stderr: expect.stringContaining(message) });
  expect(readdirSync(folder)).toEqual(["a.rtrace"]);
  expect(readFileSync(join(folder, "a.rtrace"), "utf8")).toBe("old");
});

test("the recorder names only predefined types that a replay knows, by their size", () => {
  const source = readFileSync(join(ROOT, "native/recorder/datatypes.c"), "utf8");
  const listed = [...source.matchAll(/\[(\d+)\] = ([^,]+),/g)].flatMap(([, size, names]) =>
    names.match(/\w+/g).map((name) => [name, Number(size)]),
  );
  expect(listed.length).toBeGreaterThan(50);
  expect(listed.map(([name]) => [name, predefinedType(`MPI_${name}`).size])).toEqual(listed);
});
