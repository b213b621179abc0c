import { Flag } from "../common/flags.ts";
import type { Request } from "../messages/request.ts";
import { EVERY_RANK } from "./locks.ts";

/** What an access does to the target's memory, while it waits for its turn. */
interface Effect {
  readonly apply: () => void;
  state: "travelling" | "arrived" | "applied";
  next?: Effect;
}

/** What an origin has under way to one target. */
interface Lane {
  /** What a flush waits for. */
  open: Request[];
  /** The same, for what was small enough to be buffered. A local flush leaves these. */
  buffered: Request[];
  /** Whether there has been an access since the last flush. */
  isFresh: boolean;
  /** The length at which the lists are next cleared of what is over. */
  room: number;
  /** The ends of the list of effects that the target has yet to see, in the order of the calls. */
  first?: Effect;
  last?: Effect;
}

const LEAST_ROOM = 64;

const isOver = (request: Request) =>
  request.has(Flag.collected) || (request.has(Flag.complete) && request.unpackInto === undefined);

/** The accesses of one origin that no synchronisation has completed. */
export class Transfers {
  private readonly lanes = new Map<number, Lane>();

  /** The first whose end the rank has not waited for. */
  get unsettled(): Request | undefined {
    const all = [...this.lanes.values()].flatMap(({ open, buffered }) => [...open, ...buffered]);
    return all.find((request) => !request.has(Flag.collected));
  }

  /** An access within the rank has no request. */
  add(target: number, request?: Request): void {
    const lane = this.laneTo(target);
    lane.isFresh = true;
    if (lane.open.length + lane.buffered.length >= lane.room) {
      [lane.open, lane.buffered] = [lane.open, lane.buffered].map((list) => list.filter((each) => !isOver(each)));
      lane.room = Math.max(LEAST_ROOM, 2 * (lane.open.length + lane.buffered.length));
    }
    if (request) (request.has(Flag.buffered) ? lane.buffered : lane.open).push(request);
  }

  /**
   * Returns what to call when the access arrives. Flows may overtake each other, but libraries keep an origin's accesses
   * in order. So a write waits for those before it. A fetch is answered at once, and so applies them first.
   */
  inOrder(target: number, apply: () => void, fetches: boolean): () => void {
    const lane = this.laneTo(target);
    const own: Effect = { apply, state: "travelling" };
    if (lane.last) lane.last.next = own;
    else lane.first = own;
    lane.last = own;
    return () => {
      if (own.state === "travelling") own.state = "arrived";
      while (lane.first && (lane.first.state === "arrived" || (fetches && own.state !== "applied"))) {
        const effect = lane.first;
        lane.first = effect.next;
        effect.state = "applied";
        effect.apply();
      }
      if (!lane.first) lane.last = undefined;
    };
  }

  /** What a flush is to wait for; undefined if it has nothing to do. */
  take(target: number, isLocal: boolean): Request[] | undefined {
    const named = target === EVERY_RANK ? [...this.lanes.keys()] : this.lanes.has(target) ? [target] : [];
    const targets = named.filter((each) => !isLocal || this.laneTo(each).isFresh);
    if (targets.length === 0) return undefined;
    return targets.flatMap((each) => {
      const lane = this.laneTo(each);
      const requests = isLocal ? lane.open : [...lane.open, ...lane.buffered];
      [lane.open, lane.isFresh] = [[], false];
      if (!isLocal || lane.buffered.length === 0) this.lanes.delete(each);
      return requests;
    });
  }

  private laneTo(target: number): Lane {
    const lane = this.lanes.get(target) ?? {
      open: [],
      buffered: [],
      isFresh: true,
      room: LEAST_ROOM,
    };
    this.lanes.set(target, lane);
    return lane;
  }
}
