// What the page says of the selection: briefly in a tooltip, and in full beside the chart.
import { mean, sum } from "d3-array";
import { capital, formatCount, percent, plural } from "../../../base/text.ts";
import { formatBandwidth, formatSize, formatTime } from "../../../base/units.ts";
import { ACTIVITIES, Activity } from "../../../smpi/activity.ts";
import { listAlgorithms } from "../../../smpi/collectives/catalogue.ts";
import { ONE_SIDED_TAG } from "../../../smpi/observer.ts";
import { messageTerms, sumTerms, TERMS } from "../../../traces/analysis/message-terms.ts";
import { scaled, totalOf } from "../../../traces/analysis/shares.ts";
import { splitTime } from "../../../traces/analysis/time-split.ts";
import { culpritAt, WAIT_KINDS } from "../../../traces/analysis/waits.ts";
import { type Span, startOf } from "../../../traces/timeline.ts";
import { formatInstant } from "../../time-axis.ts";
import { KEY_HELP } from "../chart/input.ts";
import { type Child, fill, h } from "../dom.ts";
import { type Sight, type Viewer, watch } from "../interaction.ts";
import { focusOf, type RankRange, type Selection } from "../selection.ts";
import type { ShownRun } from "../shown-run.ts";
import { bars, describeRange, facts, linkTo, note } from "./widgets.ts";

type Of<Kind> = Extract<Selection, { kind: Kind }>;

const section = (heading: string, body: Child): Child => body && [h("h3", {}, heading), body];

export function nameRanks({ timeline }: ShownRun, { first, end }: RankRange): string {
  const [from, to] = [first, end - 1].map((rank) => timeline.ranks[rank].label);
  return from === to ? `rank ${from}` : `ranks ${from} to ${to}`;
}

const linksOf = ({ timeline }: ShownRun, links: readonly number[]) =>
  timeline.links?.links.filter(({ link }) => links.includes(link)) ?? [];

/** The other rank that a state waited for, or -1. */
function culpritOf({ shown, rank, state }: Of<"state">): number {
  const track = shown.timeline.ranks[rank];
  if (track.activities[state] !== Activity.waiting) return -1;
  const culprit = culpritAt(shown.waits.causeOf(rank, state), startOf(track, state));
  return culprit === rank ? -1 : culprit;
}

function titleOf(selection: Selection): string {
  const { shown } = selection;
  const { ranks, messages, callNames } = shown.timeline;
  switch (selection.kind) {
    case "state": {
      const { calls, activities } = ranks[selection.rank];
      const [call, activity] = [callNames[calls[selection.state]], activities[selection.state]];
      const isPlain = !call || activity === Activity.computing || activity === Activity.sleeping;
      return `${capital(ACTIVITIES[activity])}${isPlain ? "" : ` in ${call}`}`;
    }
    case "message": {
      const [from, to] = [messages.sources, messages.destinations].map(
        (column) => ranks[column[selection.message]].label,
      );
      return `Message from ${from} to ${to}`;
    }
    case "rank":
      return capital(shown.nameOf(selection.rank));
    case "host":
      return `Host ${selection.host}`;
    case "links":
      return selection.links.length === 1
        ? `Link ${linksOf(shown, selection.links)[0]?.name ?? "without traffic"}`
        : plural(selection.links.length, "link");
    case "pair":
      return `From ${nameRanks(shown, selection.sources)} to ${nameRanks(shown, selection.destinations)}`;
  }
}

export function tooltipOf(selection: Selection): Child {
  const { shown } = selection;
  const { ranks, messages, regionNames } = shown.timeline;
  const lines: Child[] = [];
  if (selection.kind === "state") {
    const { rank, state } = selection;
    const track = ranks[rank];
    lines.push(`${formatTime(track.ends[state] - startOf(track, state))} on ${shown.nameOf(rank)}`);
    if (regionNames[track.regions[state]]) lines.push(`in ${regionNames[track.regions[state]]}`);
    const culprit = culpritOf(selection);
    if (culprit >= 0) lines.push(`for ${shown.nameOf(culprit)}`);
  } else if (selection.kind === "message") {
    const { bytes, arrived, departed } = messages;
    lines.push(
      `${formatSize(bytes[selection.message])} in ${formatTime(arrived[selection.message] - departed[selection.message])}`,
    );
  } else if (selection.kind === "rank") {
    lines.push(`on ${ranks[selection.rank].host}`);
  }
  return [h("b", {}, titleOf(selection)), lines.map((line) => h("div", {}, line))];
}

