// What the browser keeps for the reader. A draft leaves it only when they edit it or delete it.
import * as v from "valibot";
import type { Lesson } from "../../../studies/lessons/lesson.ts";
import { type Draft, readDraft, writeDraft } from "./drafts.ts";
import { Store } from "./store.ts";

/** Drafts stay text here, so that one in a newer format is kept although it cannot be read. */
const EARLIER = v.array(v.object({ time: v.number(), reason: v.string(), json: v.string() }));

/** A draft that something other than typing has replaced. */
export type Earlier = v.InferOutput<typeof EARLIER>[number];

/** Pages on disk share their storage, and another's lesson may have the same name. */
type Challenge = Pick<Lesson, "id" | "machine"> & Partial<Pick<Lesson, "goal">>;
const termsOf = ({ goal, machine }: Challenge) => JSON.stringify([goal, machine]);

export class Shelf {
  private readonly shared = new Store(() => localStorage);
  /** It has the drafts that this tab wrote last, so that a reload does not bring another tab's. */
  private readonly own = new Store(() => sessionStorage);

  /** Whether all of the reader's work will survive a reload. */
  get isKept(): boolean {
    return !this.shared.refusedKeys.some((key) => /^(draft|earlier) /.test(key));
  }

  get lastLesson(): string | undefined {
    return this.own.get("lesson") ?? this.shared.get("lesson");
  }

  /** The draft to go on with: this tab's, or else the newest of any tab. */
  open(lesson: string): Draft | undefined {
    for (const store of [this.shared, this.own]) store.set("lesson", lesson);
    const own = readDraft(this.own.get(`draft ${lesson}`));
    if (own) this.keep(own);
    return own ?? readDraft(this.shared.get(`draft ${lesson}`));
  }

  keep(draft: Draft): void {
    const [key, json] = [`draft ${draft.lesson}`, writeDraft(draft)];
    const stored = this.shared.get(key);
    if (stored !== undefined && stored !== json && stored !== this.own.get(key)) {
      this.setAside(draft.lesson, stored, "From another tab or visit");
    }
    for (const store of [this.shared, this.own]) store.set(key, json);
  }

  /** The newest comes first. */
  earlier(lesson: string): Earlier[] {
    const read = v.safeParse(v.pipe(v.string(), v.parseJson(), EARLIER), this.shared.get(`earlier ${lesson}`));
    return read.success ? read.output : [];
  }

  /** It takes the place of `outdated`, of which it is an edit. */
  setAside(lesson: string, json: string, reason: string, outdated?: string): void {
    const others = this.earlier(lesson).filter((each) => each.json !== json && each.json !== outdated);
    this.shared.set(`earlier ${lesson}`, JSON.stringify([{ time: Date.now(), reason, json }, ...others]));
  }

  discard(lesson: string, json: string): void {
    this.shared.set(`earlier ${lesson}`, JSON.stringify(this.earlier(lesson).filter((each) => each.json !== json)));
  }

  wasMet(lesson: Challenge): boolean {
    return this.shared.get(`met ${lesson.id}`) === termsOf(lesson);
  }

  noteMet(lesson: Challenge): void {
    this.shared.set(`met ${lesson.id}`, termsOf(lesson));
  }
}
