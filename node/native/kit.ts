// What native programs need besides themselves: mpi.h, the relay and the launcher. They are built on first use.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { RanksimError } from "../../base/errors.ts";
import { header } from "../../smpi/c/abi/header.ts";
import { BINDINGS } from "../../smpi/c/chapters/all.ts";
import { attempt, filesUnder } from "../files.ts";
import { withScratchFolder } from "../scratch.ts";
import { shippedPath } from "../shipped.ts";
import { findCompiler } from "./compile/compilers.ts";
import { entriesSource, OWN_CALLS } from "./exchange/entries.ts";
import { protocolHeader } from "./exchange/protocol.ts";

/** It has the name of the standard ABI's library, so it takes the place of that in any program. */
export const RELAY = "lib/libmpi_abi.so.1";

/**
 * A folder in the user's cache, which `fill` makes if there is none for these `contents`. It lasts, since Makefiles note
 * where headers are.
 */
export function cachedFolder(contents: readonly (string | Uint8Array)[], fill: (draft: string) => void): string {
  const hash = createHash("sha256").update(process.arch);
  for (const content of contents) hash.update(content);
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "ranksim");
  const folder = join(cache, hash.digest("hex").slice(0, 16));
  if (existsSync(folder)) return folder;
  attempt("write", cache, "set XDG_CACHE_HOME to a folder that can be written", () => {
    mkdirSync(cache, { recursive: true });
    withScratchFolder((draft) => {
      fill(draft);
      try {
        renameSync(draft, folder);
      } catch (error) {
        // Under make -j, another build may have been first.
        if (!existsSync(folder)) throw error;
      }
    }, cache);
  });
  return folder;
}

/** Builds a part of ranksim itself, with the system's C compiler. */
export function compileOwn(cwd: string, words: readonly string[]): void {
  const [compiler, ...flags] = [...findCompiler("c").command, "-Wall", "-Wextra", ...words];
  const { status, stderr } = spawnSync(compiler, flags, { cwd, encoding: "utf8" });
  process.stderr.write(stderr);
  if (status !== 0)
    throw new RanksimError("build-failed", `${compiler} cannot build ranksim's own C code`, { hint: "it needs Linux" });
}

/** The folder with include/, lib/ and the launcher. */
export function kitOf(): string {
  const [relay, include, launcher] = ["relay", "include", "launcher.c"].map((name) => shippedPath(`native/${name}`));
  const generated = {
    "include/mpi.h": header(BINDINGS),
    "protocol.h": protocolHeader(OWN_CALLS),
    "entries.c": entriesSource(),
  };
  const shipped = [...filesUnder(relay), ...filesUnder(include), launcher].sort();
  return cachedFolder([...Object.values(generated), ...shipped.map((path) => readFileSync(path))], (draft) => {
    cpSync(include, join(draft, "include"), { recursive: true });
    mkdirSync(join(draft, "lib"));
    for (const [name, text] of Object.entries(generated)) writeFileSync(join(draft, name), text);
    const flags = ["-fPIC", "-fvisibility=hidden", "-I.", "-Iinclude", `-I${relay}`];
    const sources = readdirSync(relay).flatMap((name) => (name.endsWith(".c") ? join(relay, name) : []));
    const linking = ["-shared", "-Wl,-soname,libmpi_abi.so.1", "-pthread", "-ldl", "-o", RELAY];
    // Optimising the entry points would take seconds, and gain nothing.
    compileOwn(draft, [...flags, "-c", "entries.c"]);
    compileOwn(draft, [
      ...flags,
      "-O2",
      "-fexceptions",
      "-ftls-model=initial-exec",
      "entries.o",
      ...sources,
      ...linking,
    ]);
    compileOwn(draft, ["-O2", "-I.", launcher, "-o", "launcher"]);
    symlinkSync("libmpi_abi.so.1", join(draft, "lib/libmpi_abi.so"));
  });
}