function averageMessage(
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

function collectiveOf(shown: ShownRun, collective: number): Child {
  const { collectives, messages, duration } = shown.timeline;
  if (collective < 0) return undefined;
  const { name, algorithm } = collectives[collective];
  const about = listAlgorithms().find((each) => each.collective === name && each.algorithm === algorithm)?.description;
  const isPart = (message: number) => messages.collectives[message] === collective;
  return [
    section(`This ${name}`, [facts([["Algorithm", algorithm || "not recorded"]]), about && note(about)]),
    averageMessage(shown, isPart, { from: 0, to: duration }),
  ];
}

function ofState(viewer: Viewer, selection: Of<"state">): Child {
  const { shown, rank, state } = selection;
  const track = shown.timeline.ranks[rank];
  const [start, region, cause] = [
    startOf(track, state),
    shown.timeline.regionNames[track.regions[state]],
    track.causes[state],
  ];
  const wait = track.activities[state] === Activity.waiting && shown.waits.causeOf(rank, state);
  const culprit = culpritOf(selection);
  const call = shown.callAround(rank, state);
  const rankLink = (each: number) => linkTo(viewer, { shown, kind: "rank", rank: each }, shown.nameOf(each));
  const message: Selection = { shown, kind: "message", message: cause };
  return [
    facts([
      ["Who", [rankLink(rank), " on ", linkTo(viewer, { shown, kind: "host", host: track.host }, track.host)]],
      region !== "" && ["Region", region],
      ["From", formatInstant(start, track.ends[state] - start)],
      ["For", formatTime(track.ends[state] - start)],
      call.last > call.first && ["Whole call", formatTime(call.to - call.from)],
      wait && ["Waits", WAIT_KINDS[wait.kind]],
      culprit >= 0 && ["Held up by", rankLink(culprit)],
      cause >= 0 && ["Ended by", linkTo(viewer, message, titleOf(message).toLowerCase())],
    ]),
    collectiveOf(shown, focusOf(shown, selection).collective),
  ];
}

function ofMessage(viewer: Viewer, { shown, message }: Of<"message">): Child {
  const { timeline } = shown;
  const { bytes, tags, collectives, sendPosted, receivePosted, departed, arrived, contendedLinks } = timeline.messages;
  const flight = arrived[message] - departed[message];
  const when = (times: Float64Array) =>
    Number.isNaN(times[message]) ? "never" : formatInstant(times[message], flight);
  const rate = bytes[message] / flight;
  const collective = timeline.collectives[collectives[message]];
  const [link] = linksOf(shown, [contendedLinks[message]]);
  const terms = messageTerms(timeline, message);
  return [
    facts([
      ["Size", `${formatSize(bytes[message])}${flight > 0 && rate > 0 ? `, at ${formatBandwidth(rate)}` : ""}`],
      collective
        ? ["Part of", [collective.name, collective.algorithm && ` (${collective.algorithm})`]]
        : ["Tag", tags[message] === ONE_SIDED_TAG ? "none" : String(tags[message])],
      ["Sent", when(sendPosted)],
      !Number.isNaN(receivePosted[message]) && ["Asked for", when(receivePosted)],
      ["Left", when(departed)],
      ["Arrived", when(arrived)],
      link && ["Slowed on", linkTo(viewer, { shown, kind: "links", links: [link.link] }, link.name)],
    ]),
    flight >= 0 && section(`Its ${formatTime(totalOf(terms))}, term by term`, bars(terms, totalOf(terms), TERMS)),
  ];
}

/** Where the time of `ranks`, or of all, went during the range. */
function ofRanks(viewer: Viewer, shown: ShownRun, range: Span | undefined, ranks?: readonly number[]): Child {
  const { timeline, analysis, waits } = shown;
  const length = range ? range.to - range.from : timeline.duration;
  const all = range ? splitTime(timeline, waits, range.from, range.to).ranks : analysis.ranks;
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
  const busiest = splits.reduce((most, { time }) => Math.max(most, time.computing), 0);
  const { waitedFor } = splits[0];
  const blame = (rank: number, seconds: number): Child => [
    linkTo(viewer, { shown, kind: "rank", rank }, shown.nameOf(rank)),
    `, ${formatTime(seconds)}`,
  ];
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
            busiest > 0 && ["Load balance", percent(average("time").computing / busiest)],
            culprit.causedWaiting > 0 && ["Most awaited", [blame(culprit.rank, culprit.causedWaiting), " in all"]],
          ]
        : [
            waitedFor && ["Waited most for", blame(waitedFor.rank, waitedFor.seconds)],
            knowsCauses && ["Made others wait", formatTime(culprit.causedWaiting)],
          ],
    ),
  ];
}

