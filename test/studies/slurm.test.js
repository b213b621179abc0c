// The Slurm executor against a mock. .ci/slurm runs it against the real thing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { shellWord } from "../../base/quoting.ts";
import { SlurmError } from "../../node/study/slurm/client.ts";
import { obstacle } from "../../node/study/slurm/states.ts";
import { CLI, programOf } from "../cli/cli.js";
import { needs, ROOT, temporaryFolder, writeFiles } from "../helpers.js";

const MOCK = join(ROOT, "test/studies/slurm-mock.js");
const ODD_NAME = `it's 100%j "of" $(it) \`a\`;\n#SBATCH`;

/** A cluster, and a study whose run n takes n seconds, for n from 1 to `count`. */
function cluster(count, { maxArraySize = 1001, ...settings } = {}) {
  const top = temporaryFolder();
  const [folder, bin, file] = [ODD_NAME, "bin", "cluster.json"].map((name) => join(top, name));
  const numbers = Array.from({ length: count }, (_, i) => i + 1);
  writeFiles(top, { "cluster.json": JSON.stringify({ tasks: [], submissions: [], maxArraySize, ...settings }) });
  writeFiles(folder, {
    "s.yaml": `trace: t\${n}.txt\nplatform: p.xml\nvary: { n: [${numbers}] }\n`,
    "p.xml": '<platform version="4.1"><zone id="z" routing="Full"><host id="a" speed="1Gf"/></zone></platform>',
    ...Object.fromEntries(numbers.map((n) => [`t${n}.txt`, `0 compute ${n}e9\n`])),
  });
  for (const name of ["sbatch", "squeue", "scancel", "scontrol"]) {
    const mock = [process.execPath, MOCK, file, name].map(shellWord).join(" ");
    // What never changes is answered without starting Node.js.
    const cases = `--version) ;; show) echo "MaxArraySize    = ${maxArraySize}" ;; *) exec ${mock} "$@" ;;`;
    writeFiles(bin, { [name]: `#!/bin/sh\ncase $1 in ${cases} esac\n` });
    chmodSync(join(bin, name), 0o755);
  }
  function start(flags = [], variables = {}) {
    const env = { PATH: bin + delimiter + process.env.PATH, RANKSIM_SLURM_POLL: "0.001", ...variables };
    const words = [CLI, "study", "s.yaml", "-o", "out", "--json", "--executor", "slurm", ...flags];
    const child = spawn(process.execPath, words, { cwd: folder, env });
    const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]).then(
      ([[status], stdout, stderr]) => {
        const runs = stdout ? JSON.parse(stdout).runs : [];
        return { status, stderr, results: runs.map((run) => run.simulatedTime ?? run.status) };
      },
    );
    return { child, ended };
  }
  const state = () => JSON.parse(readFileSync(file, "utf8"));
  return {
    folder,
    start,
    state,
    run: (...args) => start(...args).ended,
    ends: () => state().tasks.map((t) => t.state),
  };
}

needs("cc")("the tasks of a native program work on copies, and their outcomes are reused", async () => {
  const { run, state, folder } = cluster(0);
  writeFiles(folder, {
    "s.yaml": "program: a.c\nnp: 1",
    "a.c": `#include <mpi.h>\n#include <stdio.h>\nint main(void) { int n; MPI_Init(0, 0);
      fscanf(fopen("n", "r"), "%d", &n); remove("n"); smpi_execute_flops(1e10 * n); return MPI_Finalize(); }`,
    n: "3",
  });
  const expected = { status: 0, results: [expect.closeTo(3, 3)] };
  expect([await run(), await run(), state().submissions.length]).toMatchObject([expected, expected, 1]);
  expect(readFileSync(join(folder, "n"), "utf8")).toBe("3");
});

test("arrays keep within MaxArraySize and --jobs, and odd paths and options stay text", async () => {
  const { run, state, folder } = cluster(3, { maxArraySize: 2 });
  const flags = ["--jobs", "5", "--sbatch", "comment=a b; $c", "--sbatch=--mem=1G"];
  expect(await run(flags)).toMatchObject({ status: 0, results: [1, 2, 3] });
  expect(state().submissions).toMatchObject([
    { range: "0-1%5", words: expect.arrayContaining(["--comment=a b; $c", "--mem=1G"]) },
    { range: "0-0%5", alongside: 0 },
  ]);
  expect(["runs", "slurm"].map((name) => readdirSync(join(folder, "out", name)).length)).toEqual([3, 0]);
});

test("under a submit limit tasks go in as others end, and a time limit is not tried again", async () => {
  const { run, state } = cluster(5, { maxSubmit: 2, fates: Array(5).fill("TIMEOUT") });
  const { results, stderr } = await run();
  expect(results).toEqual(Array(5).fill("timeout"));
  expect(stderr).toContain("task 100_0 on n1 reached Slurm's time limit");
  expect(state().submissions.map(({ range }) => range)).toEqual(["0-1", "0-0", "0-0", "0-0"]);
});

