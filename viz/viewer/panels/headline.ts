// The answer: how long the run took, where the time went, and why. Or why it never ended.
import { groups } from "d3-array";
import { formatLocation, type Location } from "../../../base/errors.ts";
import { capital, percent, plural } from "../../../base/text.ts";
import { formatSize, formatTime } from "../../../base/units.ts";
import type { BlockedRank } from "../../../smpi/diagnosis/deadlock.ts";
import { noticeable, totalOf } from "../../../traces/analysis/shares.ts";
import { TIMED_NOTE } from "../../../traces/run.ts";
import { UNKNOWN_HOST } from "../../../traces/timeline.ts";
import { type Child, h } from "../dom.ts";
import type { Viewer } from "../interaction.ts";
import type { ShownRun } from "../shown-run.ts";
import { likelyRange, rangeReasons } from "./range.ts";
import { note, rankLink } from "./widgets.ts";

const MOST_BLOCKED = 8;

/** The average rank's time, as a bar of `whole` seconds. Its key is the chart's legend too. */
function timeBar({ analysis, timeline: { duration, ranks } }: ShownRun, whole: number): Child {
  // A thread is also absent before it starts.
  const absent = ranks.some(({ start }) => start > 0) ? "not running" : "finished";
  const parts = noticeable({ ...analysis.time, finished: duration - totalOf(analysis.time) }, duration);
  const swatch = (name: string, style = "") => h("i", { class: name, style: `background: var(--${name}); ${style}` });
  return (
    duration > 0 && [
      h(
        "div",
        { class: "stack" },
        parts.map(([name, seconds]) => swatch(name, `width: ${(100 * seconds) / whole}%`)),
      ),
      h(
        "ul",
        { class: "key", "aria-label": "The average rank's time" },
        parts.map(([name, seconds]) =>
          h(
            "li",
            { title: formatTime(seconds) },
            swatch(name),
            name === "finished" ? absent : name,
            " ",
            h("b", {}, percent(seconds / duration)),
          ),
        ),
      ),
    ]
  );
}

function sourceAt({ run }: ShownRun, at: Location | undefined): Child {
  const line = run.sources.find(({ file, line }) => file === at?.file && line === at.line);
  return (
    at && h("div", { class: "source" }, h("span", {}, formatLocation(at)), line && h("code", {}, line.text.trim()))
  );
}

function blockedRank(viewer: Viewer, shown: ShownRun, { rank, call, waitsFor }: BlockedRank): Child {
  const name = (each: number) => (shown.timeline.ranks[each] ? rankLink(viewer, shown, each) : `rank ${each}`);
  const waits = waitsFor
    .slice(0, 3)
    .map(({ kind, peer, tag, bytes }, i) => [
      i > 0 ? ", and " : ", ",
      kind === "send" ? `to send ${formatSize(bytes)} to ` : "to receive from ",
      peer === "any" ? "any rank" : name(peer),
      tag !== undefined && (tag === "any" ? " with any tag" : ` with tag ${tag}`),
    ]);
  const more = waitsFor.length > 3 && `, and ${waitsFor.length - 3} more`;
  return h("div", {}, name(rank), " waits in ", h("b", {}, call), waits, more);
}

/** Ranks that are blocked on one line stand together, above it. */
function blockedRanks(viewer: Viewer, shown: ShownRun, blocked: readonly BlockedRank[]): Child {
  const items = groups(blocked, ({ at }) => at && formatLocation(at)).map(([, here]) =>
    h(
      "li",
      {},
      h(
        "div",
        { class: "waiters" },
        here.map((each) => blockedRank(viewer, shown, each)),
      ),
      sourceAt(shown, here[0].at),
    ),
  );
  return h("ol", { class: "blocked" }, items);
}

function whyItStopped(viewer: Viewer, shown: ShownRun): Child {
  const { error, deadlock } = shown.run;
  const hint = error?.hint && note(`Hint: ${error.hint}`);
  if (!deadlock)
    return [
      h("p", { class: "finding error" }, capital(error?.message ?? "The run did not finish.")),
      sourceAt(shown, error?.at),
      hint,
    ];
  const { cycle, blocked } = deadlock;
  const byRank = new Map(blocked.map((each) => [each.rank, each]));
  const inOrder = [...new Set([...cycle, ...byRank.keys()])].flatMap((rank) => byRank.get(rank) ?? []);
  const labels = cycle.map((rank) => shown.timeline.ranks[rank]?.label);
  const chain = [...(labels.length > 12 ? [...labels.slice(0, 8), "…", labels.at(-1)] : labels), labels[0]].join(" → ");
  const lead =
    cycle.length > 0 ? `Each rank waits for the next: ${chain}.` : capital(error?.message.split("\n")[0] ?? "");
  return [
    h("p", { class: "finding" }, lead),
    blockedRanks(viewer, shown, inOrder.slice(0, MOST_BLOCKED)),
    inOrder.length > MOST_BLOCKED && note(`And ${plural(inOrder.length - MOST_BLOCKED, "more rank")}.`),
    hint,
  ];
}

function caveats({ run: { warnings }, summary }: ShownRun): Child {
  const items = warnings.map(({ message, at, hint }) =>
    h("li", {}, at && `${formatLocation(at)}: `, message, hint && note(`Hint: ${hint}`)),
  );
  return [
    summary &&
      h(
        "p",
        { class: "caveat" },
        `This run has ${plural(summary.states, "state")} and ${plural(summary.messages, "message")}, too many for one page. `,
        `The chart sums them up in slices of ${formatTime(summary.sliceSeconds)}, without calls or messages. The figures are of the whole recording.`,
      ),
    items.length > 0 &&
      h(
        "details",
        { class: "caveat", open: items.length < 3 },
        h("summary", {}, plural(items.length, "warning")),
        h("ul", {}, items),
      ),
  ];
}

function placement({ run, timeline, ranksOn }: ShownRun): Child {
  const threads = timeline.ranks.filter(({ parent }) => parent !== undefined).length;
  return note(
    plural(timeline.ranks.length - threads, "rank"),
    threads > 0 && ` and ${plural(threads, "further thread")}`,
    (run.platform || !ranksOn.has(UNKNOWN_HOST)) && ` on ${plural(ranksOn.size, "host")}`,
    run.platform && ` of ${run.platform}`,
    run.timing && `, ${run.timing}\u00a0timing`,
  );
}

/** `whole` is the longest of the runs that the page shows. */
export function headline(viewer: Viewer, shown: ShownRun, whole: number, title?: string): HTMLElement {
  const { run, timeline, analysis } = shown;
  const finished = run.isMeasured ? "Measured time" : "Simulated time";
  const ending = { finished, deadlock: "Deadlock at", failed: "Failed at" }[run.status];
  return h(
    "section",
    { class: `card headline ${run.status}` },
    h(
      "div",
      { class: "answer" },
      h("h2", {}, title ?? ending),
      h(
        "p",
        { class: "time" },
        title && (run.status !== "finished" || run.isMeasured) && h("small", {}, `${ending} `),
        formatTime(timeline.duration),
      ),
      likelyRange(run.simulatedTimeRange),
      placement(shown),
    ),
    h(
      "div",
      { class: "why" },
      run.status === "finished" ? h("p", { class: "finding" }, analysis.finding) : whyItStopped(viewer, shown),
      timeBar(shown, whole),
      run.isTimed && h("p", { class: "caveat" }, TIMED_NOTE),
      rangeReasons(run, title === undefined),
      caveats(shown),
    ),
  );
}
