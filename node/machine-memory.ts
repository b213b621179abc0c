/** The bytes that this machine has, or the container that the process is in. An import of node:os would slow each start. */
export const machineMemory = (): number =>
  Math.min(process.getBuiltinModule("node:os").totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
