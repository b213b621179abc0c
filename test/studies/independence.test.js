// A study's runs do not see each other or change the user's files, and no outcome outlives what it rests on.
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../cli/cli.js";
import { DIST, needs, ROOT, temporaryFolder, writeFiles } from "../helpers.js";

/** A program that sleeps for `seconds`, an expression, and then runs `afterwards`. */
const sleeper = (seconds, afterwards = "", top = "") => `import { program } from "ranksim";
import * as fs from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { execSync } from "node:child_process";
${top}
export default program({ params: { n: 1 } }, function* (mpi, { n }) {
  yield* mpi.sleep({ seconds: ${seconds} });
  ${afterwards}
});`;

function folderWith(files) {
  const folder = temporaryFolder();
  writeFiles(folder, { "s.yaml": "program: a.ts\nnp: 1\n", ...files });
  return folder;
}

function study(cwd, { file = "s.yaml", env, cli = CLI, out = "out" } = {}) {
  const words = [cli, "study", file, "-o", out, "--jobs", "1", "--json"];
  const ending = spawnSync(process.execPath, words, { cwd, env: { ...process.env, ...env }, encoding: "utf8" });
  const { runs = [], recommendation } = ending.stdout && JSON.parse(ending.stdout);
  const ran = Number(/Ran (\d+)/.exec(ending.stderr)?.[1]);
  return { ...ending, runs, recommendation, ran, times: runs.map(({ simulatedTime }) => simulatedTime) };
}

const read = (...parts) => readFileSync(join(...parts), "utf8");

test("each run finds the user's files as they are, leaves them so, and keeps what it wrote", () => {
  const elsewhere = join(temporaryFolder(), "steps");
  const steps = `Number(fs.readFileSync("restart.dat", "utf8")) + fs.readdirSync("data").length + start
    + Number(fs.existsSync(${JSON.stringify(elsewhere)})) + (globalThis.left ?? 0) + Number(process.env.LEFT ?? 0)
    + Number(fs.existsSync("out/runs"))`;
  const damage = `fs.appendFileSync("restart.dat", n + ""); fs.rmSync("data", { recursive: true });
    fs.mkdirSync("new/deep", { recursive: true }); fs.renameSync("link", "new/deep/moved");
    fs.writeFileSync(${JSON.stringify(elsewhere)}, "far"); globalThis.left = 100; process.env.LEFT = "100";
    console.log("done with", n);`;
  const top = 'const start = Number(await readFile("top", "utf8")); await writeFile("linked", "1000");';
  const files = { "restart.dat": "4", "data/a": "", "data/b": "", top: "1", link: "whole" };
  const folder = folderWith({
    ...files,
    "a.ts": sleeper(steps, damage, top),
    "s.yaml": "program: a.ts\nnp: 1\nvary: { n: [1, 2, 3] }",
  });
  symlinkSync("top", join(folder, "linked"));
  const { times, runs, stderr } = study(folder);
  expect(times, stderr).toEqual([7, 7, 7]);
  for (const [name, text] of Object.entries(files)) expect(read(folder, name)).toBe(text);
  expect([existsSync(join(folder, "new")), existsSync(elsewhere)]).toEqual([false, false]);
  const kept = join(folder, "out", runs[1].files);
  const names = ["restart.dat", "top", "new/deep/moved", join("outside", elsewhere), "ranksim-output.txt"];
  expect(names.map((name) => read(kept, name))).toEqual(["42", "1000", "whole", "far", "done with 2\n"]);
  expect(readdirSync(join(folder, "out")).sort()).toEqual([".study.json", "report.html", "results.csv", "runs"]);
});

