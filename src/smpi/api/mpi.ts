import type { Member } from "../communicator.ts";
import { Mistake } from "../mistake.ts";
import { Request as CoreRequest } from "../request.ts";
import { checkOptions, show } from "./arguments.ts";
import { ProgramCommunicator, resultOf } from "./communicator.ts";
import type { ProgramRank } from "./program-rank.ts";
import type { Call, Communicator, Mpi, Request } from "./types.ts";

const WORK = ["flops"];

const resultsOf = (requests: CoreRequest[]) => requests.map(resultOf);

export class ProgramMpi implements Mpi {
  readonly world: Communicator;
  readonly args: readonly string[];
  readonly #code: ProgramRank;

  constructor(code: ProgramRank, member: Member, args: readonly string[]) {
    this.world = new ProgramCommunicator(code, member);
    this.args = args;
    this.#code = code;
  }

  compute(work: { readonly flops: number }): Call {
    const { rank } = this.#code;
    this.#code.begin("compute");
    checkOptions(work, WORK);
    const flops = work?.flops;
    if (!(Number.isFinite(flops) && flops >= 0)) {
      throw new Mistake("bad-amount", `${show(flops)} is not a number of flops`, { hint: "write { flops: 1e9 }" });
    }
    rank.job.compute(rank, flops);
    return this.#code.yields(undefined);
  }

  wait<Result>(request: Request<Result>): Call<Result> {
    this.#code.begin("wait");
    return this.#code.yields(this.#await(request), resultOf) as Call<Result>;
  }

  waitAll(requests: readonly Request[]): Call<never> {
    this.#code.begin("waitAll");
    if (!Array.isArray(requests)) throw new Mistake("bad-request", `${show(requests)} is not a list of requests`);
    const awaited = requests.map((request) => this.#await(request));
    return this.#code.yields(awaited, resultsOf) as Call<never>;
  }

  #await(request: unknown): CoreRequest {
    const { rank } = this.#code;
    if (!(request instanceof CoreRequest) || request.member.rank !== rank) {
      throw new Mistake("bad-request", `${show(request)} is not a request of this rank`, {
        hint: "a request is what yield* gives for isend or irecv",
      });
    }
    rank.await(request);
    return request;
  }
}
