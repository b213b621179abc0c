// What programs written for SimGrid call to say how much they compute. smpi/smpi.h has the macros.

import { Mistake } from "../../mistake.ts";
import { type Binding, timed } from "../binding.ts";
import type { Process } from "../process.ts";

function execute({ rank }: Process, flops: number): void {
  if (!(flops >= 0 && flops < Number.POSITIVE_INFINITY))
    throw new Mistake("bad-argument", `it cannot compute ${flops} flops`);
  rank.job.compute(rank, flops, true);
}

export const SIMGRID_CALLS: readonly Binding[] = ["", "_benched"].flatMap((ending) => [
  timed(`void smpi_execute_flops${ending}(double flops)`, execute),
  timed(`void smpi_execute${ending}(double seconds)`, (p, seconds) =>
    execute(p, seconds * p.rank.job.cpu.nominalSpeed(p.rank.host)),
  ),
]);