test("a run is repeated when a file, a folder, a link or a variable that it asked for has changed, and only then", () => {
  const seconds = [
    'Number(fs.readFileSync(new URL("./input", import.meta.url), "utf8"))',
    'fs.existsSync("flag") ? 2 : 1',
    'fs.readdirSync("meshes").length',
    'Number(fs.readFileSync("linked", "utf8"))',
    "Number(process.env.STEPS ?? 1)",
    'fs.statSync("sized").size',
    "1",
  ];
  const folder = folderWith({
    "a.ts": sleeper(`[${seconds.map((each) => `() => ${each}`)}][n]()`),
    "s.yaml": `program: a.ts\nnp: 1\nvary: { n: [${[...seconds.keys()]}] }`,
    ...{ input: "1", "meshes/a": "", one: "1", two: "2", sized: "x" },
  });
  symlinkSync("one", join(folder, "linked"));
  expect(study(folder).times).toEqual([1, 1, 1, 1, 1, 1, 1]);
  writeFiles(folder, { input: "1", unrelated: "" });
  expect(study(folder, { env: { UNRELATED: "1" } }).ran).toBe(0);
  writeFiles(folder, { input: "2", flag: "", "meshes/b": "", sized: "xx" });
  rmSync(join(folder, "linked"));
  symlinkSync("two", join(folder, "linked"));
  expect(study(folder, { env: { STEPS: "2.000000" } })).toMatchObject({ times: [2, 2, 2, 2, 2, 2, 1], ran: 6 });
  // A variable may hold a secret.
  for (const name of readdirSync(join(folder, "out/runs")))
    expect(read(folder, "out/runs", name)).not.toContain("2.000000");
});

test("a run finds nothing of an earlier one in the global object, the environment or the modules", () => {
  const real = 'Function("return this")()';
  const counts = [
    `${real}.count = (${real}.count ?? 0) + 1`,
    `(${real}.process.env.COUNT = (${real}.process.env.COUNT ?? "") + "x").length`,
    '++process.getBuiltinModule("module").createRequire(import.meta.url)("./count.json").runs',
  ];
  const folder = folderWith({
    "a.ts": sleeper(`[${counts.map((each) => `() => ${each}`)}][n]()`),
    "s.yaml": "program: a.ts\nnp: 1\nseeds: 2\nvary: { n: [0, 1, 2] }",
    "count.json": '{ "runs": 0 }',
  });
  expect(study(folder).times).toEqual([1, 1, 1, 1, 1, 1]);
});

test("another working directory is other files", () => {
  const folder = folderWith({ "a.ts": sleeper('Number(fs.readFileSync("n", "utf8"))'), n: "1", "other/n": "2" });
  expect(study(folder).times).toEqual([1]);
  expect(study(join(folder, "other"), { file: "../s.yaml", out: "../out" }).times).toEqual([2]);
});

test("a run that starts another program is kept apart too, and is never reused", () => {
  const folder = folderWith({
    "a.ts": sleeper(`Number(execSync("cat n; echo 9 > n; echo 8 >> " + import.meta.dirname + "/n"))`),
    "s.yaml": "program: a.ts\nnp: 1\nseeds: 2",
    n: "1",
  });
  expect([study(folder).times, read(folder, "n")]).toEqual([[1, 1], "1"]);
  expect(study(folder)).toMatchObject({
    ran: 2,
    recommendation: { caveats: [/starts another/, /All seeds/].map((words) => expect.stringMatching(words)) },
  });
});

test("a module that a run looked for counts, and so do a link before .. and the user's own runs/", () => {
  const top = `let extra = 0; try { extra = require(process.cwd() + "/extra.cjs"); } catch {}`;
  const seconds = `extra + Number(fs.readFileSync("link/../n", "utf8")) + fs.readdirSync("runs", { recursive: true }).length`;
  const folder = folderWith({
    "a.ts": sleeper(seconds, "", top),
    n: "100",
    "real/n": "1",
    "real/sub/x": "",
    "runs/a/b": "",
  });
  symlinkSync("real/sub", join(folder, "link"));
  expect(study(folder, { out: "." }).times).toEqual([3]);
  writeFiles(folder, { "extra.cjs": "module.exports = 10;" });
  expect(study(folder, { out: "." }).times).toEqual([13]);
});

test("a failure is tried again, and another build of ranksim reuses nothing", () => {
  const folder = folderWith({
    "a.ts": sleeper("1", 'if (n === 2) fs.readFileSync("needed");'),
    "s.yaml": "program: a.ts\nnp: 1\nvary: { n: [1, 2] }",
  });
  expect(study(folder).runs[1].error.message).toContain(`'${join(folder, "needed")}'`);
  writeFiles(folder, { needed: "" });
  expect(study(folder)).toMatchObject({ times: [1, 1], ran: 1 });
  const other = temporaryFolder();
  cpSync(DIST, join(other, "dist"), { recursive: true, filter: (path) => !path.endsWith("/types") });
  for (const name of ["node_modules", "package.json"]) symlinkSync(join(ROOT, name), join(other, name));
  appendFileSync(join(other, "dist/chunks/study-worker.js"), ";");
  expect(study(folder, { cli: join(other, "dist/cli.js") }).ran).toBe(2);
});

