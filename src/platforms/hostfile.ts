import { RanksimError } from "../base/errors.ts";
import { type Files, readText } from "../base/files.ts";
import { LIMITS } from "../base/limits.ts";
import { listSome, plural, quote } from "../base/text.ts";
import type { Platform } from "./platform.ts";
import { Problems } from "./problems.ts";

/** One line of a host file. */
export interface HostEntry {
  readonly host: number;
  /** Absent for a bare name. */
  readonly slots?: number;
}

const SYNTAX = 'write one host a line, as "name", "name:4" or "name slots=4"';

export function readHostfile(path: string, platform: Platform, files: Files): HostEntry[] {
  const problems = new Problems();
  const entries: HostEntry[] = [];
  const lines = readText(files, path, LIMITS.textFileBytes).split(/\r\n?|\n/);
  const faulty = new Set<string>();
  for (const [i, written] of lines.entries()) {
    const line = written.replace(/(^|\s)#.*/, "").trim();
    if (line === "" || faulty.has(line)) continue;
    const entry = problems.attempt({ file: path, line: i + 1 }, () => readEntry(line, platform));
    if (!entry) faulty.add(line);
    else if (entry.slots !== 0) entries.push(entry);
  }
  problems.finish();
  if (entries.length > 0) return entries;
  throw new RanksimError("bad-hostfile", "the host file offers no host", { at: { file: path }, hint: SYNTAX });
}

function readEntry(line: string, platform: Platform): HostEntry {
  // A host's own name may hold a colon or a space.
  const whole = platform.findHost(line);
  if (whole !== undefined) return { host: whole };

  // Open MPI's max_slots only forbids oversubscription, which placement warns of anyway.
  const bare = line.replace(/\smax[-_]slots\s*=\s*\d+/, "");
  const [, before = bare, count] = /^(.*)(?::|\sslots\s*=)(.*)$/s.exec(bare) ?? [];
  const name = before.trim();
  const host = platform.findHost(name);
  if (host === undefined) throw unknownHost(name, platform);
  if (count === undefined) return { host };
  const slots = /^\d+$/.test(count.trim()) ? Number(count) : Number.NaN;
  if (slots <= LIMITS.ranks) return { host, slots };
  const message = `${quote(count.trim())} is not a whole number of slots, up to ${plural(LIMITS.ranks, "slot")}`;
  throw new RanksimError("bad-hostfile", message, { hint: SYNTAX });
}

function unknownHost(name: string, platform: Platform): RanksimError {
  const { hosts, network } = platform;
  const examples = listSome(hosts.slice(0, 3).map((host) => quote(host.name)));
  const startsWithHost = platform.findHost(name.split(/[\s,;]/)[0]) !== undefined;
  return new RanksimError("unknown-host", `the platform has no host ${quote(name)}`, {
    hint: startsWithHost ? SYNTAX : network.nodes.suggest(name, ["host"], `its hosts have names such as ${examples}`),
  });
}
