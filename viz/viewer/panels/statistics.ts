// The figures of some ranks or messages, over a range or the whole run.
import { mean } from "d3-array";
import { percent, plural } from "../../../base/text.ts";
import { formatSize, formatTime } from "../../../base/units.ts";
import { sumTerms, TERMS } from "../../../traces/analysis/message-terms.ts";
import { scaled, totalOf } from "../../../traces/analysis/shares.ts";
import { loadFigures } from "../../../traces/analysis/time-split.ts";
import { WAIT_KINDS } from "../../../traces/analysis/waits.ts";
import type { Span } from "../../../traces/timeline.ts";
import { type Child, h } from "../dom.ts";
import type { Sight, Viewer } from "../interaction.ts";
import type { Selected } from "../selection.ts";
import type { ShownRun } from "../shown-run.ts";
import { bars, facts, note, rankLink, section } from "./widgets.ts";

export function averageMessage(
  shown: ShownRun,
  includes: (message: number) => boolean,
  { from, to }: Span,
  which = "",
): Child {
  const { departed } = shown.timeline.messages;
  const { count, bytes, terms } = sumTerms(
    shown.timeline,
    (each) => departed[each] >= from && departed[each] <= to && includes(each),
  );
  const heading = `${plural(count, "message")}${which}, ${formatSize(bytes)}; on average`;
  return count > 0 && section(heading, bars(scaled(terms, 1 / count), totalOf(terms) / count, TERMS));
}

/** Where the time of `ranks`, or of all, went during the range. */
export function ofRanks(viewer: Viewer, shown: ShownRun, range: Span | undefined, ranks?: readonly number[]): Child {
  const { timeline } = shown;
  const length = range ? range.to - range.from : timeline.duration;
  const all = shown.splitIn(range).ranks;
  const splits = ranks?.map((rank) => all[rank]) ?? all;
  if (splits.length === 0) return note("No rank ran here.");
  const average = (part: "time" | "waiting") =>
    Object.fromEntries(
      Object.keys(splits[0][part]).map((name) => [
        name,
        mean(splits, (split) => (split[part] as Record<string, number>)[name]) ?? 0,
      ]),
    );
  const culprit = splits.reduce((worst, split) => (split.causedWaiting > worst.causedWaiting ? split : worst));
  const { loadBalance, parallelEfficiency } = loadFigures(timeline, splits, length);
  const { waitedFor } = splits[0];
  const blame = (rank: number, seconds: number): Child => [rankLink(viewer, shown, rank), `, ${formatTime(seconds)}`];
  const knowsCauses = !(range && shown.summary);
  return [
    section(
      splits.length > 1 ? `The average of ${plural(splits.length, "rank")}` : "Its time",
      bars(average("time"), length),
    ),
    knowsCauses && section("Waiting", bars(average("waiting"), length, WAIT_KINDS)),
    facts(
      splits.length > 1
        ? [
            parallelEfficiency > 0 && ["Load balance", percent(loadBalance)],
            culprit.causedWaiting > 0 && ["Most awaited", [blame(culprit.rank, culprit.causedWaiting), " in all"]],
          ]
        : [
            waitedFor && ["Waited most for", blame(waitedFor.rank, waitedFor.seconds)],
            knowsCauses && ["Made others wait", formatTime(culprit.causedWaiting)],
          ],
    ),
  ];
}

export function ofRegion({ shown, region }: Selected<"region">, range: Span | undefined): Child {
  const split = shown.splitIn(range).regions[region];
  const length = range ? range.to - range.from : shown.timeline.duration;
  const time = section("The average rank's time in it", bars(split.time, length));
  return time ? [time, section("Waiting", bars(split.waiting, length, WAIT_KINDS))] : note("No rank was in it.");
}

export function ofRange(viewer: Viewer, sight: Sight, range: Span): Child {
  return sight.runs.map((shown) => [
    sight.runs.length > 1 && h("h2", {}, shown.run.title),
    ofRanks(viewer, shown, range),
    averageMessage(shown, () => true, range),
  ]);
}
