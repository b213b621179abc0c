// No command writes over a file that it uses, and no signal leaves a temporary file.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { linkSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replay, simulate } from "../node/index.ts";
import { CLI, programOf } from "./cli/cli.js";
import { flatCluster, needs, refusal, temporaryFolder, twoHosts, writeFiles } from "./helpers.js";

const TRACE = "0 compute 1e9\n";
const FS = 'process.getBuiltinModule("fs")';
const MAIN =
  "#include <mpi.h>\n#include <stdio.h>\nint main(int c, char **v) { MPI_Init(&c, &v); BODY; return MPI_Finalize(); }";
const FILES = {
  "t.txt": TRACE,
  "r.rtrace": "0 rtrace 1 1\n0 compute 5 10 20\n0 end\n",
  "x.ti.txt": TRACE,
  "index.txt": "x.ti.txt\n",
  "h.csv": "h0\n",
  "p.xml": flatCluster(),
  "p.svg": flatCluster(),
  "profiled.xml": twoHosts({ a: { speed_file: "speed.csv" } }),
  "speed.csv": "0 1\n",
  "data.json": "{}",
  "imports.ts": `import data from "./data.json";\n${programOf("return data;")}`,
  "reads.ts": programOf(`try { ${FS}.readFileSync("h.csv"); } catch {}`),
  "loads.ts": `${FS}.readFileSync("h.csv");\n${programOf("")}`,
  "results.csv": "trace: t.txt\n",
  "b.c": `#include "b.h"\n${MAIN}`,
  "w.c": MAIN.replace("BODY", 'fopen("h.csv", "w")'),
  "b.h": '#define BODY fopen("h.csv", "r")\n',
};

function expectRefusal(words) {
  const cwd = temporaryFolder();
  writeFiles(cwd, FILES);
  symlinkSync("t.txt", join(cwd, "soft.csv"));
  linkSync(join(cwd, "t.txt"), join(cwd, "hard.csv"));
  const before = readdirSync(cwd);
  const { status, stderr } = spawnSync(process.execPath, [CLI, ...words.split(" ")], { cwd, encoding: "utf8" });
  expect([status, stderr]).toEqual([2, expect.stringContaining("the output would replace a file that is in use")]);
  for (const [name, text] of Object.entries(FILES)) expect(readFileSync(join(cwd, name), "utf8")).toBe(text);
  expect(readdirSync(cwd)).toEqual(before);
}

test.each([
  "replay r.rtrace -o ./r.rtrace",
  "replay t.txt --platform p.xml --hostfile h.csv -o fresh.svg -o h.csv",
  "replay index.txt -o x.ti",
  "replay soft.csv -o hard.csv",
  "replay t.txt --platform profiled.xml -o speed.csv",
  "run imports.ts --np 1 -o data.json",
  "run reads.ts --np 1 -o h.csv",
  "run loads.ts --np 1 -o h.csv",
  "smpirun -platform p.xml -replay index.txt -trace -trace-file x.ti.txt",
  "smpirun -platform p.xml -replay index.txt -trace-ti -trace-file p.xml",
  "platform draw p.svg -o p.svg",
  "study results.csv -o .",
])("%s is refused", expectRefusal);

needs("cc").each([
  "cc b.c -o b.c",
  "cc -c b.c -o b.h",
  "cc -MD -MF b.c -c b.c",
  "run b.c --np 1 -o h.csv",
  "run w.c -o h.csv",
])("%s is refused", expectRefusal);

test("each call of the library has its own inputs, and what the program writes is kept", async () => {
  const folder = temporaryFolder();
  const [trace, csv] = ["a.rtrace", "a.csv"].map((name) => join(folder, name));
  writeFiles(folder, {
    "a.rtrace": FILES["r.rtrace"],
    "a.ts": programOf(`${FS}.writeFileSync(${JSON.stringify(csv)}, "mine");`),
  });
  await replay(trace);
  expect((await simulate("cg", { np: 2, out: [trace] })).status).toBe("finished");
  expect((await refusal(() => replay(trace, { out: [trace] }))).code).toBe("output-is-input");
  expect((await refusal(() => simulate(join(folder, "a.ts"), { out: [csv] }))).code).toBe("output-is-input");
  expect(readFileSync(csv, "utf8")).toBe("mine");
});

test("the reruns of a what-if find a program's files as the first run did, and leave them as it did", async () => {
  const folder = temporaryFolder();
  const steps = JSON.stringify(join(folder, "steps"));
  const body = `yield* mpi.compute({ flops: 1e10 * Number(${FS}.readFileSync(${steps}, "utf8")) });
    ${FS}.appendFileSync(${steps}, "0");`;
  writeFiles(folder, { steps: "2", "a.ts": programOf(body) });
  const { simulatedTime, whatIf } = await simulate(join(folder, "a.ts"), { np: 1, whatIf: true });
  expect([simulatedTime, whatIf.map((answer) => answer.simulatedTime).sort()]).toEqual([2, [1, 2, 2, 2]]);
  expect(readFileSync(join(folder, "steps"), "utf8")).toBe("20");
});

/** Sends the signal once the program has printed, and returns the files that are new in its folder or in TMPDIR. */
async function leftBy(signal, words, files) {
  const cwd = temporaryFolder();
  writeFiles(cwd, files);
  mkdirSync(join(cwd, "tmp"));
  const child = spawn(process.execPath, [CLI, ...words.split(" ")], { cwd, env: { ...process.env, TMPDIR: "tmp" } });
  child.stderr.resume();
  await once(child.stdout, "data");
  child.kill(signal);
  expect((await once(child, "close"))[1]).toBe(signal);
  return readdirSync(cwd, { recursive: true }).filter((name) => name !== "tmp" && !(name in files));
}

test.each(["SIGTERM", "SIGHUP", "SIGKILL"])("%s ends an endless loop, and leaves no temporary file", async (signal) => {
  const body = `${FS}.appendFileSync("log", "x"); ${FS}.writeSync(1, "looping"); for (;;);`;
  expect(await leftBy(signal, "run a.ts -o a.rtrace -o a.ti --what-if", { "a.ts": programOf(body), log: "" })).toEqual(
    [],
  );
});

needs("cc")("an output does not replace a file that a native program has made", () => {
  const cwd = temporaryFolder();
  writeFiles(cwd, { "a.c": MAIN.replace("BODY", 'fputs("mine", fopen("a.csv", "w"))') });
  const { status } = spawnSync(process.execPath, [CLI, "run", "a.c", "--np", "1", "-o", "a.csv"], { cwd });
  expect([status, readFileSync(join(cwd, "a.csv"), "utf8")]).toEqual([2, "mine"]);
});

needs("cc")("SIGTERM ends a native rank's endless loop, and leaves no temporary file", async () => {
  const files = {
    "a.c": MAIN.replace("BODY", 'puts("looping"); MPI_Barrier(MPI_COMM_WORLD); for (volatile int i = 1; i; )'),
  };
  expect(await leftBy("SIGTERM", "run a.c --np 1 -o a.html", { ...files, "a.html": "" })).toEqual([]);
});
