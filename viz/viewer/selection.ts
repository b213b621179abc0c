import { range } from "d3-array";
import { type Span, startOf } from "../../traces/timeline.ts";
import type { ShownRun } from "./shown-run.ts";

/** The ranks from `first` up to, and without, `end`. */
export interface RankRange {
  readonly first: number;
  readonly end: number;
}

export type Selection = { readonly shown: ShownRun } & (
  | { readonly kind: "state"; readonly rank: number; readonly state: number }
  | { readonly kind: "message"; readonly message: number }
  | { readonly kind: "rank"; readonly rank: number }
  | { readonly kind: "host"; readonly host: string }
  | { readonly kind: "links"; readonly links: readonly number[] }
  | { readonly kind: "disk"; readonly disk: number }
  | { readonly kind: "region"; readonly region: number }
  | { readonly kind: "pair"; readonly sources: RankRange; readonly destinations: RankRange }
);

export type Selected<Kind> = Extract<Selection, { kind: Kind }>;

/** What a selection means for each view. */
export interface Focus {
  readonly ranks: readonly number[];
  readonly links: readonly number[];
  /** The collective that it opens, or -1. */
  readonly collective: number;
  readonly includes?: (message: number) => boolean;
  readonly span?: Span;
}

const NOTHING: Focus = { ranks: [], links: [], collective: -1 };

const within = ({ first, end }: RankRange, rank: number) => rank >= first && rank < end;
const listed = ({ first, end }: RankRange) => range(first, end);

function touching({ timeline }: ShownRun, ranks: readonly number[]): Focus {
  const { sources, destinations } = timeline.messages;
  const isChosen = new Uint8Array(timeline.ranks.length);
  for (const rank of ranks) isChosen[rank] = 1;
  return { ...NOTHING, ranks, includes: (message) => isChosen[sources[message]] + isChosen[destinations[message]] > 0 };
}

function workOut(selection: Selection): Focus {
  const { shown } = selection;
  const { sources, destinations, collectives, contendedLinks, sendPosted, arrived } = shown.timeline.messages;
  const linksOf = (message: number) => (contendedLinks[message] >= 0 ? [contendedLinks[message]] : []);
  switch (selection.kind) {
    case "state": {
      const { rank, state } = selection;
      const track = shown.timeline.ranks[rank];
      const cause = track.causes[state];
      const collective = shown.collectiveAt(rank, state);
      const span =
        collective >= 0 ? shown.callAround(rank, state) : { from: startOf(track, state), to: track.ends[state] };
      const includes = (message: number) => (collective >= 0 ? collectives[message] === collective : message === cause);
      return { ranks: [rank], links: linksOf(cause), collective, includes, span };
    }
    case "message": {
      const { message } = selection;
      const ranks = [sources[message], destinations[message]];
      const span = { from: sendPosted[message], to: arrived[message] || shown.timeline.duration };
      return {
        ranks,
        links: linksOf(message),
        collective: collectives[message],
        includes: (each) => each === message,
        span,
      };
    }
    case "rank":
      return touching(shown, [selection.rank]);
    case "host":
      return touching(shown, shown.ranksOn.get(selection.host) ?? []);
    case "links":
      return { ...NOTHING, links: selection.links, includes: (each) => selection.links.includes(contendedLinks[each]) };
    case "disk":
    case "region":
      return NOTHING;
    case "pair":
      return {
        ...NOTHING,
        ranks: [...listed(selection.sources), ...listed(selection.destinations)],
        includes: (each) =>
          within(selection.sources, sources[each]) && within(selection.destinations, destinations[each]),
      };
  }
}

const known = new WeakMap<Selection, Focus>();

/** A selection in another run means nothing for `shown`. */
export function focusOf(shown: ShownRun, selection: Selection | undefined): Focus {
  if (selection?.shown !== shown) return NOTHING;
  const focus = known.get(selection) ?? workOut(selection);
  known.set(selection, focus);
  return focus;
}
