import { formatCount, percent } from "../../base/text.ts";
import { formatSize, formatTime } from "../../base/units.ts";
import { ACTIVITIES, regionKey, regionPath } from "../../smpi/calls/observers.ts";
import { formatArguments, type Inputs } from "../inputs.ts";
import { formatRange, overlap, type Run } from "../run.ts";
import { PATH_PARTS } from "./critical-path.ts";
import { totalOf } from "./shares.ts";

/** A heading, and rows of a name, the two runs' figures and the change, all as text. */
export interface Differences {
  readonly heading: string;
  readonly rows: readonly (readonly [name: string, first: string, second: string, change: string])[];
}

const MOST_REGIONS = 12;
/** A smaller share of a run's time is rounding. */
const NOISE = 1e-9;

export function describeChange(from: number, to: number): string {
  if (Math.abs(to - from) <= NOISE * from) return "same";
  if (from === 0) return "new";
  return to >= 3 * from
    ? `× ${Number((to / from).toPrecision(3))}`
    : `${to > from ? "+" : "−"}${percent(Math.abs(to / from - 1))}`;
}

/** Shares change by points: from 50% to 60% is neither "+10%" nor "+20%" to every reader. */
function describePoints(from: number, to: number): string {
  const points = Number((100 * Math.abs(to - from)).toFixed(1));
  return points === 0 ? "same" : `${to > from ? "+" : "−"}${points} pt`;
}

/** The keys are those of `regionKey`, since two regions may read alike. */
function timeByRegion({ analysis }: Run): Map<string, number> {
  return new Map(
    analysis.regions.map(({ name, path = name.split("/"), time }) => [path.reduce(regionKey, ""), totalOf(time)]),
  );
}

function rangeRows(...runs: readonly Run[]): Differences["rows"] {
  const [a, b] = runs.map(({ simulatedTimeRange }) => simulatedTimeRange);
  if (!a && !b) return [];
  const verdict = a && b ? (overlap(a, b) ? "overlap" : "apart") : "";
  return [["likely range", a ? formatRange(a) : "–", b ? formatRange(b) : "–", verdict]];
}

type Settings = Record<string, string | undefined>;

function namedInputs({ workload, params, args, mapBy, hostfile }: Inputs): Settings {
  const values = Object.entries(params).map(([name, value]) => [`parameter ${name}`, value]);
  const words = formatArguments(args) || undefined;
  return { workload, ...Object.fromEntries(values), arguments: words, "map by": mapBy, "host file": hostfile };
}

function settingRows(...runs: readonly Run[]): Differences["rows"] {
  // A run that does not tell its inputs may have had the same ones.
  const areKnown = runs.every(({ inputs }) => inputs);
  const [a, b] = runs.map(({ inputs, platform, timing, seed, options }): Settings => {
    return { ...(areKnown && inputs && namedInputs(inputs)), platform, timing, seed: seed?.toString(), ...options };
  });
  const rows = Object.keys({ ...a, ...b })
    .filter((key) => a[key] !== b[key])
    .map((key) => [key, a[key] ?? "–", b[key] ?? "–", ""] as const);
  const [first, second] = runs.map(({ inputs }) => (inputs ? "known" : "unknown"));
  return first === second ? rows : [...rows, ["parameters and arguments", first, second, ""]];
}

/** Host files of one name may differ, so on one platform this shows the first rank that ran elsewhere. */
function placementRows(first: Run, second: Run): Differences["rows"] {
  if (first.platform === undefined || first.platform !== second.platform) return [];
  const [a, b] = [first, second].map(({ timeline }) => timeline.ranks.filter(({ parent }) => parent === undefined));
  const moved = a.findIndex(({ host }, rank) => rank < b.length && host !== b[rank].host);
  return moved < 0 ? [] : [[`host of rank ${moved}`, a[moved].host, b[moved].host, ""]];
}

/** What differs between two runs. A row is left out if it is nothing in both. Regions come by their change in seconds. */
export function compareRuns(first: Run, second: Run): Differences[] {
  const row = (name: string, read: (run: Run) => number, format = formatTime): Differences["rows"] => {
    const [a, b] = [first, second].map((run) => {
      const value = read(run);
      return format === formatTime && value <= NOISE * run.timeline.duration ? 0 : value;
    });
    const change = format === percent ? describePoints : describeChange;
    return a === 0 && b === 0 ? [] : [[name, format(a), format(b), change(a, b)]];
  };
  const regionTimes = new Map([first, second].map((run) => [run, timeByRegion(run)]));
  const regionTime = (key: string) => (run: Run) => regionTimes.get(run)?.get(key) ?? 0;
  const change = (key: string) => Math.abs(regionTime(key)(second) - regionTime(key)(first));
  const keys = new Set([...regionTimes.values()].flatMap((times) => [...times.keys()]));
  const regions = [...keys].sort((a, b) => change(b) - change(a)).slice(0, MOST_REGIONS);
  const count = (isThread: boolean) => (run: Run) =>
    run.timeline.ranks.filter(({ parent }) => (parent !== undefined) === isThread).length;
  // The time at which a run stopped is not the time that it would have taken.
  const isPartial = first.status !== "finished" || second.status !== "finished";
  const whole = first.isMeasured || second.isMeasured ? "time" : "simulated time";
  const sections: Differences[] = [
    {
      heading: "The run",
      rows: [
        ...(isPartial ? [["ending", first.status, second.status, ""] as const] : []),
        ...row(isPartial ? "time reached" : whole, ({ timeline }) => timeline.duration),
        ...rangeRows(first, second),
        ...row("ranks", count(false), formatCount),
        ...row("further threads", count(true), formatCount),
        ...row("load balance", ({ analysis }) => analysis.loadBalance, percent),
        ...row("parallel efficiency", ({ analysis }) => analysis.parallelEfficiency, percent),
        ...row("messages", ({ analysis }) => analysis.messages.count, formatCount),
        ...row("data sent", ({ analysis }) => analysis.messages.bytes, formatSize),
      ],
    },
    { heading: "Settings that differ", rows: [...settingRows(first, second), ...placementRows(first, second)] },
    {
      heading: "The average rank",
      rows: ACTIVITIES.flatMap((name) => row(name, ({ analysis }) => analysis.time[name])),
    },
    {
      heading: "The critical path",
      rows: PATH_PARTS.flatMap((name) => row(name, (run) => run.analysis.criticalPath[name])),
    },
    {
      heading: "Regions",
      rows: regions.flatMap((key) => row(regionPath(key).join("/") || "(outside)", regionTime(key))),
    },
  ];
  return sections.filter(({ rows }) => rows.length > 0);
}
