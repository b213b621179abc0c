import { listSome, plural } from "../base/text.ts";
import { formatEnergy, formatTime } from "../base/units.ts";
import type { Result } from "../simulation/result.ts";
import { ACTIVITIES } from "../smpi/activity.ts";
import { formatTable, paint } from "./terminal.ts";

const BAR_WIDTH = 30;
const ALWAYS_SHOWN = ["computing", "transferring", "waiting"];

function describeUse({ collective, algorithm, calls }: Result["algorithms"][number]): string {
  return `${calls} ${collective} (${algorithm})`;
}

/** The simulated time, and what the average rank did with it. */
export function formatSummary({ simulatedTime, time, ranks, platform, energy, algorithms }: Result): string {
  const parts = ACTIVITIES.map((name): [string, number] => [name, time[name]]);
  const finished = ranks.reduce((sum, { finishTime }) => sum + simulatedTime - (finishTime ?? simulatedTime), 0);
  parts.push(["finished early", finished / ranks.length]);
  const rows = parts
    .filter(([name, seconds]) => seconds > 0 || ALWAYS_SHOWN.includes(name))
    .map(([name, seconds]) => {
      const share = seconds / simulatedTime || 0;
      return [
        `  ${name}`,
        formatTime(seconds),
        `${(100 * share).toFixed(1)}%`,
        "█".repeat(Math.round(share * BAR_WIDTH)),
      ];
    });
  return [
    `Simulated time: ${paint("bold", formatTime(simulatedTime))}  (${plural(ranks.length, "rank")} on ${platform})\n`,
    `The average rank:\n${formatTable(rows, "lrrl")}`,
    algorithms.length > 0 ? `Collectives: ${listSome(algorithms.map(describeUse), 4)}\n` : "",
    energy ? `Energy: ${formatEnergy(energy.total)}\n` : "",
  ].join("");
}
