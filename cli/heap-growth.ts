/** Holding the young generation at this size does not slow a small job, whose requests end between two collections. */
const ENOUGH_YOUNG_BYTES = 8 * 2 ** 20;
/** From this size on, the old generation may gather only so much garbage, in percent of what is alive. */
const LARGE_OLD_BYTES = 512 * 2 ** 20;
const GARBAGE_PERCENT = 15;
/** This many ranks reach that size in their first instant, before anybody can look. */
const MANY_RANKS = 250_000;

/**
 * The function returned, called now and then, keeps V8's heap near what the job needs. It sets flags of the whole
 * process, which is why the library does not do it.
 *
 * V8 doubles its young generation whenever the survivors of all collections so far add up to its size, so mere length
 * makes a run grow. That is stopped while the old generation is under twice its size: a job that needs more room
 * fills the old generation, and so gets it. V8 also lets the old generation grow to four times what is alive.
 */
export function heapGrowthLimiter(ranks = 0): () => void {
  let isYoungHeld = false;
  let isOldHeld = false;
  const limit = () => {
    // Only now, since a run that ends in its first slice should not pay for loading it.
    const { getHeapSpaceStatistics, setFlagsFromString } = process.getBuiltinModule("node:v8");
    const spaces = new Map(getHeapSpaceStatistics().map((space) => [space.space_name, space]));
    const young = spaces.get("new_space")?.space_size ?? 0;
    const old = spaces.get("old_space")?.space_used_size ?? 0;
    if (!isOldHeld && (old >= LARGE_OLD_BYTES || ranks >= MANY_RANKS)) {
      isOldHeld = true;
      setFlagsFromString(`--heap-growing-percent=${GARBAGE_PERCENT}`);
    }
    if (isYoungHeld === (young >= ENOUGH_YOUNG_BYTES && old < 2 * young)) return;
    isYoungHeld = !isYoungHeld;
    setFlagsFromString(`--semi-space-growth-factor=${isYoungHeld ? 1 : 2}`);
  };
  if (ranks >= MANY_RANKS) limit();
  return limit;
}
