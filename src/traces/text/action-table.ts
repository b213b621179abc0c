import { type LineScanner, nameHash } from "./lines.ts";

/** A power of two, well above the number of actions in any format. */
const SLOTS = 512;

interface Entry<Action> {
  readonly hash: number;
  readonly letters: Uint8Array;
  readonly action: Action;
}

/** A format's actions, found from the bytes of a line. It takes half the time of a Map and a look at the name. */
export class ActionTable<Action extends { readonly name: string }> {
  /** Hashed with linear probing. */
  private readonly slots = new Array<Entry<Action> | undefined>(SLOTS).fill(undefined);

  /** It takes the place of any of the same name. */
  add(action: Action): void {
    const hash = nameHash(action.name);
    let slot = hash & (SLOTS - 1);
    while (this.slots[slot] && this.slots[slot]?.action.name !== action.name) slot = (slot + 1) & (SLOTS - 1);
    this.slots[slot] = { hash, letters: Uint8Array.from(action.name, (letter) => letter.charCodeAt(0)), action };
  }

  names(): string[] {
    return this.slots.flatMap((entry) => entry?.action.name ?? []).sort();
  }

  /** The action of the line that was scanned last. */
  find(scanner: LineScanner): Action | undefined {
    const hash = scanner.actionHash;
    for (let slot = hash & (SLOTS - 1); ; slot = (slot + 1) & (SLOTS - 1)) {
      const entry = this.slots[slot];
      if (entry === undefined) return undefined;
      if (entry.hash === hash && scanner.actionSpells(entry.letters)) return entry.action;
    }
  }
}
