import { runInThisContext } from "node:vm";
import { isMainThread } from "node:worker_threads";

/** A SIGINT listener cannot run while rank code loops, so V8 is asked to break in, and the signal is then sent again. */
export function interruptibly<T>(slice: () => T): T {
  const key = "ranksim.slice";
  Reflect.set(globalThis, key, slice);
  try {
    return runInThisContext(`globalThis["${key}"]()`, { breakOnSigint: isMainThread, displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
    if (!process.emit("SIGINT")) process.kill(process.pid, "SIGINT");
    throw error;
  } finally {
    Reflect.deleteProperty(globalThis, key);
  }
}

/** Runs a slice without the output of its ranks. */
export function muted<T>(slice: () => T): T {
  const { stdout, stderr } = process;
  const writes = [stdout.write, stderr.write];
  stdout.write = stderr.write = () => true;
  try {
    return slice();
  } finally {
    [stdout.write, stderr.write] = writes;
  }
}
