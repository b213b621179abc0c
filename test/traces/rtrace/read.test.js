import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import {
  darray,
  float64,
  indexed,
  program,
  replay,
  resized,
  simulate,
  struct,
  subarray,
  vector,
} from "../../../index.ts";
import { finishTimes, flatCluster, near, PLAIN, refusal, warningCodes } from "../../helpers.js";

const SAMPLE = readFileSync(new URL("format-1.rtrace", import.meta.url), "utf8");
const ALLOW = { "replay/allow-missing-calls": "yes" };

const run = (text, cfg, platform = flatCluster()) =>
  replay("t.rtrace", {
    platform: "p.xml",
    cfg: { ...PLAIN, ...cfg },
    explain: true,
    files: { "t.rtrace": text, "p.xml": platform },
  });

/** Each rank's actions, separated by ";". */
const traceOf = (...ranks) =>
  ranks
    .flatMap((actions, rank) =>
      [`rtrace 1 ${ranks.length}`, ...actions.split(";").filter(Boolean), "end"].map((line) => `${rank} ${line}\n`),
    )
    .join("");

test("the sample of format 1 replays", async () => {
  const result = await run(SAMPLE, ALLOW);
  // Rank 0 computes for 5 ms, and each message takes 1 ms + 1000 µs. The bcast's send is detached.
  expect(finishTimes(result)).toEqual(near([0.007, 0.001, 0.009]));
  expect(result.analysis.regions.map(({ name }) => name)).toContain('set "up" #1');
  expect(result.warnings.map(({ message }) => message)).toEqual([
    "3 calls of MPI_Put were not recorded",
    expect.stringContaining("1 receive or probe from any source"),
  ]);
});

test("a BOM, CRLF, stray spaces, comments and interleaved ranks change nothing", async () => {
  const byRank = ["0", "1", "2"].map((rank) => SAMPLE.split("\n").filter((line) => line.startsWith(rank)));
  const mixed = byRank[0].flatMap((_, i) =>
    byRank.toReversed().map((lines) => (lines[i] ? ` ${lines[i]}\t # "so"` : "")),
  );
  expect(finishTimes(await run(`\ufeff${mixed.join("\r\n")}`, ALLOW))).toEqual(near([0.007, 0.001, 0.009]));
});

test("measured computation is scaled by the recording machine's speed, and warned of without it", async () => {
  const trace = traceOf("speed 2e9;compute 2e9");
  const unscaled = await run(trace);
  expect([unscaled.simulatedTime, warningCodes(unscaled)]).toEqual([2, ["recorded-speed"]]);
  const scaled = await run(trace, { "smpi/host-speed": "500Mf" });
  expect([scaled.simulatedTime, scaled.warnings]).toEqual([0.5, []]);
});

test("lines of no rank or thread are refused, unless the user asks to go on", async () => {
  const trace = `${traceOf("endpoints 0 1 1;join")}1 sleep 1\n1 end\n2 sleep 9\n`;
  expect(await refusal(() => run(trace))).toMatchObject({ code: "foreign-line", at: { line: 7 } });
  const result = await run(trace, ALLOW);
  expect([result.simulatedTime, warningCodes(result)]).toEqual([expect.closeTo(1, 1), ["foreign-line"]]);
});

