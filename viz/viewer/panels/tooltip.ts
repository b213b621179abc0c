// A selection in a few words.
import { formatLocation } from "../../../base/errors.ts";
import { capital, plural } from "../../../base/text.ts";
import { formatSize, formatTime } from "../../../base/units.ts";
import { ACTIVITIES, Activity } from "../../../smpi/common/activity.ts";
import { messageTerms } from "../../../traces/analysis/message-terms.ts";
import { totalOf } from "../../../traces/analysis/shares.ts";
import { culpritAt } from "../../../traces/analysis/waits.ts";
import { startOf } from "../../../traces/timeline.ts";
import { type Child, h } from "../dom.ts";
import type { RankRange, Selected, Selection } from "../selection.ts";
import type { ShownRun } from "../shown-run.ts";
import { describeWaits } from "./deadlock.ts";

function nameRanks({ timeline }: ShownRun, { first, end }: RankRange): string {
  const [from, to] = [first, end - 1].map((rank) => timeline.ranks[rank].label);
  return from === to ? `rank ${from}` : `ranks ${from} to ${to}`;
}

export const linksOf = ({ timeline }: ShownRun, links: readonly number[]) =>
  timeline.links?.links.filter(({ link }) => links.includes(link)) ?? [];

/** The other rank that a state waited for, or -1. */
export function culpritOf({ shown, rank, state }: Selected<"state">): number {
  const track = shown.timeline.ranks[rank];
  if (track.activities[state] !== Activity.waiting) return -1;
  const culprit = culpritAt(shown.waits.causeOf(rank, state), startOf(track, state));
  return culprit === rank ? -1 : culprit;
}

/** A message's arrow covers only its flight. Its terms also hold what its two ranks did, and its wait for the receiver. */
export function durationsOf({ shown: { timeline }, message }: Selected<"message">): { flight: string; whole: string } {
  const { arrived, departed } = timeline.messages;
  const flight = formatTime(arrived[message] - departed[message]);
  return { flight, whole: formatTime(totalOf(messageTerms(timeline, message))) };
}

export function titleOf(selection: Selection): string {
  const { shown } = selection;
  const { ranks, messages, callNames, regionNames, storage } = shown.timeline;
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
    case "disk":
      return `Disk ${storage?.disks[selection.disk].name}`;
    case "region":
      return regionNames[selection.region] ? `Region ${regionNames[selection.region]}` : "Outside all regions";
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
    const blocked = shown.blockedIn(rank, state);
    if (blocked) lines.push(describeWaits(shown, blocked), blocked.at && `at ${formatLocation(blocked.at)}`);
  } else if (selection.kind === "message") {
    const { flight, whole } = durationsOf(selection);
    lines.push(`${formatSize(messages.bytes[selection.message])}, in flight for ${flight}`);
    if (whole !== flight) lines.push(`of ${whole} from send to receipt`);
  } else if (selection.kind === "rank") {
    lines.push(`on ${ranks[selection.rank].host}`);
  }
  return [h("b", {}, titleOf(selection)), lines.map((line) => h("div", {}, line))];
}
