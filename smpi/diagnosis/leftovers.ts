import type { Diagnostic } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { nameCall, nameSite, placeOf } from "../messages/call-names.ts";
import { Operation } from "../messages/operation.ts";
import { Transport } from "../messages/transport.ts";
import type { Job } from "../ranks/job.ts";
import { Windows } from "../windows/window.ts";

const norOthers = (all: readonly unknown[], noun: string) =>
  all.length > 1 ? `, nor ${plural(all.length - 1, `other ${noun}`)}` : "";

/** What a finished job left undone, which makes its time too short. */
export function findLeftovers(job: Job): Diagnostic[] {
  return [neverCompleted(job), neverReceived(job), neverSettled(job)].filter((found) => found !== undefined);
}

function neverCompleted(job: Job): Diagnostic | undefined {
  const open = job.ranks.flatMap((rank) => Operation.activeOf(rank));
  if (open.length === 0) return undefined;
  const [first] = open;
  return {
    code: "never-completed",
    message: `the request of ${nameSite(first.rank, first.origin)} was never completed${norOthers(open, "request")}`,
    at: first.rank.code?.locate(first.origin.site),
    hint: "pass every request to a wait, to a test until it succeeds, or to cancel",
  };
}

function neverSettled(job: Job): Diagnostic | undefined {
  const [first] = [...job.stateOf(Windows).open].flatMap(({ transfers }) => transfers.unsettled ?? []);
  if (!first) return undefined;
  return {
    code: "never-completed",
    message: `${nameCall(first)} was never completed`,
    at: placeOf(first),
    hint: "end its epoch with a fence, a complete or an unlock",
  };
}

function neverReceived(job: Job): Diagnostic | undefined {
  const { sends, claimed } = job.stateOf(Transport);
  const unreceived = [...job.ranks.flatMap((rank) => sends.list(rank.id)), ...claimed];
  if (unreceived.length === 0) return undefined;
  const [first] = unreceived;
  const receiver = first.member.communicator.peers[first.destination];
  const tag = first.inCollective ? "" : ` with tag ${first.tag}`;
  return {
    code: "never-received",
    message: `the message of ${nameCall(first)} to ${receiver.name}${tag} was never received${norOthers(unreceived, "message")}`,
    at: placeOf(first),
    hint: first.inCollective ? "every rank must call the collective" : "add the receive, or remove the send",
  };
}
