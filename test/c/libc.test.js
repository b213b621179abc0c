import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, openSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CLI } from "../cli/cli.js";
import { flatCluster, needs, temporaryFolder, warningCodes, writeFiles } from "../helpers.js";
import { builtOnce } from "./libc/built.js";

const test = needs("clang");
const app = builtOnce("system.c", ["-O1", "-Wall", "-Wextra", "-Werror"]);

/** With --json, all that the program prints comes on stderr, in its order. */
function run(args, { cwd = temporaryFolder(), flags = [], program = app(), env, ...options } = {}) {
  writeFiles(cwd, { "p.xml": flatCluster({ core: 3 }) });
  const words = [CLI, "run", program, "--np", "2", "--map-by", "node", "--platform", "p.xml", "--json", ...flags];
  const { stdout, stderr } = spawnSync(process.execPath, [...words, "--", ...args], {
    cwd,
    encoding: "utf8",
    env: { ...process.env, ...env },
    ...options,
  });
  const result = JSON.parse(stdout);
  expect(result.error).toBeUndefined();
  return { ...result, printed: stderr?.replace(/^warning: .*\n.*\n/gm, "") };
}

test("output comes in the order of simulated time, and a line is whole unless ranks take turns at it", () => {
  expect(run(["order"]).printed).toBe("rank 1 woke\nrank 0 woke\nfirst, second\nno newline");
});

test("files work under the working directory, and a what-if finds them as the first run did and leaves them", () => {
  const outer = temporaryFolder();
  const [cwd, scratch] = ["work", "scratch"].map((name) => join(outer, name));
  writeFiles(outer, { secret: "", "work/input": "old", "work/doomed": "", "work/tree/leaf": "green" });
  mkdirSync(scratch);
  symlinkSync("../secret", join(cwd, "link"));
  symlinkSync("../planted", join(cwd, "dangling"));
  const result = run(["files", cwd], { cwd, flags: ["--what-if"], input: "7\n", env: { TMPDIR: scratch } });

  expect(result.printed).toBe("back\n");
  expect(warningCodes(result)).toEqual(["path-outside"]);
  // Each rerun has got past the same assertions, and has read the 7 seconds to compute.
  expect(result.whatIf.length).toBeGreaterThan(1);
  for (const { simulatedTime } of result.whatIf) expect(simulatedTime).toBeGreaterThan(3);
  const texts = ["input", "out/log", "out/moved", "printed"].map((name) => readFileSync(join(cwd, name), "utf8"));
  expect(texts).toEqual(["old and new", "one zero", "aXcd", "diverted\n"]);
  expect(readdirSync(cwd).sort()).toEqual(["bush", "dangling", "input", "link", "out", "p.xml", "printed"]);
  expect(readdirSync(outer).sort()).toEqual(["scratch", "secret", "work"]);
  expect(readdirSync(scratch)).toEqual([]);
});

test("every clock and sleep is on simulated time", () => {
  expect(run(["clocks"]).simulatedTime).toBeCloseTo(6, 4);
});

test("a rank has its host, arguments, environment and seed, and the time depends on nothing else", () => {
  const [args, input, env] = [["identity", "two words"], "a b\nc", { GREETING: "hello" }];
  const first = run(args, { input, env });
  expect(first.printed).toMatch(
    /^h0 1000 3 3 \[two words] hello (\w{8}) <a> <b> <c>\nh1 1001 3 3 .* hello (?!\1)\w{8}\n$/,
  );
  expect(warningCodes(first)).toEqual(["no-system"]);
  const drawn = ({ printed }) => /hello (\w+)/.exec(printed)[1];
  expect(drawn(run(args, { env, flags: ["--seed", "5"] }))).not.toBe(drawn(first));

  const cwd = temporaryFolder();
  const program = join(cwd, "a longer name".repeat(9));
  copyFileSync(app(), program);
  writeFiles(cwd, { input });
  const more = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`A${i}`, "x".repeat(i)]));
  const stdio = [openSync(join(cwd, "input")), "pipe", openSync(join(cwd, "output"), "w")];
  expect(run(args, { cwd, program, stdio, env: { ...more, ...env } }).ranks).toEqual(first.ranks);
  expect(readFileSync(join(cwd, "output"), "utf8")).toContain(first.printed);
});

test("SimGrid's macros skip iterations and charge their mean", () => {
  const expected = (rank) => [
    ["local", 3, 50],
    // Two equal samples have no error.
    ["steady", 2, 50],
    // 1 + 2 + 3 + 4 are run, and each of six more iterations costs their mean of 2.5.
    ["uneven", 10, 25],
    ["global", rank === 0 ? 4 : 0, 50],
    ["tagged", 4, 20],
    ["delay", 0, 7],
    ["flops", 0, 5],
    ["call", 1, rank === 0 ? 1 : 0],
  ];
  const lines = [0, 1].flatMap((rank) =>
    expected(rank).map(([name, runs, charged]) => `${rank} ${name}: ${runs} run, ${charged}.0 charged\n`),
  );
  expect(run(["sampling"]).printed).toBe(lines.join(""));
});
