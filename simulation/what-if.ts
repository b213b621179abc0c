import { AS_DECLARED, type Scaling } from "../models/context.ts";
import type { WhatIf } from "../traces/analysis/what-if.ts";
import type { Result } from "./result.ts";

const CHANGES: Readonly<Record<WhatIf["change"], Partial<Scaling>>> = {
  "no-latency": { latency: 0 },
  "double-bandwidth": { bandwidth: 2 },
  "double-speed": { speed: 2 },
  "double-memory": { memory: 2 },
};

/** Runs again on each of a few better machines. Where memory is free, a faster one is not asked about. */
export async function askWhatIf(rerun: (scaling: Scaling) => Promise<Result>, hasMemory: boolean): Promise<WhatIf[]> {
  const answers: WhatIf[] = [];
  for (const change of Object.keys(CHANGES) as WhatIf["change"][]) {
    if (CHANGES[change].memory && !hasMemory) continue;
    const { status, simulatedTime } = await rerun({ ...AS_DECLARED, ...CHANGES[change] });
    answers.push({ change, simulatedTime: status === "finished" ? simulatedTime : null });
  }
  return answers;
}
