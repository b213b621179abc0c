import type { Buffer } from "../buffer.ts";
import type { Bytes } from "../bytes.ts";
import type { Member } from "../communicator.ts";
import type { Datatype } from "../datatypes/datatype.ts";
import { NO_COLLECTIVE, NO_MESSAGE } from "../observer.ts";
import type { Site } from "../rank.ts";
import type { Envelope } from "./match-queue.ts";

/** The peer of a call that does nothing. */
export const NO_PEER = -2;

/** Bits of `Request.flags`. */
export const Flag = {
  send: 1,
  /** The send is complete once posted. */
  detached: 2,
  /** The message leaves once posted. */
  eager: 4,
  departed: 8,
  arrived: 16,
  complete: 32,
  /** Its rank is blocked on it. */
  awaited: 64,
  /** A wait or a test has reported it complete. */
  collected: 128,
  /** A test, or a wait for any of several, found it complete: the program did not depend on that. */
  polled: 256,
  // The modes of a send, besides the standard one.
  synchronous: 512,
  buffered: 1024,
  ready: 2048,
  /** Something is to happen when it is complete: see `Transport.watch`. */
  watched: 4096,
  /** A longer message is cut to fit, and the front end reports that. */
  truncatable: 8192,
  /** It is no message, but stands for the requests of an access to a file. */
  io: 16384,
} as const;

/** One side of one message. Source and destination are ranks within the communicator. */
export class Request implements Envelope {
  readonly member: Member;
  readonly context: number;
  readonly source: number;
  readonly destination: number;
  readonly tag: number;
  /** What is sent, or the room for what is received. */
  readonly bytes: Bytes;
  readonly type: Datatype;
  /** The call that made it. */
  readonly call: string;
  readonly site: Site;
  flags = 0;
  /** The other side, once matched. */
  match: Request | undefined = undefined;
  /** The buffer of a receive, if it is not contiguous. */
  unpackInto: Buffer | undefined = undefined;
  /** The seconds that a send cost its sender. */
  overhead = 0;

  // Only set when the run is observed.
  message = NO_MESSAGE;
  collective = NO_COLLECTIVE;
  postedAt = 0;

  constructor(
    member: Member,
    context: number,
    source: number,
    destination: number,
    tag: number,
    bytes: Bytes,
    type: Datatype,
  ) {
    this.member = member;
    this.context = context;
    this.source = source;
    this.destination = destination;
    this.tag = tag;
    this.bytes = bytes;
    this.type = type;
    this.call = member.rank.call;
    this.site = member.rank.site;
  }

  has(flag: number): boolean {
    return (this.flags & flag) !== 0;
  }

  get peer(): number {
    return this.has(Flag.send) ? this.destination : this.source;
  }

  get inCollective(): boolean {
    return (this.context & 1) !== 0;
  }
}
