// Who is blocked in a deadlock, where, and for what.
import { groups } from "d3-array";
import { formatLocation } from "../../../base/errors.ts";
import { capital, plural } from "../../../base/text.ts";
import { formatSize } from "../../../base/units.ts";
import type { BlockedRank, Deadlock } from "../../../smpi/diagnosis/deadlock.ts";
import { type Child, h } from "../dom.ts";
import type { Viewer } from "../interaction.ts";
import type { ShownRun } from "../shown-run.ts";
import { rankLink, section, sourceAt } from "./widgets.ts";

const MOST_CULPRITS = 8;
const MOST_WAITS = 3;
const MOST_GROUPS = 6;
const MOST_IN_GROUP = 24;

const placeOf = ({ at }: BlockedRank) => (at ? formatLocation(at) : "");

/** Such as "to receive from rank 1 with tag 7". With a `viewer`, the ranks can be clicked. */
export function describeWaits(shown: ShownRun, { waitsFor }: BlockedRank, viewer?: Viewer): Child {
  const name = (rank: number) => (viewer ? rankLink(viewer, shown, rank) : shown.nameOf(rank));
  const waits = waitsFor
    .slice(0, MOST_WAITS)
    .map(({ kind, peer, tag, bytes, communicator }, i) => [
      i > 0 && ", and ",
      kind === "send" ? `to send ${formatSize(bytes)} to ` : "to receive from ",
      peer === "any" ? "any rank" : name(peer),
      tag !== undefined && (tag === "any" ? " with any tag" : ` with tag ${tag}`),
      ` on ${communicator}`,
      peer !== "any" && !shown.blocked.has(peer) && `, but ${shown.nameOf(peer)} has finished`,
    ]);
  return waits.length > 0 && [waits, waitsFor.length > MOST_WAITS && `, and ${waitsFor.length - MOST_WAITS} more`];
}

function waitsIn(viewer: Viewer, shown: ShownRun, blocked: BlockedRank): Child {
  const waits = describeWaits(shown, blocked, viewer);
  return ["waits in ", h("b", {}, blocked.call), waits && [", ", waits]];
}

/** The part of a rank's or a state's details that says how a deadlock left it. */
export function blockedSection(viewer: Viewer, shown: ShownRun, blocked: BlockedRank | undefined): Child {
  const body = blocked && [h("p", {}, "It ", waitsIn(viewer, shown, blocked)), sourceAt(shown, blocked.at)];
  return section("Blocked for ever", body);
}

/** Ranks that are blocked on one line stand together, above it. */
function culpritItems(viewer: Viewer, shown: ShownRun, culprits: readonly BlockedRank[]): Child {
  return groups(culprits, placeOf).map(([, here]) => {
    const lines = here.map((each) =>
      h("div", {}, rankLink(viewer, shown, each.rank), " ", waitsIn(viewer, shown, each)),
    );
    return h("li", {}, h("div", { class: "waiters" }, lines), sourceAt(shown, here[0].at));
  });
}

/** One item for all the ranks that stand at the same call. In a trace each has a line of its own, which is left out. */
function otherItems(viewer: Viewer, shown: ShownRun, others: readonly BlockedRank[]): Child {
  const byPlace = groups(others, (each) => `${each.call} ${placeOf(each)}`);
  const hasPlaces = byPlace.length <= MOST_GROUPS;
  return (hasPlaces ? byPlace : groups(others, ({ call }) => call)).map(([, here]) => {
    const labels = here
      .slice(0, MOST_IN_GROUP)
      .map(({ rank }, i) => [i > 0 && ", ", rankLink(viewer, shown, rank, shown.labelOf(rank))]);
    const line = [
      `${plural(here.length, "more rank")} ${here.length === 1 ? "waits" : "wait"} in `,
      [h("b", {}, here[0].call), ": ", labels, here.length > MOST_IN_GROUP && ", …"],
    ];
    return h("li", {}, h("div", { class: "waiters" }, h("div", {}, line)), hasPlaces && sourceAt(shown, here[0].at));
  });
}

/** The ranks at fault come first and in full, as in the terminal. */
export function explainDeadlock(viewer: Viewer, shown: ShownRun, { cycle, blocked }: Deadlock): Child {
  const culprits = shown.culprits.slice(0, MOST_CULPRITS).flatMap((rank) => shown.blocked.get(rank) ?? []);
  const others = blocked.filter((each) => !culprits.includes(each));
  const labels = cycle.map((rank) => shown.labelOf(rank));
  const chain = [...(labels.length > 12 ? [...labels.slice(0, 8), "…", labels.at(-1)] : labels), labels[0]].join(" → ");
  const lead =
    cycle.length > 0
      ? `Each rank waits for the next: ${chain}.`
      : capital(shown.run.error?.message.split("\n")[0] ?? "");
  return [
    h("p", { class: "finding" }, lead),
    h("ol", { class: "blocked" }, culpritItems(viewer, shown, culprits), otherItems(viewer, shown, others)),
  ];
}
