import { formatLocation } from "../../base/errors.ts";
import type { Question } from "../messages/chooser.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Choice } from "./choice.ts";

/** A rank that has made so many failed polls without asking anything new is taken to wait in a loop. */
export const POLLS_OF_A_LOOP = 50;

/** Where the rank makes a call, by default its current one. */
export function lineOf(rank: Rank, site = rank.site): string {
  const at = typeof site === "object" ? rank.code?.locate(site) : undefined;
  return at ? formatLocation(at) : String(site);
}

/** Gives polls keys, which are equal if the same line asks the same. */
export class PollKeys {
  private readonly numbers = new Map<object, number>();

  of(rank: Rank, question: Question): string {
    const asked =
      "pattern" in question
        ? [question.pattern.context, question.pattern.source, question.pattern.tag]
        : question.operations.map((requests) => requests?.[0] && this.numberOf(requests[0]));
    return `${lineOf(rank)} ${question.kind} ${asked}`;
  }

  private numberOf(thing: object): number {
    return this.numbers.get(thing) ?? this.numbers.set(thing, this.numbers.size).size - 1;
  }
}

/** The polls that a rank has made in a row, all in vain and with no other communication between them. */
export class Streak {
  /** Once it is a loop: by key, the questions that it repeats. */
  loop: Map<string, Question> | undefined = undefined;
  /** The poll of the loop that is to succeed when its turn comes. */
  goal: { readonly key: string; readonly items: readonly number[] } | undefined = undefined;
  /** How many more of its polls fail before that. */
  delay = 0;
  private readonly choices = new Map<string, Choice[]>();
  private readonly repeated = new Map<string, Question>();
  private repeats = 0;

  has(key: string): boolean {
    return this.choices.has(key);
  }

  /** Counts a poll that is about to be made, and notes if that shows the streak to be a loop. */
  count(key: string, question: Question): void {
    if (!this.choices.has(key)) {
      this.choices.set(key, []);
      this.repeated.clear();
      this.repeats = 0;
      this.loop = undefined;
    }
    this.repeated.set(key, question);
    if (this.loop || ++this.repeats <= Math.max(POLLS_OF_A_LOOP, 2 * this.choices.size)) return;
    this.loop = new Map([...this.repeated].map(([each, asked]) => [each, { ...asked, blocks: true }]));
    for (const each of this.loop.keys()) for (const choice of this.choices.get(each) ?? []) choice.isMoot = true;
  }

  add(key: string, choice: Choice): void {
    this.choices.get(key)?.push(choice);
  }
}
