import { Buffer } from "../buffer.ts";
import * as collectives from "../collectives/operations.ts";
import type { Member } from "../communicator.ts";
import { reductionFor as toReduction } from "../datatypes/operators.ts";
import { Mistake } from "../mistake.ts";
import type { Routine } from "../rank.ts";
import { checkOptions, toBuffers } from "./arguments.ts";
import { type Data, type Operator, toBuffer } from "./datatypes.ts";
import { ProgramMessaging } from "./messaging.ts";
import type { ProgramRank } from "./program-rank.ts";
import type { Call } from "./types/calls.ts";
import type { Collectives } from "./types/collectives.ts";

export class ProgramCollectives extends ProgramMessaging implements Collectives {
  readonly #code: ProgramRank;
  readonly #member: Member;

  constructor(code: ProgramRank, member: Member) {
    super(code, member);
    this.#code = code;
    this.#member = member;
  }

  barrier(): Call {
    this.#code.begin("barrier");
    return this.#code.performs(collectives.barrier(this.#member));
  }

  bcast(data: Data | number, root: number): Call<never> {
    return this.#inPlace("bcast", data, true, (buffer) => collectives.bcast(this.#member, buffer, root));
  }

  reduce(data: Data | number, operator: Operator, root: number): Call<never> {
    const isRoot = this.rank === root;
    return this.#inPlace("reduce", data, isRoot, (buffer) =>
      collectives.reduce(this.#member, buffer, isRoot ? buffer : undefined, toReduction(operator, buffer), root),
    );
  }

  allreduce(data: Data | number, operator: Operator): Call<never> {
    return this.#inPlace("allreduce", data, true, (buffer) =>
      collectives.allreduce(this.#member, buffer, buffer, toReduction(operator, buffer)),
    );
  }

  scan(data: Data | number, operator: Operator): Call<never> {
    return this.#inPlace("scan", data, true, (buffer) =>
      collectives.scan(this.#member, buffer, buffer, toReduction(operator, buffer)),
    );
  }

  exscan(data: Data | number, operator: Operator): Call<never> {
    return this.#inPlace("exscan", data, this.rank > 0, (buffer) =>
      collectives.exscan(this.#member, buffer, buffer, toReduction(operator, buffer)),
    );
  }

  reduceScatter(data: Data, into: Data, operator: Operator, options?: { counts?: readonly number[] }): Call {
    this.#code.begin("reduceScatter");
    checkOptions(options, ["counts"]);
    const [own, result] = [toBuffer(data), toBuffer(into)];
    const counts = options?.counts ?? new Array(this.size).fill(result.count);
    if (
      counts.length !== this.size ||
      counts.reduce((a, b) => a + b) !== own.count ||
      counts[this.rank] !== result.count
    ) {
      throw new Mistake("bad-count", `${own.count} elements do not make the ${this.size} parts asked for`, {
        hint: "the counts must add up to the length of the data, and this rank's must be the length of its result",
      });
    }
    return this.#code.performs(
      collectives.reduceScatter(this.#member, own, result, counts, toReduction(operator, own)),
    );
  }

  gather(own: Data, all: Data | undefined, root: number): Call {
    this.#code.begin("gather");
    const block = toBuffer(own);
    return this.#code.performs(
      collectives.gather(this.#member, block, this.rank === root ? this.#all(all, block) : undefined, root),
    );
  }

  scatter(all: Data | undefined, own: Data, root: number): Call {
    this.#code.begin("scatter");
    const block = toBuffer(own);
    return this.#code.performs(
      collectives.scatter(this.#member, this.rank === root ? this.#all(all, block) : undefined, block, root),
    );
  }

  allgather(own: Data, all: Data): Call {
    this.#code.begin("allgather");
    const block = toBuffer(own);
    return this.#code.performs(collectives.allgather(this.#member, block, this.#all(all, block)));
  }

  alltoall(outgoing: Data, incoming: Data): Call {
    this.#code.begin("alltoall");
    const sent = toBuffer(outgoing);
    const block = new Buffer(undefined, 0, Math.ceil(sent.count / this.size), sent.type);
    return this.#code.performs(collectives.alltoall(this.#member, this.#all(sent, block), this.#all(incoming, block)));
  }

  gatherv(own: Data, blocks: readonly Data[] | undefined, root: number): Call {
    this.#code.begin("gatherv");
    const list = this.rank === root ? toBuffers(blocks, this.size) : undefined;
    return this.#code.performs(collectives.gatherv(this.#member, toBuffer(own), list, root));
  }

  scatterv(blocks: readonly Data[] | undefined, own: Data, root: number): Call {
    this.#code.begin("scatterv");
    const list = this.rank === root ? toBuffers(blocks, this.size) : undefined;
    return this.#code.performs(collectives.scatterv(this.#member, list, toBuffer(own), root));
  }

  allgatherv(own: Data, blocks: readonly Data[]): Call {
    this.#code.begin("allgatherv");
    return this.#code.performs(collectives.allgatherv(this.#member, toBuffer(own), toBuffers(blocks, this.size)));
  }

  alltoallv(outgoing: readonly Data[], incoming: readonly Data[]): Call {
    this.#code.begin("alltoallv");
    return this.#code.performs(
      collectives.alltoallv(this.#member, toBuffers(outgoing, this.size), toBuffers(incoming, this.size)),
    );
  }

  /** A collective on an array, or on a number that is returned if this rank `getsResult`. */
  #inPlace(call: string, data: Data | number, getsResult: boolean, start: (buffer: Buffer) => Routine): Call<never> {
    this.#code.begin(call);
    const cell = typeof data === "number" ? Float64Array.of(data) : undefined;
    this.#code.rank.perform(start(toBuffer(cell ?? data)));
    return this.#code.yields(getsResult ? cell : undefined, (result) => result?.[0]) as Call<never>;
  }

  #all(data: unknown, block: Buffer): Buffer {
    const all = toBuffer(data);
    if (all.size === block.size * this.size) return all;
    throw new Mistake("bad-count", `a buffer of ${all.size} bytes is not ${this.size} blocks of ${block.size}`, {
      hint: "it must hold one equal block for each rank; the v forms take unequal ones",
    });
  }
}
