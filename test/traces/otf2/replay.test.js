import { readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CAVEATS, MISSING } from "../../../traces/otf2/caveats.ts";
import { Output } from "../../../traces/otf2/output.ts";
import { finishTimes, near, PLAIN, refusal, temporaryFolder, writeFiles } from "../../helpers.js";
import { archiveTest, call, life, NO_ROOT, replayArchive, writeArchive } from "./archives.js";

const ALLOWING = { cfg: { ...PLAIN, "replay/allow-missing-calls": true } };

/** The count of each caveat, and of each call that is left out. */
const caveatsOf = ({ warnings }) =>
  Object.fromEntries(
    warnings.map(({ message }) => [
      Object.entries({ ...CAVEATS, ...MISSING }).find(([, text]) => message.endsWith(text))?.[0] ??
        message.split(": ").at(-1),
      Number.parseInt(message, 10),
    ]),
  );

/** The result, and the lines of the trace that the replay wrote. */
async function traced(archive) {
  const out = join(temporaryFolder(), "out.rtrace");
  const result = await replayArchive(archive, { out: [out] });
  return { result, lines: readFileSync(out, "utf8").split("\n") };
}

archiveTest(
  "peers are mapped through communicators, and an irecv gets what it received at its completion",
  async () => {
    const folder = writeArchive(
      [
        life(
          9000,
          call("MPI_Irecv", 100, 110, ["MpiIrecvRequest", 7]),
          call("MPI_Wait", 110, 7000, ["MpiIrecv", 0, 1, 5, 984, 7]),
        ),
        life(8000, call("MPI_Recv", 100, 8000, ["MpiRecv", 1, 2, 0, 1984])),
        life(
          6000,
          call("MPI_Comm_rank", 200, 300),
          call("MPI_Ssend", 3100, 5000, ["MpiSend", 1, 1, 5, 984]),
          call("MPI_Ssend", 5000, 6000, ["MpiSend", 0, 2, 0, 1984]),
        ),
      ],
      { comms: [[[2, 0]], [[0, 2], [1]]] },
    );
    // Rank 2 computes 3 ms and sends for 2 ms, then for 3 ms. Rank 0 computes 2 ms after its message.
    for (const path of [folder, join(folder, "traces.otf2")]) {
      const result = await replayArchive(path);
      expect(finishTimes(result)).toEqual(near([0.007, 0.008, 0.008]));
      expect(result.warnings).toEqual([]);
    }
  },
);

