/** A wildcard source or tag. */
export const ANY = -1;

/** What matching looks at. The context keeps communicators, and their collectives, apart. */
export interface Envelope {
  readonly context: number;
  readonly source: number;
  readonly tag: number;
}

export function matches(a: Envelope, b: Envelope): boolean {
  return (
    (a.source === b.source || a.source === ANY || b.source === ANY) &&
    (a.tag === b.tag || a.tag === ANY || b.tag === ANY) &&
    a.context === b.context
  );
}