test("standard input, which only one run could have, is refused even if the program catches that", () => {
  const { runs } = study(folderWith({ "a.ts": sleeper("1", "try { fs.readFileSync(0); } catch {}") }));
  expect(runs[0].error.code).toBe("no-input");
});

test("a file in the working directory does not pass for a built-in workload or platform", () => {
  for (const name of ["cg", "ethernet"]) {
    const folder = folderWith({ "in/s.yaml": "program: cg\nplatform: ethernet\nnp: 2", [name]: "" });
    expect(study(folder, { file: "in/s.yaml" }).stderr).toContain(`"${name}" is built in, but is also a file`);
  }
});

const cProgram = (body) => `#include <mpi.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>
int main(int c, char **v) { MPI_Init(&c, &v); int r, p; MPI_Comm_rank(MPI_COMM_WORLD, &r); MPI_Comm_size(MPI_COMM_WORLD, &p);
${body}
return MPI_Finalize(); }`;

needs("cc")("a C program's runs do not restart from each other, and follow its files and variables", () => {
  const folder = folderWith({
    "a.c": cProgram(`int s = 0, steps = getenv("STEPS") ? atoi(getenv("STEPS")) : 100;
      FILE *f = fopen("restart.dat", "r"); if (f) { fscanf(f, "%d", &s); fclose(f); }
      MPI_Barrier(MPI_COMM_WORLD);
      for (; s < steps; s++) smpi_execute_flops(1e9 / p);
      if (!r) { f = fopen("restart.dat", "w"); fprintf(f, "%d", s); fclose(f); }`),
    "s.yaml": "program: a.c\nvary: { np: [8, 4, 1] }\nprice: { host: 1000 }\ndeadline: 2s",
  });
  // A step is 0.1 s on one host of the default cluster.
  const timesOf = (steps) => [8, 4, 1].map((ranks) => expect.closeTo((0.1 * steps) / ranks, 2));
  const first = study(folder);
  expect([first.times, first.recommendation.values]).toEqual([timesOf(100), { np: 8 }]);
  expect([existsSync(join(folder, "restart.dat")), read(folder, "out", first.runs[0].files, "restart.dat")]).toEqual([
    false,
    "100",
  ]);
  expect(study(folder, { env: { SSH_TTY: "/dev/pts/99", SLURM_JOB_ID: "7" } }).ran).toBe(0);
  expect(study(folder, { env: { STEPS: "80" } }).times).toEqual(timesOf(80));
  writeFiles(folder, { "restart.dat": "40" });
  expect(study(folder, { env: { STEPS: "80" } }).times).toEqual(timesOf(40));
});

needs("cc")(
  "a native program's runs leave alone what they reach by absolute paths, by MPI-IO or through a shell",
  () => {
    const far = temporaryFolder();
    writeFiles(far, { "old/n": "2" });
    const script = `cd ${far} && mkdir new && mv old/n new/ && rm -r old && ln -s new link && cd link && echo 0 >> n && ls .. > seen`;
    const folder = folderWith({
      "a.c": cProgram(`int n = 0; MPI_File f; if (system("${script}")) abort();
      fscanf(fopen("${far}/link/n", "r"), "%d", &n); smpi_execute_flops(1e10 * n);
      MPI_File_open(MPI_COMM_WORLD, "${far}/dump", MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY, MPI_INFO_NULL, &f);
      MPI_File_write(f, "abc", 3, MPI_CHAR, MPI_STATUS_IGNORE); MPI_File_close(&f); if (!fopen("${far}/dump", "r")) abort();`),
      "s.yaml": "program: a.c\nnp: 1\nseeds: 2",
    });
    const { times, runs } = study(folder);
    expect(times).toEqual([expect.closeTo(20, 2), expect.closeTo(20, 2)]);
    expect([readdirSync(far, { recursive: true }), read(far, "old/n")]).toEqual([["old", "old/n"], "2"]);
    const kept = join(folder, "out", runs[1].files, "outside", far);
    expect([read(kept, "dump"), read(kept, "new/seen")]).toEqual(["abc", "link\nnew\n"]);
    expect(study(folder).ran).toBe(0);
    writeFiles(far, { "old/n": "3" });
    expect(study(folder).times[0]).toBeCloseTo(30, 2);
  },
);

