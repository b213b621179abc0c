// Runs a real MPI program with the library of native/recorder/ preloaded into its ranks.
import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { constants } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { RanksimError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { attempt, requireWritable } from "../files.ts";
import { extensionOf } from "../paths.ts";
import { shippedPath } from "../shipped.ts";
import { compilerOf, findLauncher, forwarding, type Launch } from "./launchers.ts";
import { joinRankFiles, type Recording } from "./rank-files.ts";

const SOURCE = "native/recorder/recorder.c";
const LIBRARY = "libranksim-recorder.so";
/** The library's own limit, which keeps a rank's flops within 64 bits for ten days. */
const MOST_SPEED = 1e13;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface RecordOptions {
  readonly out: string;
  /** The flops that a second of processor time is written as. */
  readonly speed: number;
  readonly mpicc?: string;
  readonly regions?: boolean;
}

function buildLibrary(mpicc: string, folder: string): void {
  const flags = ["-O2", "-shared", "-fPIC", shippedPath(SOURCE), "-o", join(folder, LIBRARY), "-ldl", "-lpthread"];
  const { error, status, stderr } = spawnSync(mpicc, flags, { encoding: "utf8" });
  if (status === 0) return;
  const message = error
    ? `cannot run the compiler ${quote(mpicc)}`
    : `${quote(mpicc)} could not build the recorder:\n${stderr.trim().split("\n").slice(0, 10).join("\n")}`;
  throw new RanksimError("cannot-build", message, { hint: "name the C compiler of the program's MPI with --mpicc" });
}

function variablesFor(folder: string, { speed, regions }: RecordOptions): Record<string, string> {
  const before = (name: string, value: string) => ({ [name]: [value, process.env[name]].filter(Boolean).join(":") });
  // A space ends a path in LD_PRELOAD, but not in LD_LIBRARY_PATH.
  const loading = folder.includes(" ")
    ? { ...before("LD_PRELOAD", LIBRARY), ...before("LD_LIBRARY_PATH", folder) }
    : before("LD_PRELOAD", join(folder, LIBRARY));
  return {
    ...loading,
    RANKSIM_RECORD_DIR: folder,
    RANKSIM_RECORD_SPEED: String(Math.round(speed)),
    RANKSIM_RECORD_REGIONS: regions ? "1" : "0",
  };
}

/** Gives the exit status as a shell would. A signal is left to the launcher, so that it can end its ranks. */
async function launch({ command: [name, ...rest], env }: Launch): Promise<number> {
  // MPICH's launcher exits with 0 after one.
  let received: NodeJS.Signals | undefined;
  const passOn = (signal: NodeJS.Signals) => {
    received = signal;
    // A terminal sends Ctrl-C to the launcher too, and launchers take a second one as an order to leave ranks behind.
    if (signal !== "SIGINT" || !process.stdin.isTTY) child.kill(signal);
  };
  // Before the launcher starts, or a signal in between would end this process and leave it running.
  for (const signal of SIGNALS) process.on(signal, passOn);
  const child = spawn(name, rest, { env, stdio: "inherit" });
  try {
    return await new Promise((resolve, reject) => {
      child.on("exit", (status, signal) => {
        const cause = received ?? signal;
        resolve(cause ? 128 + constants.signals[cause] : (status as number));
      });
      child.on("error", () => {
        reject(new RanksimError("no-launcher", `cannot run ${quote(name)}`, { hint: "check that it is executable" }));
      });
    });
  } finally {
    for (const signal of SIGNALS) process.off(signal, passOn);
  }
}

function check({ out, speed }: RecordOptions): void {
  if (extensionOf(out) !== ".rtrace") {
    throw new RanksimError("usage", `a recording cannot go to ${quote(out)}`, { hint: "end the name with .rtrace" });
  }
  if (/[:;]/.test(resolve(out))) {
    throw new RanksimError("usage", `no library can be preloaded from beside ${quote(resolve(out))}`, {
      hint: "choose a path without a colon or a semicolon",
    });
  }
  if (!(speed >= 1 && speed <= MOST_SPEED)) throw new RanksimError("usage", "--speed must be from 1f to 10Tf");
  requireWritable(out);
}

/** The trace is written only if the command's `status` is 0. */
export async function record(
  command: readonly string[],
  options: RecordOptions,
): Promise<{ status: number; recording?: Recording }> {
  check(options);
  const launcher = findLauncher(command[0]);
  // Beside the output, because other nodes must see it, and they do not share /tmp.
  const out = resolve(options.out);
  const folder = attempt("write", options.out, "check that its folder is writable", () => {
    mkdirSync(dirname(out), { recursive: true });
    return mkdtempSync(join(dirname(out), `.${basename(out)}.`));
  });
  // Without a listener, Ctrl-C would end the process before the folder is removed.
  const hold = () => {};
  process.on("SIGINT", hold);
  try {
    buildLibrary(options.mpicc ?? compilerOf(launcher), folder);
    const status = await launch(forwarding(launcher, command, variablesFor(folder, options)));
    return { status, recording: status === 0 ? joinRankFiles(folder, options.out) : undefined };
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    process.off("SIGINT", hold);
  }
}
