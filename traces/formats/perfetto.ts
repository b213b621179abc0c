import { ACTIVITIES } from "../../smpi/calls/observers.ts";
import type { Run } from "../run.ts";
import { endOfCall, startOf, type Timeline } from "../timeline.ts";
import { inChunks, regionLevels, sharedLevels } from "./spans.ts";

const FORMAT_VERSION = 1;

// Perfetto rounds a start and a duration to nanoseconds apart, so a slice could outlast its parent. Ends go first here.
const nanoseconds = (seconds: number) => Math.round(seconds * 1e9);
const microseconds = (seconds: number) => nanoseconds(seconds) / 1000;

/** The Trace Event JSON that Perfetto and chrome://tracing open. A host is a process, and a rank one of its threads. */
export function writePerfetto(run: Run): Iterable<string> {
  return inChunks(pieces(run));
}

function* pieces({ title, platform, version, seed, status, timeline }: Run): Generator<string> {
  const about = { title, platform, version, seed, status, simulatedTime: timeline.duration };
  const otherData = JSON.stringify({ format: "ranksim-perfetto", formatVersion: FORMAT_VERSION, ...about });
  yield `{"displayTimeUnit":"ns","otherData":${otherData},"traceEvents":[`;
  let separator = "\n";
  for (const event of events(timeline)) {
    yield separator + event;
    separator = ",\n";
  }
  yield "\n]}\n";
}

function* events(timeline: Timeline): Generator<string> {
  const { ranks } = timeline;
  // Viewers take 0 for the idle task, and a thread whose number is its process's for the main thread.
  const processes = new Map([...new Set(ranks.map(({ host }) => host))].map((host, i) => [host, ranks.length + 1 + i]));
  const threads = ranks.map(({ host }, rank) => `"pid":${processes.get(host)},"tid":${rank + 1}`);
  const metadata = (name: string, ids: string, args: object) =>
    `{"ph":"M","name":"${name}",${ids},"args":${JSON.stringify(args)}}`;
  for (const [name, pid] of processes) {
    yield metadata("process_name", `"pid":${pid}`, { name });
    yield metadata("process_sort_index", `"pid":${pid}`, { sort_index: pid });
  }
  for (const [rank, { label, parent }] of ranks.entries()) {
    yield metadata("thread_name", threads[rank], { name: `${parent === undefined ? "rank" : "thread"} ${label}` });
    yield metadata("thread_sort_index", threads[rank], { sort_index: rank });
  }
  yield* slices(timeline, threads);
  yield* flows(timeline, threads);
}

/** By rank and then by start, a parent before its children: viewers nest slices of equal extent by that order. */
function* slices(timeline: Timeline, threads: readonly string[]): Generator<string> {
  const levels = regionLevels(timeline);
  const callNames = timeline.callNames.map((name) => JSON.stringify(name));
  for (const [rank, track] of timeline.ranks.entries()) {
    const { ends, activities, calls, regions } = track;
    const slice = (category: string, name: string, first: number, after: number) => {
      const start = nanoseconds(startOf(track, first));
      const extent = `"ts":${start / 1000},"dur":${(nanoseconds(ends[after - 1]) - start) / 1000}`;
      return `{"ph":"X","cat":"${category}","name":${name},${threads[rank]},${extent}}`;
    };
    let open: readonly string[] = [];
    for (let state = 0; state < ends.length; ) {
      const inside = levels[regions[state]];
      for (let depth = sharedLevels(open, inside); depth < inside.length; depth++) {
        let after = state + 1;
        while (after < ends.length && sharedLevels(levels[regions[after]], inside) > depth) after++;
        yield slice("region", JSON.stringify(inside[depth]), state, after);
      }
      open = inside;
      const after = endOfCall(track, state);
      yield slice("call", callNames[calls[state]], state, after);
      for (; state < after; state++) yield slice("activity", `"${ACTIVITIES[activities[state]]}"`, state, state + 1);
    }
  }
}

function* flows({ messages: log, collectives, ranks }: Timeline, threads: readonly string[]): Generator<string> {
  const names = collectives.map(({ name }) => JSON.stringify(name));
  for (let message = 0; message < log.count; message++) {
    const destination = log.destinations[message];
    const from = `${threads[log.sources[message]]},"ts":${microseconds(log.sendPosted[message])}`;
    const args = `"args":{"to":"${ranks[destination].label}","tag":${log.tags[message]},"bytes":${log.bytes[message]}}`;
    if (Number.isNaN(log.arrived[message])) {
      yield `{"ph":"i","s":"t","cat":"message","name":"undelivered message",${from},${args}}`;
      continue;
    }
    const flow = `"cat":"message","name":${names[log.collectives[message]] ?? '"message"'},"id":${message + 1}`;
    yield `{"ph":"s",${flow},${from},${args}}`;
    yield `{"ph":"f","bp":"e",${flow},${threads[destination]},"ts":${microseconds(log.arrived[message])}}`;
  }
}
