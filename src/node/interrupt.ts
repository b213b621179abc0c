import { runInThisContext } from "node:vm";
import { isMainThread } from "node:worker_threads";

/**
 * A SIGINT listener cannot run while rank code loops, so V8 is asked to break in, and the signal is then sent again.
 * If nobody listens, that ends the process with no `finally` run, so `cleanUp` is called first.
 */
export function interruptibly<T>(slice: () => T, cleanUp?: () => void): T {
  const key = "ranksim.slice";
  Reflect.set(globalThis, key, slice);
  try {
    return runInThisContext(`globalThis["${key}"]()`, { breakOnSigint: isMainThread, displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
    if (!process.emit("SIGINT")) {
      cleanUp?.();
      process.kill(process.pid, "SIGINT");
    }
    throw error;
  } finally {
    Reflect.deleteProperty(globalThis, key);
  }
}

/** Drops all output until the function that it returns is called. */
export function mute(): () => void {
  const { stdout, stderr } = process;
  const writes = [stdout.write, stderr.write];
  stdout.write = stderr.write = () => true;
  return () => {
    [stdout.write, stderr.write] = writes;
  };
}

/** Runs a slice without the output of its ranks. */
export function muted<T>(slice: () => T): T {
  const unmute = mute();
  try {
    return slice();
  } finally {
    unmute();
  }
}

/** Makes process.exit an error of the program that calls it. */
export function forbidExit(): void {
  process.exit = (code) => {
    throw new Error(`process.exit(${code ?? ""}) was called`);
  };
}