test("lost tasks are submitted again, but not for a late file or a failing squeue", async () => {
  const complaints = { squeue: ["", ...Array(11).fill("Unable to contact slurm controller")] };
  const { run, ends } = cluster(1, { fates: ["NODE_FAIL", "FORGOTTEN", "late"], complaints });
  const { status, results, stderr } = await run();
  expect([status, results, ends()]).toEqual([0, [1], ["NODE_FAIL", "FORGOTTEN", "COMPLETED"]]);
  expect(stderr.match(/squeue failed: Unable to contact/g)).toHaveLength(1);
});

test("a busy controller is asked again, and a task that cannot start is reported", async () => {
  const sbatch = ["Rate limit exceeded, please retry momentarily", "MaxJobCount limit reached"];
  const obstacles = [
    ["PENDING", "Priority"],
    ["PENDING", "QOSNotAllowed"],
    ["RESV_DEL_HOLD", "ReservationDeleted"],
  ];
  const { results, stderr } = await cluster(1, { complaints: { sbatch }, obstacles }).run();
  expect(results).toEqual([1]);
  expect(stderr.match(/(?<=holds tasks back: ).*/g)).toEqual(["QOSNotAllowed", "RESV_DEL_HOLD (ReservationDeleted)"]);
});

test("only the reasons that pass by themselves go unreported", () => {
  const passing = `None Priority Resources BeginTime Dependency JobArrayTaskLimit AssocGrpCpuLimit QOSGrpGRES
    AssocGrpCPURunMinutesLimit QOSMaxJobsPerUserLimit QOSMaxMemoryPerUser MaxCpuPerAccount AssocMaxJobsLimit`;
  const lasting = `AssocGrpCPUMinutesLimit QOSGrpBillingMinutes AssocGrpWallLimit QOSMinCpuNotSatisfied QOSMinMemory
    QOSNotAllowed AccountNotAllowed MaxMemPerLimit JobHeldAdmin JobHoldMaxRequeue PartitionTimeLimit ReqNodeNotAvail
    DependencyNeverSatisfied ReservationDeleted QOSMaxCpuPerJobLimit AssocMaxMemPerNode ReasonOfALaterRelease`;
  const reported = `${passing} ${lasting}`.split(/\s+/).filter((reason) => obstacle("PENDING", reason));
  expect(reported).toEqual(lasting.split(/\s+/));
  const held = ["RESV_DEL_HOLD", "REQUEUE_HOLD", "SPECIAL_EXIT", "STOPPED"];
  expect(held.map((state) => obstacle(state, "None"))).toEqual(held);
});

test.each([
  ["Communication connection failure", true],
  ["Requested nodes are busy", true],
  ["Invalid qos specification", false],
])("whether sbatch is tried again after %j is %s", (complaint, mayPass) => {
  expect(new SlurmError("sbatch", `Batch job submission failed: ${complaint}`).mayPass).toBe(mayPass);
});

test("a node that cannot see the folder is named", async () => {
  const { run, folder } = cluster(1, { fates: Array(3).fill("unshared") });
  expect(await run()).toMatchObject({
    status: 1,
    results: ["lost"],
    stderr: expect.stringContaining(`on n1 cannot see or write to the folder ${join(folder, "out")}`),
  });
});

test("the study's timeout holds on a node", async () => {
  const { run, folder, ends } = cluster(1);
  writeFiles(folder, {
    "app.ts": programOf("while (n);"),
    "s.yaml": "program: app.ts\ntimeout: 0.2s\nvary: { n: [1] }",
  });
  expect([(await run()).results, ends()]).toEqual([["timeout"], ["COMPLETED"]]);
});

test("Ctrl-C cancels the tasks", async () => {
  const { start, ends } = cluster(2, { held: ["100"] });
  const { child, ended } = start([], { RANKSIM_SLURM_POLL: "60" });
  await expect.poll(ends, { timeout: 30_000 }).toHaveLength(2);
  child.kill("SIGINT");
  expect([(await ended).status, ends()]).toEqual([130, ["CANCELLED", "CANCELLED"]]);
});

test("what a killed study left is cancelled before anything is submitted", async () => {
  const { start, run, state, ends } = cluster(1, { held: ["100"] });
  const { child, ended } = start([], { RANKSIM_SLURM_POLL: "60" });
  await expect.poll(ends, { timeout: 30_000 }).toHaveLength(1);
  child.kill("SIGKILL");
  await ended;
  expect([(await run()).results, ends(), state().submissions[1].alongside]).toEqual([
    [1],
    ["CANCELLED", "COMPLETED"],
    0,
  ]);
});

test("an array that was accepted without an answer does not run beside its replacement", async () => {
  const { run, state } = cluster(1, { dropsFirstAnswer: true, held: ["100"] });
  expect([(await run()).results, state().submissions[1].alongside]).toEqual([[1], 0]);
});

test.each([
  ["Slurm's sbatch is not on the PATH", {}, [], { PATH: "/nowhere" }],
  ["Slurm refused the submission: Invalid account", { complaints: { sbatch: ["Invalid account"] } }],
  ["allows no job arrays", { maxArraySize: 0 }],
  ["--sbatch cannot set array", {}, ["--sbatch", "arr=1-2"]],
  ["--sbatch has no effect without Slurm", {}, ["--sbatch", "mem=1G", "--executor", "local"]],
])("it says: %s", async (message, settings, flags, variables) => {
  const outcome = await cluster(1, settings).run(flags, variables);
  expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
