import type { LineScanner } from "./lines.ts";

const SLOTS = 512;
/** A scanner keeps this many of a name's last bytes, in two numbers. */
const KEPT_BYTES = 8;

const slotOf = (low: number, high: number) => Math.imul(low + Math.imul(high, 31), 0x9e3779b1) >>> 23;

/** The actions of a trace format, found by the name in the line that was scanned last, without making a string of it. */
export class ActionTable<Action extends { readonly name: string }> {
  // By slot, with linear probing. A free slot has the length 0.
  private readonly lengths = new Int32Array(SLOTS);
  private readonly lows = new Int32Array(SLOTS);
  private readonly highs = new Int32Array(SLOTS);
  private readonly actions = new Array<Action>(SLOTS);

  constructor(readonly all: readonly Action[]) {
    for (const action of all) {
      let [low, high] = [0, 0];
      for (const letter of action.name) [low, high] = [(low << 8) | letter.charCodeAt(0), (high << 8) | (low >>> 24)];
      let slot = slotOf(low, high);
      while (this.lengths[slot] !== 0) slot = (slot + 1) % SLOTS;
      this.lengths[slot] = action.name.length;
      this.lows[slot] = low;
      this.highs[slot] = high;
      this.actions[slot] = action;
    }
  }

  find(line: LineScanner): Action | undefined {
    const { actionLow: low, actionHigh: high, actionLength: length } = line;
    for (let slot = slotOf(low, high); this.lengths[slot] !== 0; slot = (slot + 1) % SLOTS) {
      if (this.lows[slot] !== low || this.highs[slot] !== high || this.lengths[slot] !== length) continue;
      if (length <= KEPT_BYTES || line.actionIs(this.actions[slot].name)) return this.actions[slot];
    }
    return undefined;
  }
}
