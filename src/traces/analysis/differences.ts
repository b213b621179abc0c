import { formatCount, percent } from "../../base/text.ts";
import { formatSize, formatTime } from "../../base/units.ts";
import { ACTIVITIES } from "../../smpi/activity.ts";
import type { Run } from "../run.ts";
import { PATH_PARTS } from "./critical-path.ts";

/** A heading, and rows of a name, the two runs' figures and the change, all as text. */
export interface Differences {
  readonly heading: string;
  readonly rows: readonly (readonly [name: string, first: string, second: string, change: string])[];
}

export function describeChange(from: number, to: number): string {
  if (Math.abs(to - from) <= 1e-9 * from) return "same";
  if (from === 0) return "new";
  return to >= 3 * from
    ? `× ${Number((to / from).toPrecision(3))}`
    : `${to > from ? "+" : "−"}${percent(Math.abs(to / from - 1))}`;
}

/** What differs between two runs. A row is left out if it is nothing in both. */
export function compareRuns(first: Run, second: Run): Differences[] {
  const row = (name: string, read: (run: Run) => number, format = formatTime): Differences["rows"] => {
    const [a, b] = [read(first), read(second)];
    const least = format === formatTime ? 1e-9 * first.timeline.duration : 0;
    return a <= least && b <= least ? [] : [[name, format(a), format(b), describeChange(a, b)]];
  };
  const regionTime = (name: string) => (run: Run) =>
    Object.values(run.analysis.regions.find((region) => region.name === name)?.time ?? {}).reduce((a, b) => a + b, 0);
  const regions = new Set([first, second].flatMap(({ analysis }) => analysis.regions.map(({ name }) => name)));
  const [a, b] = [first, second].map(({ platform, seed, options }): Record<string, string | undefined> => {
    return { platform, seed: seed?.toString(), ...options };
  });
  const settings = Object.keys({ ...a, ...b }).filter((key) => a[key] !== b[key]);
  const sections: Differences[] = [
    {
      heading: "The run",
      rows: [
        ...row("simulated time", ({ timeline }) => timeline.duration),
        ...row("ranks", ({ timeline }) => timeline.ranks.length, formatCount),
        ...row("load balance", ({ analysis }) => analysis.loadBalance, percent),
        ...row("parallel efficiency", ({ analysis }) => analysis.parallelEfficiency, percent),
        ...row("messages", ({ analysis }) => analysis.messages.count, formatCount),
        ...row("data sent", ({ analysis }) => analysis.messages.bytes, formatSize),
      ],
    },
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
      rows: [...regions].slice(0, 12).flatMap((name) => row(name || "(outside)", regionTime(name))),
    },
    { heading: "Settings", rows: settings.map((key) => [key, a[key] ?? "–", b[key] ?? "–", ""]) },
  ];
  return sections.filter(({ rows }) => rows.length > 0);
}
