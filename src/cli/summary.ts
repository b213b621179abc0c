import { listSome, plural } from "../base/text.ts";
import { formatEnergy, formatTime } from "../base/units.ts";
import type { Result } from "../simulation/result.ts";
import { ACTIVITIES } from "../smpi/activity.ts";
import { formatAnalysis, formatWhatIf } from "./explanation.ts";
import { paint, shareRows } from "./terminal.ts";

const ALWAYS_SHOWN = ["computing", "transferring", "waiting"];

function describeUse({ collective, algorithm, calls }: Result["algorithms"][number]): string {
  return `${calls} ${collective} (${algorithm})`;
}

/** The simulated time, and what the average rank did with it. */
export function formatSummary({
  simulatedTime,
  time,
  ranks,
  platform,
  energy,
  algorithms,
  analysis,
  whatIf,
}: Result): string {
  const parts = ACTIVITIES.map((name): [string, number] => [name, time[name]]);
  const finished = ranks.reduce((sum, { finishTime }) => sum + simulatedTime - (finishTime ?? simulatedTime), 0);
  parts.push(["finished early", finished / ranks.length]);
  const shown = parts.filter(([name, seconds]) => seconds > 0 || ALWAYS_SHOWN.includes(name));
  return [
    `Simulated time: ${paint("bold", formatTime(simulatedTime))}  (${plural(ranks.length, "rank")} on ${platform})\n`,
    `The average rank:\n${shareRows(shown, simulatedTime)}`,
    algorithms.length > 0 ? `Collectives: ${listSome(algorithms.map(describeUse), 4)}\n` : "",
    energy ? `Energy: ${formatEnergy(energy.total)}\n` : "",
    analysis ? formatAnalysis(analysis, simulatedTime, ranks.length) : "Add --explain to see why, or -o report.html.\n",
    whatIf ? formatWhatIf(whatIf, simulatedTime) : "",
  ].join("");
}
