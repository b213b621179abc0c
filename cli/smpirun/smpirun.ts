// Runs what smpirun's command line asks for, and prints the lines of SimGrid that scripts look for.
import { renameSync } from "node:fs";
import { basename, join } from "node:path";
import { locate, RanksimError } from "../../base/errors.ts";
import { yesOrNo } from "../../base/options.ts";
import { quote } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { attempt, requireWritable } from "../../node/files.ts";
import { replay, simulate } from "../../node/run.ts";
import type { Result } from "../../simulation/result.ts";
import { conduct } from "../conduct.ts";
import { pairs, wholeNumber } from "../flags.ts";
import { printDiagnostic } from "../terminal.ts";
import { parseCommandLine, usage } from "./command-line.ts";

/** SimGrid's options that smpirun's flags stand for. They are honoured here, and the run never sees them. */
const OWN_KEYS = [
  ...["smpi/hostfile", "smpi/np", "smpi/replay", "smpi/map", "smpi/display-timing"],
  ...["tracing", "tracing/filename", "tracing/smpi", "tracing/smpi/format"],
];

/** The run picks a format by extension, and smpirun's names have none. So a file is written as `draft`, and moved. */
function traceFile(isTimeIndependent: boolean, given: string | undefined) {
  const path = given ?? (isTimeIndependent ? "smpi_simgrid.txt" : "smpi_simgrid.trace");
  requireWritable(path);
  return { path, draft: isTimeIndependent ? join(`${path}_files`, "ranks.ti") : `${path}.${process.pid}.paje` };
}

/** What C's %g prints. */
function sixDigits(value: number): string {
  const rounded = Number(value.toPrecision(6));
  const isPlain = rounded === 0 || (rounded >= 1e-4 && rounded < 1e6);
  return isPlain ? String(rounded) : rounded.toExponential().replace(/(?<=e[+-])(?=\d$)/, "0");
}

function logLines({ status, ranks, simulatedTime }: Result, wants: Record<"map" | "replay" | "timing", boolean>) {
  const lines = wants.map ? ranks.map(({ rank, host }) => `[0.000000] [smpi/INFO] [rank ${rank}] -> ${host}`) : [];
  if (status !== "finished") return lines;
  const now = simulatedTime.toFixed(6);
  const { rank, host } = ranks.findLast(({ finishTime }) => finishTime === simulatedTime) ?? ranks[0];
  if (wants.replay) lines.push(`[${host}:${rank}:(${rank + 1}) ${now}] [smpi_replay/INFO] Simulation time ${now}`);
  if (wants.timing) lines.push(`[${now}] [smpi_utils/INFO] Simulated time: ${sixDigits(simulatedTime)} seconds. `);
  return lines;
}

function refuse(message: string, hint = "ranksim smpirun -help lists the flags"): never {
  throw new RanksimError("usage", message, { hint });
}

export async function smpirun(words: readonly string[]): Promise<void> {
  const { flags, cfg, command, warnings } = parseCommandLine(words);
  if (flags.has("-help") || flags.has("-version")) {
    process.stdout.write(flags.has("-help") ? usage() : `ranksim version ${VERSION}\n`);
    return;
  }
  const settings = pairs(cfg, "--cfg", ":", "network/model:CM02");
  const own = new Map(settings.filter(([key]) => OWN_KEYS.includes(key)));
  const isOn = (key: string) => locate(undefined, () => yesOrNo.parse(own.get(key) ?? "no"), key);
  const [platform, trace, np] = [flags.get("-platform"), own.get("smpi/replay"), own.get("smpi/np")];
  const [program, ...args] = command;
  if (platform === undefined) refuse("no -platform is given");
  if (platform.endsWith(".so")) refuse(`${quote(platform)} is a compiled platform`, "describe it in XML");
  if (trace === undefined && program === undefined) refuse("name a program, or a trace with -replay");
  if (trace !== undefined && program !== undefined && basename(program) !== "smpireplaymain") {
    refuse(`ranksim cannot replay with the actions of ${quote(program)}`, "give either -replay or a program");
  }
  const wrapper = flags.get("-wrapper");
  if (trace !== undefined && wrapper !== undefined) refuse("a replay has no process for -wrapper to go around");
  const wants = { map: isOn("smpi/map"), replay: trace !== undefined, timing: isOn("smpi/display-timing") };
  const isTimeIndependent = own.get("tracing/smpi/format") === "TI";
  const file = isOn("tracing") ? traceFile(isTimeIndependent, own.get("tracing/filename")) : undefined;
  if (!file && own.has("tracing/filename")) {
    warnings.push({ code: "ignored-option", message: "no trace is written", hint: "add -trace or -trace-ti" });
  }
  for (const warning of warnings) printDiagnostic("warning", warning);

  const runFlags = {
    platform,
    np: np === undefined ? undefined : wholeNumber(np, "-np"),
    hostfile: own.get("smpi/hostfile") || undefined,
    cfg: settings.filter(([key]) => !own.has(key)).map((setting) => setting.join(":")),
  };
  await conduct(runFlags, async (given) => {
    const options = { ...given, defaultTiming: "simgrid" as const, out: file ? [file.draft] : [] };
    const result = await (trace === undefined
      ? simulate(program, { ...options, args, wrapper })
      : replay(trace, options));
    if (file) attempt("write", file.path, "check its folder", () => renameSync(file.draft, file.path));
    for (const line of logLines(result, wants)) process.stderr.write(`${line}\n`);
    return result;
  });
}
