import type { Diagnostic } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { Job } from "../job.ts";
import { nameCall, placeOf } from "./mismatch.ts";

/** What a finished job left undone, which makes its time too short. */
export function findLeftovers(job: Job): Diagnostic[] {
  const unreceived = job.ranks.flatMap((rank) => rank.sends.list());
  if (unreceived.length === 0) return [];
  const [first] = unreceived;
  const receiver = first.member.communicator.ranks[first.destination];
  const others = unreceived.length > 1 ? `, nor ${plural(unreceived.length - 1, "other message")}` : "";
  return [
    {
      code: "never-received",
      message: `the message of ${nameCall(first)} to rank ${receiver.id} was never received${others}`,
      at: placeOf(first),
      hint: first.inCollective ? "every rank must call the collective" : "add the receive, or remove the send",
    },
  ];
}
