// What MPI-IO does to real files. suite/files*.c check the calls themselves.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CLI } from "../cli/cli.js";
import { needs, temporaryFolder, warningCodes, writeFiles } from "../helpers.js";
import { builtOnce } from "./libc/built.js";

const test = needs("cc");
const app = builtOnce("mpi-files.c", ["-O1", "-Wall", "-Wextra", "-Werror"]);
const BEFORE = { input: "HAL", output: "old " };
const STORAGE = ["--platform", "parallel-fs"];

function run(before, ...flags) {
  const cwd = temporaryFolder();
  writeFiles(cwd, before);
  const words = [CLI, "run", app(), "--np", "3", "--json", ...flags];
  const { status, stdout, stderr } = spawnSync(process.execPath, words, { cwd, encoding: "utf8" });
  const after = Object.fromEntries(readdirSync(cwd).map((name) => [name, readFileSync(join(cwd, name), "utf8")]));
  return { result: stdout && JSON.parse(stdout), status, stderr, after };
}

test("a program reads and leaves real files, and a what-if leaves them alone", () => {
  const { result, after } = run(BEFORE, ...STORAGE, "--what-if");
  expect(after).toEqual({ output: "old IBM", fresh: "IBM" });
  expect(warningCodes(result)).toEqual([]);
  expect(result.whatIf.length).toBeGreaterThan(1);
  // A rerun that found no input would be over at once.
  for (const { simulatedTime } of result.whatIf) expect(simulatedTime).toBeGreaterThan(result.simulatedTime / 3);
});

test("what was written before an abort is there, also on the default platform", () => {
  const { result, after } = run(BEFORE, "--", "abort");
  expect([result.error.code, after]).toEqual(["aborted", { input: "HAL", output: "old IBM", fresh: "IBM" }]);
});

test("an error that the program has not asked for is warned of", () => {
  const { result, stderr } = run({ output: "" }, ...STORAGE);
  expect(warningCodes(result)).toEqual(["file-error"]);
  expect(stderr).toContain("no input");
});

test.for([BEFORE, { output: "" }])("a platform without storage ends the run: %#", (before) => {
  const { status, stderr, after } = run(before, "--platform", "ethernet");
  expect([status, after]).toEqual([2, before]);
  expect(stderr).toContain("the platform has no file server");
  expect(stderr).not.toContain("no input");
});
