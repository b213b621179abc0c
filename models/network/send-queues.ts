import { grown } from "../../base/columns.ts";

/** Transfers are numbered from 0, so the columns hold a number plus 1, and start as all empty. */
const NONE = 0;

/** A NIC works on a few long messages at a time, and takes the others in the order in which they became ready. */
export class SendQueues {
  // By host.
  private readonly sending: Int32Array;
  private readonly first: Int32Array;
  private readonly last: Int32Array;
  // By transfer. It has a host only if it is subject to the limit.
  private hostOf = new Int32Array(0);
  private next = new Int32Array(0);

  constructor(
    hosts: number,
    private readonly limitOf: (host: number) => number,
    private readonly start: (transfer: number) => void,
  ) {
    this.sending = new Int32Array(hosts);
    this.first = new Int32Array(hosts);
    this.last = new Int32Array(hosts);
  }

  /** Makes a new transfer one of those that `host` takes in turn. */
  enrol(transfer: number, host: number): void {
    if (transfer >= this.hostOf.length) {
      this.hostOf = grown(this.hostOf, 2 * transfer + 64);
      this.next = grown(this.next, this.hostOf.length);
    }
    this.hostOf[transfer] = host + 1;
  }

  /** Starts a transfer that is ready, now or when its turn comes. */
  offer(transfer: number): void {
    const host = this.hostAt(transfer);
    if (host < 0 || this.sending[host]++ < this.limitOf(host)) {
      this.start(transfer);
      return;
    }
    this.next[transfer] = NONE;
    if (this.first[host] === NONE) this.first[host] = transfer + 1;
    else this.next[this.last[host] - 1] = transfer + 1;
    this.last[host] = transfer + 1;
  }

  /** A transfer has ended. Returns the one that may start in its place, or -1. */
  release(transfer: number): number {
    const host = this.hostAt(transfer);
    if (host < 0) return -1;
    this.hostOf[transfer] = NONE;
    this.sending[host]--;
    const successor = this.first[host] - 1;
    if (successor >= 0) this.first[host] = this.next[successor];
    return successor;
  }

  private hostAt(transfer: number): number {
    return transfer < this.hostOf.length ? this.hostOf[transfer] - 1 : -1;
  }
}
