import { expect, test } from "vitest";
import { refusal, warningCodes } from "../../helpers.js";
import { calibrated, csv, imb, netpipe, netpipeProgress, OSU_BW, osu, own, protocols, SIZES } from "./measured.js";

const slower = (size) => 3 * protocols(size);
const table = (header, row) => `${header}\n${SIZES.map((size) => row(size, protocols(size))).join("\n")}`;
const labelled = (label, text) => text.replace(/^/gm, label);

const SAVED = {
  osu_latency: osu(),
  "osu_latency with its later columns": osu()
    .replace("Latency (us)", "Avg Latency(us)")
    .replace(/\.\d\d$/gm, "$& 1.00 9.00 100"),
  "IMB among its other benchmarks": imb(slower, "PingPing") + imb() + imb(slower, "Multi-PingPong"),
  "a job of several OSU tests": `Job 42 on 2 nodes\n${OSU_BW}${osu()}real 0m3.1s\n${osu(slower, "OSU MPI Allreduce Latency Test")}`,
  "a warning amid the rows": osu().replace("\n64 ", "\n[n1:77] UCX WARN 3 retries\n64 "),
  "srun's labels": labelled("0: ", osu()),
  "Open MPI's labels": labelled("[1,0]<stdout>:", imb()),
  "Windows' line ends": `\ufeff${imb().replaceAll("\n", "\r\n")}`,
  "np.out": netpipe(),
  "NetPIPE's progress": `0: n1\n1: n2\nNow starting the main loop\n${netpipeProgress()}`,
  "three runs, of which one was disturbed": osu() + osu(slower) + imb(),
  "our benchmark": own(2),
  CSV: csv(),
  "CSV in seconds, with a title": table("Sizes and times\n\n# note\nrun;Time [s];Size", (n, t) => `a;${t};${n}`),
  "CSV beside a rate": table('"size_KiB","MB/s","latency_ms"', (n, t) => `${n / 1024},1,"${t * 1e3}"`),
  "CSV with units in its cells": table("size\ttime", (n, t) => `${n} B\t${t * 1e9}ns`),
  "CSV of round trips": table("bytes,round trip (µs)", (n, t) => `${n},${t * 2e6}`),
  "CSV of half round trips": table("bytes,RTT/2 (us)", (n, t) => `${n},${t * 1e6}`),
};

test.each(Object.entries(SAVED))("%s gives the times that were measured", (_, text) => {
  const { points } = calibrated(text).network;
  expect(points.map(({ size }) => size).filter(Boolean)).toEqual(SIZES.slice(1));
  // The benchmarks round to 0.01 µs.
  for (const { size, time } of points) expect(Math.abs(time - protocols(size))).toBeLessThan(0.0051e-6);
});

test("what is passed over is named", () => {
  expect(warningCodes(calibrated(OSU_BW + osu()))).toEqual(["not-a-ping-pong"]);
  expect(warningCodes(calibrated(osu() + osu() + osu(slower)))).toEqual(["tables-disagree"]);
  expect(warningCodes(calibrated(csv() + csv(slower)))).toEqual(["tables-disagree"]);
  const cut = calibrated(osu().slice(0, -5));
  expect(cut.warnings).toMatchObject([{ code: "skipped-row", at: { line: 27 } }]);
  expect(cut.network.points.at(-1).size).toBe(2 ** 21);
});

test.each([
  [OSU_BW, "not-a-ping-pong", 1, /in flight at once/],
  [imb(protocols, "Sendrecv"), "not-a-ping-pong", 2, /Sendrecv/],
  [csv().replace(" (us)", ""), "ambiguous-unit", 1, /"time" does not say its unit/],
  [csv().replace("bytes", "size (KB)"), "ambiguous-unit", 1, /how many bytes/],
  ["bytes,min (us),max (us)\n1,2,3", "ambiguous-column", 1, /"min \(us\)" or "max \(us\)"/],
  ["bytes,us\n1,2,5", "bad-measurement", 2, /more cells/],
  ["bytes;us\n1;2,5", "bad-quantity", 2, /comma/],
  ["bytes,us\n1,0", "bad-measurement", 2, /0 s/],
  ["bytes,us\n1.024,3", "bad-measurement", 2, /1.024 bytes/],
  [own(2).replace("benchmark 1", "benchmark 2"), "bad-measurement", 1, /version/],
  ["1 2.00 3.00\n2 2.00 3.00\n", "no-measurement", undefined, /no table/],
  ["", "no-measurement", undefined, /no table/],
  [csv(protocols, [1, 1e3, 1e6]), "too-few-sizes", 1, /has 3/],
  [csv(protocols, SIZES.slice(0, 8)), "too-few-sizes", 1, /no bandwidth/],
  [csv(protocols, [...Array(2001).keys()]), "too-large", 1, /2,001 sizes/],
])("bad input %# is refused at its line", async (text, code, line, message) => {
  const error = await refusal(() => calibrated(text));
  expect([error.code, error.at.line, error.message]).toEqual([code, line, expect.stringMatching(message)]);
});

test("our benchmark says itself which route it measured", async () => {
  expect(calibrated(own(1))).toMatchObject({ hosts: 1, cores: 2, tables: [{ route: "loopback" }] });
  expect(calibrated(own(1) + own(2)).tables.map(({ route }) => route)).toEqual(["network", "loopback"]);
  expect((await refusal(() => calibrated(osu(), { loopback: own(2) }))).message).toMatch(/no loopback/);
  expect((await refusal(() => calibrated(own(1), { hosts: 4 }))).message).toMatch(/4 hosts/);
});