needs("cc")("a command on the PATH is run again when the library that it loads is another", () => {
  const [folder, far] = [folderWith({ "s.yaml": "program: app\nnp: 1" }), temporaryFolder()];
  writeFiles(far, { "app.c": `int n(void);\n${cProgram("smpi_execute_flops(1e10 * n());")}`, "first/x": "" });
  const buildLibrary = (n, path) =>
    execFileSync("cc", ["-shared", "-xc", "-", "-o", path], { cwd: far, input: `int n(void) { return ${n}; }` });
  buildLibrary(1, "libn.so");
  execFileSync(process.execPath, [CLI, "cc", "app.c", "-L.", "-ln", "-o", "app"], { cwd: far });
  const env = { PATH: `${far}:${process.env.PATH}`, LD_LIBRARY_PATH: `${far}/first:${far}` };
  expect([study(folder, { env }).times[0], study(folder, { env }).ran]).toEqual([expect.closeTo(1, 3), 0]);
  buildLibrary(2, "libn.so");
  expect(study(folder, { env }).times[0]).toBeCloseTo(2, 3);
  buildLibrary(3, "first/libn.so");
  expect(study(folder, { env }).times[0]).toBeCloseTo(3, 3);
});

needs("cc")("a native program is refused the standard input, and a timed one says so", () => {
  const folder = folderWith({
    "a.c": cProgram("if (p == 2) getchar(); for (volatile int i = 0; i < 1000000; i++);"),
    "s.yaml": "program: a.c\nvary: { np: [1, 2] }\ncfg: { c/computation: time }",
  });
  const { runs, recommendation } = study(folder);
  expect(runs.map(({ error }) => error?.code)).toEqual([undefined, "no-input"]);
  expect(recommendation.caveats).toContainEqual(expect.stringContaining("varies from run to run"));
});

const TRACES = { "t.txt": "0 compute 1e10\n", "u.txt": "0 compute 2e10\n", "s.yaml": "trace: t.txt\n" };

test("a different study is refused the folder, and an edited one keeps the earlier results", () => {
  const folder = folderWith({
    ...TRACES,
    "other.yaml": "trace: u.txt\n",
    "priced.yaml": "trace: t.txt\nprice: { host: 5 }",
  });
  study(folder);
  const first = read(folder, "out/results.csv");
  const refused = study(folder, { file: "other.yaml" });
  expect([refused.status, read(folder, "out/results.csv")]).toEqual([2, first]);
  expect(refused.stderr).toContain('the results of the study "s.yaml"');
  expect(study(folder).stderr).not.toContain("earlier");
  // The same runs with other prices are the same study.
  expect(study(folder, { file: "priced.yaml" })).toMatchObject({ status: 0, ran: 0 });
  writeFiles(folder, { "s.yaml": "trace: u.txt\n" });
  expect(study(folder).stderr).toContain("Kept the earlier results in out/earlier/2");
  expect(read(folder, "out/earlier/1/results.csv")).toBe(first);
});

test.each([
  ["seed,status,simulatedTime\n0,finished,1\n", 0],
  ["np,seed,status,simulatedTime\n1,0,finished,1\n", 2],
  ["my own table", 2],
])("results that name no study, %j, give the status %i and are not lost", (csv, status) => {
  const folder = folderWith({ ...TRACES, "out/results.csv": csv });
  expect(study(folder).status).toBe(status);
  expect(read(folder, status === 0 ? "out/earlier/1/results.csv" : "out/results.csv")).toBe(csv);
});

test("the owner that a folder of format 1 names is respected", () => {
  const owner = read(ROOT, "test/studies/sample/results/.study.json");
  const folder = folderWith({ ...TRACES, "out/.study.json": owner, "out/results.csv": "seed,status\n" });
  expect(study(folder).stderr).toContain('the results of the study "other.yaml"');
});
