// Computation that was measured as time, on a machine whose speed nobody stated.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replay } from "../../../index.ts";
import { DIST, finishTimes, flatCluster, near, temporaryFolder, warningCodes, writeFiles } from "../../helpers.js";

/** Each of two ranks computed for 2 s. */
const traceWith = (lines = "") =>
  [0, 1].map((r) => `rtrace 2 2;timed 1e9;${lines}compute 2e9;end;`.replace(/(.*?);/g, `${r} $1\n`)).join("");
const hosts = (a, b) =>
  `<platform version="4.1"><zone id="z" routing="Full"><host id="a" ${a}/><host id="b" ${b}/></zone></platform>`;
const run = (platform, options, trace = traceWith()) =>
  replay("t.rtrace", {
    platform: platform && "p.xml",
    files: { "t.rtrace": trace, "p.xml": platform ?? "" },
    ...options,
  });
const ranksim = (cwd, ...words) =>
  spawnSync(process.execPath, [join(DIST, "cli.js"), ...words], { cwd, encoding: "utf8" });

test("it takes the measured time on the default platform, and half of it at twice the speed", async () => {
  const result = await run(undefined, { whatIf: true });
  expect([finishTimes(result), warningCodes(result)]).toEqual([near([2, 2]), ["recorded-speed"]]);
  expect(result.whatIf.map(({ simulatedTime }) => simulatedTime)).toEqual(near([2, 2, 1, 2]));
});

test("hosts of different speeds take equally long, until the recording machine's speed is given", async () => {
  const platform = hosts('speed="4Gf"', 'speed="8Gf"');
  expect(finishTimes(await run(platform))).toEqual(near([2, 2]));
  const scaled = await run(platform, { cfg: { "smpi/host-speed": "2Gf" } });
  expect([finishTimes(scaled), scaled.warnings]).toEqual([near([1, 0.5]), []]);
});

test("the measured time is that of the first pstate that computes", async () => {
  const platform = hosts('speed="4Gf,1Gf" pstate="1"', 'speed="0f,8Gf" pstate="1"');
  expect(finishTimes(await run(platform))).toEqual(near([8, 2]));
  const changed = await run(hosts('speed="4Gf,2Gf"', 'speed="4Gf,1Gf"'), {}, traceWith("pstate 1;"));
  expect(finishTimes(changed)).toEqual(near([4, 8]));
});

test("a trace written from its replay holds measured time too", async () => {
  const folder = temporaryFolder();
  writeFiles(folder, { "t.rtrace": traceWith() });
  const { stderr } = ranksim(folder, "replay", "t.rtrace", "-o", "again.rtrace", "-o", "again.ti");
  expect(stderr).toContain("2 ranks whose measured time is written as flops");
  const [platform, again] = [hosts('speed="4Gf"', 'speed="8Gf"'), readFileSync(join(folder, "again.rtrace"))];
  expect(finishTimes(await run(platform, {}, again))).toEqual(near([2, 2]));
  expect(finishTimes(await run(platform, { cfg: { "smpi/host-speed": "2Gf" } }, again))).toEqual(near([1, 0.5]));
});

test("a study of it may vary the network, but the hosts' speed only if it gives that of the recording machine", () => {
  const folder = temporaryFolder();
  const speeds = "trace: t.rtrace\nplatform: speed.xml\nvary: { speed: [1Gf, 2Gf] }\n";
  writeFiles(folder, {
    "t.rtrace": traceWith(),
    "speed.xml": flatCluster({ speed: `\${speed}` }),
    "bw.xml": flatCluster({ bw: `\${bw}` }),
    "speeds.yaml": speeds,
    "stated.yaml": `${speeds}cfg: { smpi/host-speed: 1Gf }\n`,
    "networks.yaml": "trace: t.rtrace\nplatform: bw.xml\nvary: { bw: [1GBps, 2GBps] }\n",
  });
  const study = (name) => ranksim(folder, "study", `${name}.yaml`, "-o", name);
  expect(study("speeds")).toMatchObject({ status: 2, stderr: expect.stringContaining("does not state the speed") });
  expect(existsSync(join(folder, "speeds/runs"))).toBe(false);
  expect([study("stated").status, study("networks").status]).toEqual([0, 0]);
});

const GOAL = "num_ranks 1\nrank 0 {\nwork: calc 2000000000\n}\n";

test("a GOAL calc is scaled by the given speed, and is measured time in a trace written from it", async () => {
  const files = { "s.goal": GOAL, "p.xml": flatCluster({ speed: "4Gf" }) };
  const timeWith = async (cfg) => (await replay("s.goal", { platform: "p.xml", files, cfg })).simulatedTime;
  expect([await timeWith({}), await timeWith({ "smpi/host-speed": "1Gf" })]).toEqual(near([2, 0.5]));
  const folder = temporaryFolder();
  writeFiles(folder, files);
  ranksim(folder, "replay", "s.goal", "-o", "s.rtrace");
  expect(finishTimes(await run(files["p.xml"], {}, readFileSync(join(folder, "s.rtrace"))))).toEqual(near([2]));
});

test("a study of the hosts' speed is refused on a GOAL schedule and on a timed native program too", () => {
  const folder = temporaryFolder();
  const speeds = "platform: speed.xml\nvary: { speed: [1Gf, 2Gf] }\n";
  writeFiles(folder, {
    "s.goal": GOAL,
    app: "#!/bin/sh\n",
    "speed.xml": flatCluster({ speed: `\${speed}` }),
    "goal.yaml": `${speeds}trace: s.goal\n`,
    "stated.yaml": `${speeds}trace: s.goal\ncfg: { smpi/host-speed: 1Gf }\n`,
    "timed.yaml": `${speeds}program: app\n`,
  });
  chmodSync(join(folder, "app"), 0o755);
  const study = (name) => ranksim(folder, "study", `${name}.yaml`, "-o", name);
  expect(study("goal")).toMatchObject({ status: 2, stderr: expect.stringContaining("does not state the speed") });
  expect(study("timed")).toMatchObject({ status: 2, stderr: expect.stringContaining("whose speed is not stated") });
  expect(study("stated").status).toBe(0);
});
