import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { CLI } from "../cli/cli.js";
import { flatCluster, needs, temporaryFolder, writeFiles } from "../helpers.js";
import { builtOnce } from "./libc/built.js";

const test = needs("c++");
const app = builtOnce("traps.cpp", ["-O0", "-w"]);
const LINES = readFileSync(new URL("libc/traps.cpp", import.meta.url), "utf8").split("\n");
const lineOf = (text) => LINES.findIndex((line) => line.includes(text)) + 1;

/** `limit` is a shell's command that goes first. The run must leave no file. */
function run(part, { program = app(), np = 2, flags = [], limit = ":" } = {}) {
  const TMPDIR = temporaryFolder();
  const words = [process.execPath, CLI, "run", program, "--np", `${np}`, "--json", ...flags, "--", part];
  const options = { encoding: "utf8", env: { ...process.env, TMPDIR } };
  const { stdout, stderr } = spawnSync("sh", ["-c", `${limit}; exec "$@"`, "sh", ...words], options);
  expect(readdirSync(TMPDIR)).toEqual([]);
  return { ...(stdout && JSON.parse(stdout)), stderr };
}

test.for([
  ["wild", "SIGSEGV", /pointers/],
  ["divide", "SIGFPE", /division/],
  ["claim", "SIGABRT", /assertion/],
  ["uncaught", "SIGABRT", /exception/],
  ["null_write", "SIGSEGV", /null pointer/],
  ["null_call", "SIGSEGV", /null pointer/],
  ["endless", "SIGSEGV", /recursion/],
  ["deep", "SIGSEGV", /recursion/, "in_thread"],
])("a crash in %s has its rank, its signal and its line", ([name, signal, hint, part = name]) => {
  expect(run(part).error).toMatchObject({
    message: expect.stringContaining(`rank 1 crashed with ${signal} in ${name}`),
    at: { line: lineOf(`${name}(`) },
    hint: expect.stringMatching(hint),
  });
});

test.for([
  ["bad_send", /^rank 1.*outside the program's memory/, "bad_send("],
  ["bad_receive", /^rank 1.*bad_receive/, "bad_receive("],
  ["await_flag", /^rank 1 waits in a loop/, "await_flag("],
  // Only the lowest byte of a status counts.
  ["leave", /^rank 1 exited with status 3/, "MPI_Comm_rank"],
  ["die", /^rank 1 was killed by SIGKILL/, "MPI_Comm_rank"],
])("%s is an error", ([part, message, place]) => {
  const flags = ["--platform", join(temporaryFolder(), "p.xml")];
  writeFileSync(flags[1], flatCluster({ core: 2 }));
  expect(run(part, { flags }).error).toMatchObject({
    message: expect.stringMatching(message),
    at: { line: lineOf(place) },
  });
});

function compiled(compiler, flags, source) {
  const cwd = temporaryFolder();
  writeFiles(cwd, { "app.c": source });
  expect(spawnSync(compiler, [...flags, "app.c", "-o", "app"], { cwd }).status).toBe(0);
  return join(cwd, "app");
}

test.for([[[]], [["-static"]]])("a program without MPI gives no result: %j", ([flags]) => {
  expect(run("", { program: compiled("cc", flags, "int main(void) { return 0; }") }).error.code).toBe("no-mpi");
});

needs("mpicc.mpich")("a call that reaches a real library is named", () => {
  const source = `#include <mpi.h>
    int main(void) { MPI_Session session; return MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session); }`;
  expect(run("", { program: compiled("mpicc.mpich", ["-g"], source), np: 1 }).error).toMatchObject({
    message: expect.stringMatching(/rank 0.*MPI_Session_init/),
    at: { line: 2 },
  });
});

test("the number of ranks that a shortage of descriptors names does fit", () => {
  const limit = "ulimit -n 80";
  const [, fitting] = /out of file descriptors: (\d+) of the 100 ranks/.exec(run("", { np: 100, limit }).stderr);
  expect(run("", { np: fitting, limit }).status).toBe("finished");
});

const isAlive = (id) => existsSync(`/proc/${id}`) && !/\) Z /.test(readFileSync(`/proc/${id}/stat`, "utf8"));

test.for(["SIGINT", "SIGTERM", "SIGKILL"])("%s ends a rank that loops, and leaves nothing", async (signal) => {
  const TMPDIR = temporaryFolder();
  const child = spawn(process.execPath, [CLI, "run", app(), "--np", "2", "--", "loop"], {
    env: { ...process.env, TMPDIR },
  });
  const ids = String(await once(child.stdout, "data")).match(/\d+/g);
  expect(ids.filter(isAlive)).toHaveLength(3);
  child.kill(signal);
  expect(await once(child, "exit")).toEqual(signal === "SIGINT" ? [130, null] : [null, signal]);
  await vi.waitFor(() => expect([ids.filter(isAlive), readdirSync(TMPDIR)]).toEqual([[], []]), 20_000);
});

needs("gdb")("gdb shows the crash of its rank, which is still an error", () => {
  const { error, stderr } = run("null_write", { flags: ["--wrapper", "1:gdb -batch -ex run -ex bt --args"] });
  expect(stderr).toMatch(new RegExp(`#0 +null_write .*traps.cpp:${lineOf("null_write(")}`));
  expect(error.message).toMatch(/^rank 1 ended without MPI_Finalize/);
});

needs("valgrind")("valgrind finds the program's faults only, and leaves its time alone", () => {
  const flags = ["--wrapper", "1:valgrind -q"];
  const { stderr, ranks } = run("", { flags });
  expect([stderr, ranks]).toEqual(["", run("").ranks]);
  expect(run("null_write", { flags }).stderr).toContain("Invalid write of size 4");
});

test("a wrapper for a rank that the run lacks is refused", () => {
  expect(run("", { flags: ["--wrapper", "0,2:env"] }).stderr).toContain(
    "the wrapper is for rank 2, but the run has 2 ranks",
  );
});