const pair = struct({ blockLengths: [1, 2], displacements: [0, 64], types: [float64, float64] });
test.each([
  ["vector 2 1 50 2 40", vector(float64, { count: 50, blockLength: 2, stride: 40 })],
  ["hvector 2 1 50 2 320", vector(float64, { count: 50, blockLength: 2, stride: 40 })],
  ["indexed 2 1 3 1 90 0", indexed(float64, { blockLengths: [3, 1], displacements: [90, 0] })],
  ["hindexed 2 1 3 1 720 0", indexed(float64, { blockLengths: [3, 1], displacements: [90, 0] })],
  ["struct 3 1 2 0 64 1 1;resized 2 3 -8 512", resized(pair, { lb: -8, extent: 512 })],
  [
    "subarray 2 1 1 30 20 4 5 1 2",
    subarray(float64, { order: "fortran", sizes: [30, 20], subsizes: [4, 5], starts: [1, 2] }),
  ],
  [
    "darray 2 1 0 4 3 30 20 0 1 0 2 2 2",
    darray(float64, {
      size: 4,
      rank: 3,
      gsizes: [30, 20],
      distribs: ["block", "cyclic"],
      dargs: ["default", 2],
      psizes: [2, 2],
    }),
  ],
])("%s costs what a program's type does", async (lines, type) => {
  const direct = await simulate(
    program(function* ({ world }) {
      yield* world.rank === 0 ? world.send(type.sizeOnly(7), 1) : world.recv(type.sizeOnly(7), 0);
    }),
    { np: 2, platform: "p.xml", cfg: PLAIN, files: { "p.xml": flatCluster() } },
  );
  const types = `predefined 1 "MPI_DOUBLE";${lines}`;
  expect(direct.time.packing).toBeGreaterThan(0);
  expect(finishTimes(await run(traceOf(`${types};send 0 1 0 7 2 0`, `${types};recv 0 0 0 7 2`)))).toEqual(
    finishTimes(direct),
  );
});

test.each([
  ["0 rtrace 5 1\n0 end\n", 1, "format 5, and this ranksim reads 4"],
  ["0 rtrace 1 3\n0 end\n", undefined, "has no line of 1, 2"],
  ["0 rtrace 1 2\n0 end\n1 rtrace 1 3\n1 end\n", 3, "rank 1 is one of 3"],
  ["0 rtrace 1 1\n0 end\n0 rtrace 1 1\n0 end\n", 3, "a line after its end"],
  [
    "0 rtrace 1 2\n0 recv 0 1 0 8 0\n0 end 2\n1 rtrace 1 2\n1 recv 0 0 0 8 0\n1 end 3\n",
    6,
    "had 3 lines when it was written, and has 2",
  ],
  [traceOf("sned 0 0 0 8 0 0"), 2, '"sned" is not an action'],
  [traceOf("send 0 1 0 8 0 0"), 2, '"1", field 2 of send, is not a destination'],
  [traceOf("send 0 0 0 8 4 0"), 2, "is not a type that this rank has"],
  [traceOf("send 0 0 0 8"), 2, "the line ends where send needs a type"],
  [traceOf("barrier 0 1"), 2, "1 field too many"],
  [traceOf("compute 1 500 000"), 2, "the measured times of this computation go backwards"],
  [traceOf("compute 1 x y"), 2, '"x", field 2 of compute, is not a start time'],
  ["0 compute 5\n0 end\n", 1, "do not start with rtrace"],
  ["MPI started\n0 rtrace 1 1\n0 end\n", 1, "not with a rank"],
  [traceOf("wait 3"), 2, "is not an active request"],
  [traceOf("ibarrier 0 1;ibarrier 0 1"), 3, "request 1 is still active"],
  [traceOf("alltoallv 0 2 0 1 1 1 0 1"), 2, "a list has 2 buffers, where alltoallv needs 1"],
  [traceOf("group 0 1 0 1 1 0 1 1"), 2, "holds rank 0 twice"],
  [traceOf('predefined 1 "MPI_DUBLE"'), 2, "no predefined type"],
  [traceOf("name 1 halo"), 2, "lacks a name in double quotes"],
  [traceOf("leave"), 2, "no region to leave"],
])("%j is refused", async (text, line, words) => {
  const { message, at } = await refusal(() => run(text));
  expect([message, at.file, at.line]).toEqual([expect.stringContaining(words), "t.rtrace", line]);
});

test("a trace that is cut anywhere, or that lacks a line of a counted rank, is refused and never deadlocks", async () => {
  for (let length = SAMPLE.indexOf("0 host"); length < SAMPLE.length - 1; length += 3) {
    expect((await refusal(() => run(SAMPLE.slice(0, length), ALLOW))).at.file).toBe("t.rtrace");
  }
  const lines = SAMPLE.split("\n");
  for (const [i, line] of lines.entries()) {
    if (i > 1 && /^[01]/.test(line))
      expect((await refusal(() => run(lines.toSpliced(i, 1).join("\n"), ALLOW))).at.line).toBeGreaterThan(0);
  }
});
