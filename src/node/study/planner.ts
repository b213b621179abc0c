// What planning a study needs of the disk.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import type { Files } from "../../base/files.ts";
import { VERSION } from "../../base/version.ts";
import type { Planner, Subject } from "../../studies/planner.ts";
import { replayFor } from "../../traces/replay.ts";
import { languageOf } from "../c/arguments.ts";
import { diskFiles, writeWhole } from "../files.ts";
import { builtinWorkload, isCompiled } from "../programs.ts";
import { isArchive, withTrace } from "../traces/staging.ts";
import { stampOf } from "./terms.ts";

const CHUNK_BYTES = 1 << 20;

function digestOf(chunks: Iterable<string | Uint8Array>): string {
  // A later release may correct a result.
  const hash = createHash("sha256").update(VERSION);
  for (const chunk of chunks) hash.update(chunk);
  return hash.digest("hex").slice(0, 24);
}

function* chunksOf(path: string): Iterable<Uint8Array> {
  const chunk = new Uint8Array(CHUNK_BYTES);
  for (let position = 0, got = CHUNK_BYTES; got === CHUNK_BYTES; position += got) {
    got = diskFiles.read(path, chunk, position);
    yield chunk.subarray(0, got);
  }
}

function* filesUnder(path: string): Iterable<string> {
  if (!statSync(path).isDirectory()) yield path;
  else for (const name of readdirSync(path).sort()) yield* filesUnder(join(path, name));
}

/** `folder` is the study's, which keeps what planning makes. `inputs` gets the stamp of each file that it reads. */
export function diskPlanner(folder: string, inputs: Record<string, string>): Planner {
  const note = (path: string) => {
    inputs[resolve(path)] ??= stampOf(path);
  };
  const digests = new Map<string, string>();
  const subjects = new Map<string, Promise<Subject>>();

  function digestFile(path: string): string | undefined {
    if (!existsSync(path) || !statSync(path).isFile()) return undefined;
    note(path);
    if (!digests.has(path)) digests.set(path, digestOf(chunksOf(path)));
    return digests.get(path);
  }

  const digestFiles = (paths: Iterable<string>) =>
    digestOf(Array.from(paths, (path) => digestFile(path) ?? digestFile(`${path}.gz`) ?? ""));

  function keep(kind: string, extension: string, content: string | Uint8Array): string {
    const path = resolve(folder, kind, digestOf([content]) + extension);
    if (!existsSync(path)) writeWhole(path, [content]);
    return path;
  }

  const inspectTrace = (path: string) =>
    withTrace(path, async (staged): Promise<Subject> => {
      const paths = new Set<string>();
      const files: Files = {
        beside: staged.beside,
        shorten: staged.shorten,
        read: (...args) => staged.read(...args),
        size(name) {
          paths.add(name);
          return staged.size(name);
        },
      };
      const { ranks } = (await replayFor(path, files))(path, undefined, files, () => {});
      // An archive is its anchor file, the definitions of the same name, and the folder of that name.
      const stem = path.slice(0, path.length - extname(path).length);
      const parts = isArchive(path)
        ? [path, `${stem}.def`, stem].filter(existsSync).flatMap((each) => [...filesUnder(each)])
        : paths;
      return { path: resolve(path), ranks, params: {}, digest: digestFiles(parts) };
    });

  async function inspectProgram(path: string, name: string): Promise<Subject> {
    const builtin = builtinWorkload(name, path);
    if (builtin) {
      const { params, rules } = await builtin.load();
      return { path: name, digest: name, params, rules };
    }
    if (isCompiled(path)) {
      const language = languageOf(path);
      const module = language && (await import("../c/build.ts")).buildAlone(language, path);
      const built = module ? keep("programs", ".wasm", module) : path;
      return { path: built, digest: digestFiles([built]), params: {} };
    }
    const { params, watch } = await (await import("../load-program.ts")).loadProgram(path, 0);
    return { path, params, digest: digestFiles(watch?.sources ?? []) };
  }

  return {
    files: {
      ...diskFiles,
      read(path, ...rest) {
        note(path);
        return diskFiles.read(path, ...rest);
      },
    },
    inspect(command, path, name) {
      const key = `${command} ${path}`;
      if (!subjects.has(key))
        subjects.set(key, command === "run" ? inspectProgram(resolve(path), name) : inspectTrace(path));
      return subjects.get(key) as Promise<Subject>;
    },
    digest: (text) => digestOf([text]),
    digestFile,
    keep: (xml) => keep("platforms", ".xml", xml),
    absolute: (path) => resolve(path),
  };
}
