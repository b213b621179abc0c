// Words the ways in which a rank's process fails to start, or ends badly.
import { constants } from "node:os";
import { getSystemErrorMap } from "node:util";
import { type Location, RanksimError } from "../../base/errors.ts";
import { formatCount, plural, quote } from "../../base/text.ts";
import { formatSize } from "../../base/units.ts";
import { Mistake } from "../../smpi/calls/job.ts";
import { machineMemory } from "../machine-memory.ts";
import type { CallRecord } from "./exchange/records.ts";
import type { Inbox } from "./launch.ts";
import type { Sites } from "./sites.ts";

const MOST_FRAMES = 3;
const NULL_PAGE_BYTES = 4096;

const SHORTAGES: Readonly<Record<string, readonly [what: string, remedy: string]>> = {
  EMFILE: ["file descriptors", "raise ulimit -n"],
  ENFILE: ["file descriptors", "raise fs.file-max"],
  EAGAIN: ["processes", "raise ulimit -u"],
  ENOMEM: ["memory", "use a larger machine"],
  ENOSPC: ["temporary files", "set TMPDIR to a larger disk"],
};

/** `program` is given if it is running that which failed. Otherwise there was room for only `started` ranks. */
export function unstarted(errno: number, started: number, ranks: number, program?: string): RanksimError {
  const [code, reason] = getSystemErrorMap().get(-errno) ?? ["", `error ${errno}`];
  const [what, remedy] = SHORTAGES[code] ?? [];
  if (what === undefined) {
    return new RanksimError("no-program", `cannot start ${program ? quote(program) : "a rank"}: ${reason}`, {
      hint: "it must be an executable for this machine, or a script whose first line names its interpreter",
    });
  }
  const message = `this machine has run out of ${what}: ${formatCount(started)} of the ${plural(ranks, "rank")} would fit`;
  return new RanksimError("too-large", message, { hint: `each rank is a process; give a smaller --np, or ${remedy}` });
}

const nameOf = (signal: number) => Object.entries(constants.signals).find(([, number]) => number === signal)?.[0];

function causeOf(signal: string | undefined, address: number): string {
  if (signal === "SIGABRT") return "it called abort, as a failed assertion or an uncaught exception does";
  if (signal === "SIGFPE") return "look for an integer division by zero";
  if (signal === "SIGILL") return "it may have been built for another processor, or have undefined behaviour";
  if (address < NULL_PAGE_BYTES) return "it used a null pointer";
  return "check its pointers and indexes. Large local arrays and deep recursion need a larger ulimit -s";
}

/** `last` is the place of the rank's last MPI call. */
export function crashOf(rank: string, record: CallRecord, sites: Sites, last: Location | undefined): Mistake {
  const [signal, address, isStray] = [nameOf(record.argument(0)), record.argument(1), record.argument(2)];
  const lines = String(record.note).split("\n");
  const symbol = isStray ? lines.shift() : undefined;
  const frames: Location[] = [];
  for (const line of lines) {
    const [, offset, path] = /^(\d+) (.*)/.exec(line) ?? [];
    if (path && frames.length < MOST_FRAMES)
      frames.push(...sites.linesOf(sites.siteOf(sites.moduleOf(path), Number(offset))));
  }
  const [at = last] = frames;
  if (symbol !== undefined) {
    return new Mistake("unsupported-call", `${rank} reached ${symbol || "the code"} in a real MPI library`, {
      isWhole: true,
      at,
      hint: "ranksim lacks that call; docs/mpi-calls.md lists those that it has",
    });
  }
  if (signal === "SIGVTALRM") {
    return new Mistake("spinning", `${rank} waits in a loop that makes no MPI call, so no other rank gets to run`, {
      isWhole: true,
      at,
      hint: "if it waits for a shared window, call MPI_Win_sync in the loop",
    });
  }
  const [inner, ...callers] = new Set(frames.slice(0, MOST_FRAMES).map((frame) => frame.function));
  const where = inner ? ` in ${inner}${callers.map((name) => `, called by ${name}`).join("")}` : "";
  const place = !inner && last ? ". The place is that of its last MPI call" : "";
  return new Mistake("crash", `${rank} crashed with ${signal}${where}`, {
    isWhole: true,
    at,
    hint: causeOf(signal, address) + place,
  });
}

/** A signal or a direct exit, as a sanitizer's, has ended a rank that could not say where it was. */
export function deathOf(rank: string, { status, kibibytes }: NonNullable<Inbox["ending"]>, at?: Location): Mistake {
  const [signal, bytes] = [nameOf(-status), 1024 * kibibytes];
  const fitting = plural(Math.floor(machineMemory() / bytes), "such rank");
  const hints = [
    signal === "SIGKILL" && `if nobody killed it, memory ran out: it had ${formatSize(bytes)}, so ${fitting} would fit`,
    at && "the place is that of its last MPI call",
  ];
  const hint = hints.filter(Boolean).join("; ") || undefined;
  const how = status < 0 ? `was killed by ${signal}` : `exited with status ${status}`;
  return new Mistake("crash", `${rank} ${how}`, { isWhole: true, at, hint });
}

export function neverConnected(rank: string, status: number): Mistake {
  const hint =
    status === 0
      ? "it must be linked dynamically to Open MPI, MPICH or the standard ABI, or be built with ranksim cc"
      : "what it printed last may say why";
  const how = status === 0 ? "ended" : `exited with status ${status}`;
  return new Mistake("no-mpi", `${rank} ${how} without a call to ranksim's MPI`, { isWhole: true, hint });
}

export const vanished = (rank: string, at?: Location): Mistake =>
  new Mistake("crash", `${rank} ended without MPI_Finalize, and without returning from main or calling exit`, {
    isWhole: true,
    at,
    hint: "a debugger or a script around it may have seen why; the place is that of its last MPI call",
  });