archiveTest("the buffers of collectives follow from Score-P's byte counts", async () => {
  // Operation, root, each rank's bytes sent and received, and the line of rank 1.
  const cases = [
    ["BCAST", 1, [0, 120, 0], [40, 40, 40], "bcast 0 1 40 0"],
    ["REDUCE", 1, [40, 0, 40], [0, 80, 0], "reduce 0 1 1 40 0 40 0"],
    ["GATHER", 1, [40, 40, 40], [0, 120, 0], "gather 0 1 40 0 120 0"],
    ["SCATTER", 1, [0, 120, 0], [40, 40, 40], "scatter 0 1 120 0 40 0"],
    ["GATHERV", 1, [1, 2, 3], [0, 6, 0], "gatherv 0 1 2 0 3 0 1 2 3"],
    ["SCATTERV", 1, [0, 6, 0], [1, 2, 3], "scatterv 0 1 3 0 1 2 3 2 0"],
    ["ALLREDUCE", NO_ROOT, [15, 15, 15], [15, 15, 15], "allreduce 0 1 5 0 5 0"],
    ["ALLREDUCE", NO_ROOT, [16, 16, 16], [16, 16, 16], "allreduce 0 1 8 0 8 0"],
    ["ALLGATHER", NO_ROOT, [24, 24, 24], [24, 24, 24], "allgather 0 8 0 24 0"],
    ["ALLTOALL", NO_ROOT, [21, 21, 21], [21, 21, 21], "alltoall 0 21 0 21 0"],
    ["ALLGATHERV", NO_ROOT, [3, 6, 9], [6, 6, 6], "allgatherv 0 2 0 3 0 1 2 3"],
    ["ALLGATHERV", NO_ROOT, [2, 4, 6], [5, 4, 3], "allgatherv 0 2 0 3 0 1 2 3"],
    ["REDUCE_SCATTER", NO_ROOT, [6, 6, 6], [3, 6, 9], "reduce_scatter 0 1 6 0 2 0 1 2 3"],
    ["SCAN", NO_ROOT, [24, 16, 8], [8, 16, 24], "scan 0 1 8 0 8 0"],
    ["EXSCAN", NO_ROOT, [16, 8, 0], [0, 8, 16], "exscan 0 1 8 0 8 0"],
    ["ALLTOALLV", NO_ROOT, [30, 60, 0], [30, 30, 30], "alltoallv 0 3 0 20 20 20 3 0 10 20 0"],
  ];
  const rankOf = (rank) =>
    life(
      100,
      ...cases.map(([name, root, sent, received]) =>
        call(`MPI_${name}`, 100, 100, [
          "MpiCollectiveEnd",
          `COLLECTIVE_OP_${name}`,
          0,
          root,
          sent[rank],
          received[rank],
        ]),
      ),
    );
  const { result, lines } = await traced(writeArchive([0, 1, 2].map(rankOf)));
  expect(result.status).toBe("finished");
  expect(lines.filter((line) => /^1 (?!rtrace|host|timed|compute|end)/.test(line))).toEqual(
    cases.map((each) => `1 ${each[4]}`),
  );
  expect(caveatsOf(result)).toEqual({ inPlace: 1, uneven: 3 });
});

archiveTest("non-blocking collectives are paired in the order of their starts, however they complete", async () => {
  const done = (name, id) => ["NonBlockingCollectiveComplete", `COLLECTIVE_OP_${name}`, 0, 0, 984, 984, id];
  const starts = [1, 2].flatMap((id) => call("MPI_Ibcast", 100, 100, ["NonBlockingCollectiveRequest", id]));
  const ranks = [
    life(200, starts, call("MPI_Waitall", 100, 200, done("BCAST", 1), done("REDUCE", 2))),
    life(200, starts, call("MPI_Waitall", 100, 200, done("REDUCE", 2), done("BCAST", 1))),
  ];
  const { result, lines } = await traced(writeArchive(ranks));
  expect(finishTimes(result)).toEqual(near([0.002, 0.002]));
  expect(lines.flatMap((line) => /^1 (i\w+)/.exec(line)?.[1] ?? [])).toEqual(["ibcast", "ireduce"]);
  expect(result.warnings).toEqual([]);
});

archiveTest("what the archive cannot tell is counted, and refused where it is communication", async () => {
  const barrier = ["MpiCollectiveEnd", "COLLECTIVE_OP_BARRIER", 0, NO_ROOT, 0, 0];
  const folder = writeArchive(
    [
      life(
        1000,
        call("MPI_Sendrecv", 100, 200, ["MpiSend", 1, 0, 1, 984], ["MpiRecv", 1, 0, 9, 8]),
        call("MPI_Barrier", 200, 300, barrier),
        call("MPI_Irecv", 300, 300, ["MpiIrecvRequest", 1], ["MpiIrecvRequest", 2]),
        call("MPI_Wait", 300, 300, ["MpiRequestCancelled", 2]),
        call("MPI_Iallreduce", 300, 400),
        call("MPI_Put", 400, 500),
        call("MPI_File_write", 500, 600),
        call("MPI_Comm_split", 600, 700),
        [["BufferFlush", 700, 900]],
      ),
      [
        ...call("MPI_Init", 0, 100),
        ...call("MPI_Recv", 100, 200, ["MpiRecv", 0, 0, 1, 984]),
        ["MeasurementOnOff", 200, "MEASUREMENT_OFF"],
        ["MeasurementOnOff", 700, "MEASUREMENT_ON"],
      ],
      call("worker", 0, 10),
    ],
    { ranks: 2 },
  );
  const { code, message } = await refusal(() => replayArchive(folder));
  expect([code, message.match(/MPI_\w+/g)]).toEqual(["missing-calls", ["MPI_File_write", "MPI_Iallreduce", "MPI_Put"]]);
  const result = await replayArchive(folder, ALLOWING);
  expect(finishTimes(result)).toEqual(near([0.0001, 0.0025]));
  const once =
    "unmatched partial uncompleted MPI_Iallreduce MPI_Put MPI_File_write creation flush gap unfinished threads".split(
      " ",
    );
  expect(caveatsOf(result)).toEqual(Object.fromEntries(once.map((caveat) => [caveat, 1])));
});

