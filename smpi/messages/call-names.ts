// How messages name a call.
import { formatLocation, type Location } from "../../base/errors.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Site } from "../ranks/rank-code.ts";
import type { Request } from "./request.ts";

/** A call whose line was not noted can still be placed while its rank is blocked in it. */
export function placeOf(request: Request): Location | undefined {
  const { rank } = request.member;
  const isCurrent = request.waiter?.blocked === rank.main && request.call === rank.call;
  return rank.code?.locate(request.site) ?? (isCurrent ? rank.code?.here() : undefined);
}

export function inBrackets(at: Location | undefined): string {
  return at ? ` (${formatLocation(at)}${at.function ? `, in ${at.function}` : ""})` : "";
}

/** "rank 2's send (app.ts:14)". */
export function nameCall(request: Request): string {
  return `${request.member.rank.name}'s ${request.call}${inBrackets(placeOf(request))}`;
}

export function nameSite(rank: Rank, { call, site }: { call: string; site: Site }): string {
  return `${rank.name}'s ${call}${inBrackets(rank.code?.locate(site))}`;
}
