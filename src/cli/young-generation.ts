/** Holding it at this size does not slow a small job, whose requests end between two collections. */
const ENOUGH_BYTES = 16 * 2 ** 20;

/**
 * V8 doubles its young generation whenever the survivors of all collections so far add up to its size, so mere length
 * makes a run grow. The function returned, called now and then, stops that while the old generation is the smaller one.
 * A job that needs more room fills the old generation, and so gets it. This sets a flag of the whole process, which is
 * why the library does not do it.
 */
export function youngGenerationLimiter(): () => void {
  let isHeld = false;
  return () => {
    // Only now, since a run that ends in its first slice should not pay for loading it.
    const { getHeapSpaceStatistics, setFlagsFromString } = process.getBuiltinModule("node:v8");
    const spaces = new Map(getHeapSpaceStatistics().map((space) => [space.space_name, space]));
    const young = spaces.get("new_space")?.space_size ?? 0;
    const old = spaces.get("old_space")?.space_used_size ?? 0;
    if (isHeld === (young >= ENOUGH_BYTES && old < young)) return;
    isHeld = !isHeld;
    setFlagsFromString(`--semi-space-growth-factor=${isHeld ? 1 : 2}`);
  };
}
