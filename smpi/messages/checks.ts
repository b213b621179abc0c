// The checks of the ranks and the tags that a call names.
import { plural } from "../../base/text.ts";
import { Mistake } from "../common/mistake.ts";
import type { Member } from "./communicator.ts";
import { ANY } from "./envelope.ts";
import { NO_PEER } from "./request.ts";

const LARGEST_TAG = 2 ** 31 - 1;

/** Checks a rank that a call names. `role` is such as "destination" or "root". */
export function checkRank({ communicator }: Member, rank: number, role: string): void {
  const { length } = communicator.peers;
  if (rank >= 0 && rank < length && Number.isInteger(rank)) return;
  const group = `${communicator.bridge ? "the remote group of " : ""}${communicator.name}`;
  throw new Mistake("rank-out-of-range", `${role} ${rank} is no rank of ${group}`, {
    hint: `it has ${plural(length, "rank")}, numbered from 0 to ${length - 1}`,
  });
}

function checkTag(tag: number): void {
  if (tag >= 0 && tag <= LARGEST_TAG && Number.isInteger(tag)) return;
  throw new Mistake("bad-tag", `${tag} is not a tag`, { hint: `a tag is a whole number from 0 to ${LARGEST_TAG}` });
}

/** Checks where a send goes. MPI does not look at the tag of a message to or from nobody. */
export function checkAddress(member: Member, to: number, tag: number): void {
  if (to === NO_PEER) return;
  checkRank(member, to, "destination");
  checkTag(tag);
}

/** Checks what a receive or a probe asks for. */
export function checkPattern(member: Member, source: number, tag: number): void {
  if (source === NO_PEER) return;
  if (source !== ANY) checkRank(member, source, "source");
  if (tag !== ANY) checkTag(tag);
}
