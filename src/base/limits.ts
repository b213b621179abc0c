/** Sizes past which input is refused at once. docs/limits.md lists them. */
export const LIMITS = {
  ranks: 2 ** 22,
  /** Each reserves 10 GiB of the 128 TiB of addresses that a process has. */
  compiledRanks: 12_000,
  hosts: 2 ** 22,
  links: 2 ** 26,
  zoneDepth: 100,
  typeDepth: 100,
  /** States in a saved run, and also its messages. */
  savedEvents: 2 ** 25,
  studyRuns: 100_000,
  studyBytes: 2 ** 20,
  /** What a link to the playground unpacks to, and the files dropped on it. */
  linkBytes: 2 ** 22,
  droppedBytes: 2 ** 28,
  calibrationSizes: 2000,
  measurementBytes: 2 ** 23,
  /** In all maps of an `e3sm-io` run. Each becomes a block of a datatype. */
  mapEntries: 2 ** 24,
  mapElements: 2 ** 31,
  /** Bytes of a file that is read whole: a platform, a profile, a host file, a .dat map or a trace index. */
  textFileBytes: 2 ** 28,
  /** Bytes of one trace line. The longest real ones list two counts per rank. */
  traceLineBytes: 2 ** 26,
} as const;
