// Puts the choices of a run into words.
import { listSome } from "../../base/text.ts";
import type { Choice } from "../../smpi/choices/choice.ts";
import { Flag } from "../../smpi/common/flags.ts";
import { inBrackets, nameCall, nameSite, placeOf } from "../../smpi/messages/call-names.ts";
import type { History } from "../../smpi/messages/history.ts";
import { Transport } from "../../smpi/messages/transport.ts";
import type { Rank } from "../../smpi/ranks/rank.ts";
import type { Site } from "../../smpi/ranks/rank-code.ts";
import type { Attempt } from "./attempt.ts";
import type { DecisiveChoice } from "./exploration.ts";
import type { Buffering } from "./order.ts";

const NOT_BUFFERED = "is not buffered, and waits for its receive";
const HOLDS_DETACH = "stays in the attached buffer until it is received, and MPI_Buffer_detach waits for that";

/** What an answered choice did, such as "takes the message of rank 2's send (app.c:31)". */
export function deedOf({ questions, answer, send }: Pick<Choice, "questions" | "answer" | "send">): string {
  if (!answer || answer.items.length === 0) return "finds nothing yet";
  const question = questions[answer.question];
  if (send) return `${question.kind === "receive" ? "takes" : "finds"} the message of ${nameCall(send)}`;
  if (!("operations" in question) || question.kind === "all") return "succeeds";
  const names = answer.items.map((place) => {
    const request = question.operations[place]?.[0];
    const name = request ? `the ${request.call}${inBrackets(placeOf(request))}` : "the request";
    return question.operations.length > 1 ? `${name} at index ${place}` : name;
  });
  return `completes ${listSome(names)}`;
}

export function told(rank: Rank, origin: { call: string; site: Site }, deed: string): DecisiveChoice {
  const at = rank.code?.locate(origin.site);
  return { rank: rank.id, call: origin.call, ...(at && { at }), message: `${nameSite(rank, origin)} ${deed}` };
}

/** `other` is the same choice in a run without the fault, which `otherRun` names. */
export function tellChoice(choice: Choice, other: Choice | undefined, otherRun: string): DecisiveChoice {
  // After an earlier difference, the choice with the same number may be that of another call.
  const deed = other?.answer && other.call === choice.call ? deedOf(other) : undefined;
  const contrast = choice.send ? deed?.replace("the message of", "that of") : deed;
  const own = deedOf(choice);
  return told(choice.rank, choice, contrast && deed !== own ? `${own}, where ${otherRun} ${contrast}` : own);
}

/** Tells of each send and collective of a run that `buffering` lists. */
export function tellBuffering({ director, run }: Attempt, buffering: Buffering): DecisiveChoice[] {
  const [unbuffered, synchronised] = [new Set(buffering.unbuffered), new Set(buffering.synchronised)];
  const sends = [...director.sendIds].filter(([, id]) => unbuffered.has(id));
  const entries = (run.job.stateOf(Transport).history as History).steps.flatMap((step) =>
    step.kind === "enter" && synchronised.has(director.meetingIds.get(step.strand.rank)?.get(step.meeting) ?? "")
      ? step
      : [],
  );
  return [
    ...sends.map(([send]) => told(send.member.rank, send, send.has(Flag.buffered) ? HOLDS_DETACH : NOT_BUFFERED)),
    ...entries.map((entry) => told(entry.strand.rank, entry, "waits until all ranks have entered it")),
  ];
}