archiveTest("messages of a further thread are missing communication", async () => {
  const thread = call("MPI_Send", 100, 200, ["MpiSend", 0, 0, 1, 8]);
  const { message } = await refusal(() => replayArchive(writeArchive([life(300), thread], { ranks: 1 })));
  expect(message).toContain("messages and collectives of further threads (1)");
});

archiveTest("a deep recursion replays", async () => {
  const nested = ["Enter", "Leave"].flatMap((kind) => Array.from({ length: 1500 }, () => [kind, 100, "f"]));
  expect(finishTimes(await replayArchive(writeArchive([life(600, nested)])))).toEqual(near([0.0005]));
});

archiveTest("errors name the archive, and no line", async () => {
  const exchange = (peer) =>
    life(
      300,
      call("MPI_Ssend", 100, 200, ["MpiSend", peer, 0, 0, 8]),
      call("MPI_Recv", 200, 300, ["MpiRecv", peer, 0, 0, 8]),
    );
  const folder = writeArchive([exchange(1), exchange(0)]);
  const file = join(folder, "traces.otf2");
  const { deadlock } = await replayArchive(file);
  expect(deadlock.blocked.map(({ at }) => at)).toEqual([{ file }, { file }]);
  truncateSync(join(folder, "traces/1.evt"), 40);
  expect(await refusal(() => replayArchive(file))).toMatchObject({ code: "bad-archive", at: { file } });
  rmSync(join(folder, "traces/1.evt"));
  expect(await refusal(() => replayArchive(file))).toMatchObject({ code: "bad-archive", at: { file } });
  const stray = await refusal(() => replayArchive(writeArchive([exchange(1), exchange(2)])));
  expect(stray.message).toMatch(/^the MPI_SEND of location 1 at timestamp \d+ names rank 2/);
});

test("without otf2-print, the error names its package", async () => {
  const folder = temporaryFolder();
  writeFiles(folder, { "traces.otf2": "" });
  vi.stubEnv("PATH", folder);
  onTestFinished(() => vi.unstubAllEnvs());
  expect((await refusal(() => replayArchive(folder))).hint).toContain("otf2-tools");
});

test("a line that is known only much later comes out in its place on the second reading", () => {
  const read = (foreseen) => {
    let [text, late] = ["", undefined];
    const output = new Output((more) => (text += more), foreseen);
    output.add(0, () => late);
    for (let i = 0; i < 200_000; i++) output.add(0, "x");
    late = "first";
    return { overdue: output.finish(), text };
  };
  const { overdue } = read(new Map());
  expect([...overdue]).toEqual([[0, "first"]]);
  expect(read(overdue).text === `0 first\n${"0 x\n".repeat(200_000)}`).toBe(true);
});

archiveTest("calls that wait and hold no record are not computation, and failed polls are counted", async () => {
  const names = ["MPI_Buffer_detach", "MPI_File_set_view", "MPI_Request_get_status", "MPI_Test"];
  const calls = names.map((name, i) => call(name, 1100 + 1000 * i, 2100 + 1000 * i));
  const result = await replayArchive(writeArchive([life(5100, ...calls)]), ALLOWING);
  // Only the millisecond before the first call is left.
  expect(finishTimes(result)).toEqual(near([0.001]));
  expect(caveatsOf(result)).toEqual({ MPI_File_set_view: 1, poll: 2 });
});
