import { nameOf, type Series } from "../radical.ts";
import type { Host } from "../resources.ts";

/** What the hosts of a series have in common. */
export type HostModel = Omit<Host, "name" | "speedProfile" | "stateProfile">;

/** A host of a cluster. It holds only its number, since a cluster may have millions. */
export class SeriesHost implements Host {
  constructor(
    private readonly common: HostModel & { readonly series: Series },
    private readonly number: number,
  ) {}

  get name(): string {
    return nameOf(this.common.series, this.number);
  }

  get at() {
    return this.common.at;
  }

  get speeds() {
    return this.common.speeds;
  }

  get pstate() {
    return this.common.pstate;
  }

  get cores() {
    return this.common.cores;
  }

  get props() {
    return this.common.props;
  }

  get disks() {
    return this.common.disks;
  }
}