function ofLinks({ shown, links }: Of<"links">): Child {
  return linksOf(shown, links)
    .slice(0, 4)
    .map(({ name, bandwidth, busyTime, bottleneckTime, delay }) => [
      links.length > 1 && h("h3", {}, name),
      facts([
        ["Bandwidth", formatBandwidth(bandwidth)],
        ["Used, whole run", percent(busyTime / shown.timeline.duration)],
        ["Bottleneck for", formatTime(bottleneckTime)],
        ["Delayed messages", `by ${formatTime(delay)} in all`],
      ]),
    ]);
}

function ofSelection(viewer: Viewer, sight: Sight, selection: Selection): Child {
  if (selection.kind === "state") return ofState(viewer, selection);
  if (selection.kind === "message") return ofMessage(viewer, selection);
  const { shown } = selection;
  const { ranks, includes = () => false } = focusOf(shown, selection);
  const messages = (which?: string) => averageMessage(shown, includes, sight.range ?? sight.whole, which);
  const scope = note(capital(describeRange(sight)));
  if (selection.kind === "links") return [ofLinks(selection), messages(" slowed here")];
  if (selection.kind === "pair")
    return [scope, messages() || note(shown.summary ? "This report holds no messages." : "No messages.")];
  return [scope, ofRanks(viewer, shown, sight.range, ranks), messages()];
}

function ofRange(viewer: Viewer, sight: Sight, range: Span): Child {
  return sight.runs.map((shown) => [
    sight.runs.length > 1 && h("h2", {}, shown.run.title),
    ofRanks(viewer, shown, range),
    averageMessage(shown, () => true, range),
  ]);
}

export function detailsPanel(viewer: Viewer): HTMLElement {
  const panel = h("div", { id: "details", "aria-live": "polite" });
  const heading = (words: string) =>
    h(
      "header",
      {},
      h("h2", {}, words),
      h("button", { "aria-label": "Close", click: () => viewer.send({ type: "clear" }) }, "×"),
    );
  watch(viewer, ["selection", "range"], (sight) => {
    const { selection, range, runs } = sight;
    if (selection) {
      fill(panel, heading(titleOf(selection)), ofSelection(viewer, sight, selection));
    } else if (range) {
      fill(
        panel,
        heading(`A range of ${formatTime(range.to - range.from)}`),
        note(capital(describeRange(sight))),
        ofRange(viewer, sight, range),
      );
    } else {
      const states = sum(
        runs,
        ({ timeline, summary }) => summary?.states ?? sum(timeline.ranks, ({ ends }) => ends.length),
      );
      fill(panel, h("h2", {}, `Explore ${formatCount(states)} states`), h("div", { class: "help" }, facts(KEY_HELP)));
    }
  });
  return h("aside", {}, panel);
}
