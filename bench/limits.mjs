// Usage: node bench/limits.mjs [WORD]
// The CPU time and the memory of refusing input that is past the limits. WORD picks the cases whose names hold it.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { CLI } from "./setup.mjs";

const ROOT = resolve(import.meta.dirname, "..");
const REPORT_USAGE =
  'data:text/javascript,import{writeSync}from"node:fs";process.on("exit",()=>writeSync(1,"\\0"+JSON.stringify(process.resourceUsage())))';
const [MOST_SECONDS, MOST_MEBIBYTES] = [1, 1024];

const platform = (body) => `<platform version="4.1">${body}</platform>`;
const cluster = (radical, more = "") =>
  platform(`<cluster id="c" prefix="n" radical="${radical}" speed="1Gf" bw="1GBps" lat="1us" ${more}/>`);
const shaped = (topology, shape) => cluster("0-3", `topology="${topology}" topo_parameters="${shape}"`);
const nested = (depth, open, inner, close) => open.repeat(depth) + inner + close.repeat(depth);
const generations = (line) => Array.from({ length: 12 }, (_, i) => line(i + 1, i)).join("\n");
const aliases = `a0: &a0 [x]\n${generations((i, before) => `a${i}: &a${i} [${`*a${before},`.repeat(10)}]`)}`;
const entities = generations((i, before) => `<!ENTITY a${i} "${`&a${before};`.repeat(10)}">`);
const list = (count) => `[${Array.from({ length: count }, (_, i) => i + 1)}]`;
const savedRun = gunzipSync(readFileSync(join(ROOT, "test/traces/formats/rsim-samples/finished-1.rsim")));

/** `start`, and then 16 GiB of `filling`. */
const bomb = (start, filling) =>
  Buffer.concat([
    gzipSync(start),
    ...Array(1024).fill(gzipSync(Buffer.alloc(2 ** 24 - (2 ** 24 % filling.length), filling))),
  ]);

/** A name, a command, and what makes the file that it reads. */
const CASES = [
  ["--np 1e12", "run cg --np 1e12"],
  ["a radical of 10^12 hosts", "platform check p.xml", () => cluster("0-999999999999")],
  ["a torus of 10^18 hosts", "platform check p.xml", () => shaped("TORUS", "1000000,1000000,1000000")],
  ["a torus of 100,000 dimensions", "platform check p.xml", () => shaped("TORUS", Array(1e5).fill(2))],
  ["a fat tree of 10^18 switches", "platform check p.xml", () => shaped("FAT_TREE", "2;2,2;999999999,999999999;1,1")],
  ["a fat tree of 10^9 parallel links", "platform check p.xml", () => shaped("FAT_TREE", "2;2,2;1,2;1,999999999")],
  [
    "a dragonfly of 10^18 routers",
    "platform check p.xml",
    () => shaped("DRAGONFLY", "1000000,1;1000000,1;1000000,1;1"),
  ],
  [
    "zones nested 10,000 deep",
    "platform check p.xml",
    () => platform(nested(1e4, '<zone id="z" routing="Full">', "", "</zone>")),
  ],
  [
    "an entity bomb",
    "platform check p.xml",
    () => `<!DOCTYPE platform [<!ENTITY a0 "x">${entities}]>${cluster("&a12;")}`,
  ],
  ["10^12 slots in a host file", "run cg --hostfile hosts", () => "node-0:1000000000000"],
  ["rank 10^12 in a trace", "replay t.txt", () => "1000000000000 init\n"],
  ["an .rtrace of 10^12 ranks", "replay t.rtrace", () => "0 rtrace 1 1000000000000\n"],
  ["a schedule of 10^12 ranks", "replay t.goal", () => "num_ranks 1000000000000\n"],
  [
    "regions nested 100,000 deep",
    "replay t.rtrace",
    () => `0 rtrace 1 1\n0 name 0 "a"\n${"0 enter 0\n".repeat(1e5)}0 end\n`,
  ],
  ["a trace line of 100 MB", "replay t.txt", () => `0 compute ${"1".repeat(1e8)}`],
  ["a sleep of 10^308 s", "replay t.txt", () => "0 sleep 1e308\n0 sleep 1e308\n"],
  ["a gzip bomb of zeros as a trace", "replay t.gz", () => bomb("", "\0")],
  ["a gzip bomb of newlines as a trace", "replay t.gz", () => bomb("", "\n")],
  ["a gzip bomb of actions as a trace", "replay t.gz", () => bomb("", "0 compute 1\n")],
  ["a gzip bomb as a recording", "view t.rtrace.gz -o o.svg", () => bomb("0 rtrace 1 1\n", "0 sleep 1\n")],
  ["a gzip bomb as a saved run", "view r.rsim -o o.svg", () => bomb("ranksim saved run 1\n", " ")],
  ["a gzip bomb after a saved run", "view r.rsim -o o.svg", () => bomb(savedRun, "\0")],
  ["a datatype nested 1,000 deep", "datatype t.json", () => nested(1e3, '{"kind":"dup","of":', '"MPI_INT"', "}")],
  ["JSON nested 1,000,000 deep", "datatype t.json", () => nested(1e6, "[", "", "]")],
  ["an alias bomb in a study", "study s.yaml -o out", () => aliases],
  ["an alias bomb in a lesson", "playground --lessons . -o o.html", () => aliases, "lesson.yaml"],
  ["YAML nested 500,000 deep", "study s.yaml -o out", () => nested(5e5, "[", "", "]")],
  [
    "a study of 10^12 designs",
    "study s.yaml -o out",
    () => `program: cg\nvary: { ${[..."abcd"].map((name) => `${name}: ${list(1000)}`)} }`,
  ],
  ["a study of 10^12 seeds", "study s.yaml -o out", () => "program: cg\nseeds: 1e12"],
  [
    "a calibration of 10,000 sizes",
    "calibrate m.csv -o o.xml",
    () => `bytes,time (us)\n${Array.from({ length: 1e4 }, (_, i) => `${i},${1 + i}\n`).join("")}`,
  ],
  [
    "a map of 10^12 elements",
    "run e3sm-io --platform parallel-fs --param map=m.dat",
    () => "version 2001 npes 4 ndims 1\n1000000000000\n",
    "m.dat",
  ],
];

const [picked = ""] = process.argv.slice(2);
for (const [name, command, make, file] of CASES.filter(([name]) => name.includes(picked))) {
  const cwd = mkdtempSync(join(tmpdir(), "ranksim-bench-"));
  const words = command.split(" ");
  if (make) writeFileSync(join(cwd, file ?? words.find((word) => /\.|hosts/.test(word))), make());
  const { status, stdout, stderr } = spawnSync(process.execPath, ["--import", REPORT_USAGE, CLI, ...words], {
    cwd,
    encoding: "utf8",
    timeout: 60_000,
  });
  rmSync(cwd, { recursive: true });
  const usage = JSON.parse(stdout.split("\0")[1] ?? "{}");
  const [seconds, mebibytes] = [(usage.userCPUTime + usage.systemCPUTime) / 1e6, usage.maxRSS / 2 ** 10];
  const isMet = status === 2 && seconds <= MOST_SECONDS && mebibytes <= MOST_MEBIBYTES;
  console.log(
    `${name.padEnd(36)} ${seconds.toFixed(2)} s ${mebibytes.toFixed(0).padStart(4)} MiB  ${isMet ? "" : "MISSED  "}${stderr.split("\n")[0].slice(0, 110)}`,
  );
  if (!isMet) process.exitCode = 1;
}
