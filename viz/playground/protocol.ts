// What the page and its worker say to each other. The worker runs anybody's code, so the page checks every reply.
import * as v from "valibot";
import type { Timing } from "../../base/options.ts";
import { MACHINE } from "../../platforms/machine-schema.ts";
import type { Moment } from "../../simulation/moment.ts";
import type { Goal } from "../../studies/lessons/goal.ts";
import type { SmallMachine } from "../../studies/lessons/machine.ts";
import { DIAGNOSTIC, PLACE, WAIT } from "../../traces/formats/rsim/read.ts";

export const PROGRAM_FILE = "program.ts";
export const MOST_OUTPUT_LINES = 5000;

/** All that a run depends on. */
export interface Task {
  readonly program: string;
  readonly machine: SmallMachine;
  readonly defaultTiming: Timing;
  readonly goal?: Goal;
  /** Dropped files, by name. */
  readonly files: Readonly<Record<string, string>>;
  /** One of `files`, to replay in place of the program. */
  readonly trace?: string;
}

export type Order =
  /** Finds the mistakes that show without running anything. */
  | { readonly type: "check"; readonly task: Task }
  | { readonly type: "run"; readonly task: Task }
  /** To the moment after this many instants, which may lie behind. */
  | { readonly type: "seek"; readonly instants: number }
  | { readonly type: "pause" };

const [text, number] = [v.string(), v.pipe(v.number(), v.finite())];
const count = v.pipe(number, v.integer(), v.minValue(0));

const MOMENT: v.GenericSchema<Moment> = v.object({
  instants: count,
  time: number,
  ranks: v.array(
    v.object({
      ...{ label: text, host: text, call: v.optional(text), at: v.optional(PLACE) },
      ...{ posted: v.array(WAIT), unmatched: v.array(WAIT) },
    }),
  ),
  flights: v.array(v.object({ source: count, destination: count, bytes: number, links: v.array(count) })),
});

const LINE = v.object({ rank: v.optional(text), text });
const output = v.pipe(v.array(LINE), v.maxLength(MOST_OUTPUT_LINES));
const standing = { moment: MOMENT, output };
/** A loop, and the ranks that stay in it. It has none if it runs before they start. */
const LOOP = v.object({ line: count, ranks: v.array(text) });
const CHECK = v.object({ wanted: text, met: v.optional(v.boolean()), found: v.optional(text) });

export const REPLY = v.variant("type", [
  v.object({ type: v.literal("checked"), errors: v.array(DIAGNOSTIC), warnings: v.array(DIAGNOSTIC) }),
  v.object({ type: v.literal("progress"), time: number }),
  v.object({ type: v.literal("busy"), time: number, loops: v.array(LOOP), output }),
  v.object({ type: v.literal("refused"), errors: v.array(DIAGNOSTIC) }),
  v.object({ type: v.literal("paused"), ...standing, machine: MACHINE }),
  v.object({ type: v.literal("ended"), ...standing, saved: v.instance(Uint8Array), checks: v.array(CHECK) }),
]);

export type Reply = v.InferOutput<typeof REPLY>;
export type Loop = v.InferOutput<typeof LOOP>;
export type OutputLine = v.InferOutput<typeof LINE>;

/** A reply has the serial of the last order that the worker had heard. */
export interface Envelope<Body> {
  readonly serial: number;
  readonly body: Body;
}
