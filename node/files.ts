import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { getSystemErrorMap } from "node:util";
import { RanksimError } from "../base/errors.ts";
import type { Files } from "../base/files.ts";
import { noteInput, noteOutput } from "./inputs.ts";
import { ENDINGS, holding, interruptibly } from "./interrupt.ts";
import { openNameless } from "./scratch.ts";

const CHUNK_BYTES = 1 << 20;

/** Runs a file operation, and rewords the system's error as one of ours. */
export function attempt<T>(verb: string, path: string, hint: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    const { errno } = error as NodeJS.ErrnoException;
    if (errno === undefined) throw error;
    const reason = getSystemErrorMap().get(errno)?.[1] ?? `error ${errno}`;
    throw new RanksimError(`cannot-${verb}`, `cannot ${verb} the file: ${reason}`, { at: { file: path }, hint });
  }
}

const READ_HINT = "check the path and the file's permissions";
const WRITE_HINT = "check the path, that its folder is writable and that the disk has room";

export const diskFiles: Files = {
  size(path) {
    const stats = attempt("read", path, READ_HINT, () => statSync(path, { throwIfNoEntry: false }));
    if (!stats || stats.isDirectory()) return undefined;
    if (stats.isFile()) return stats.size;
    throw new RanksimError("cannot-read", "this is a pipe or a device, not a regular file", {
      at: { file: path },
      hint: "save its content to a file first",
    });
  },

  read: (path, into, position) =>
    attempt("read", path, READ_HINT, () => {
      noteInput(path);
      const descriptor = openSync(path, "r");
      try {
        return readSync(descriptor, into, 0, into.length, position);
      } finally {
        closeSync(descriptor);
      }
    }),

  list: (path) =>
    attempt("read", path, READ_HINT, () => {
      if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return undefined;
      // Hidden files, such as the ._ twins that macOS leaves, are not the user's.
      const names = readdirSync(path).filter((name) => !name.startsWith("."));
      return names.sort().map((name) => join(path, name));
    }),

  beside: (file, name) => (isAbsolute(name) ? name : join(dirname(file), name)),

  shorten(path) {
    const absolute = path.startsWith("file:") ? fileURLToPath(path) : resolve(path);
    const fromHere = relative(".", absolute);
    return fromHere.startsWith("..") ? absolute : fromHere;
  },
};

/** The file at `path`, or all those in that folder and below it, in the order of their names. */
export const filesUnder = (path: string): string[] => diskFiles.list?.(path)?.flatMap(filesUnder) ?? [path];

/** It changes when the file does, and is the same on every node of a shared file system. */
export function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.size} ${stats.mtimeMs}` : "";
}

/** All that `read` gives, in chunks that share one buffer. */
export function* chunksOf(read: (into: Uint8Array, position: number) => number): Iterable<Uint8Array> {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let position = 0, got = read(chunk, 0); got > 0; got = read(chunk, position)) {
    yield chunk.subarray(0, got);
    position += got;
  }
}

/** The folder of an absolute path or, until that is made, the nearest one above it. */
const nearestFolder = (path: string): string =>
  existsSync(dirname(path)) ? dirname(path) : nearestFolder(dirname(path));

/** Fails now if `writeWhole` is bound to, so that a long run is not lost to a mistyped path. */
export function requireWritable(path: string): void {
  noteOutput(path);
  attempt("write", path, WRITE_HINT, () => {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) openSync(path, "w");
    accessSync(`${nearestFolder(resolve(path))}/.`, constants.W_OK);
  });
}

const temporaryOf = (path: string) => join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);

/** Writes the file beside its place and then renames it, so that a failure leaves an earlier one of its name whole. */
export function writeWhole(path: string, content: string | Iterable<string | Uint8Array>): void {
  noteOutput(path);
  const discard = () => rmSync(temporaryOf(path), { force: true });
  const write = () =>
    attempt("write", path, WRITE_HINT, () => {
      mkdirSync(dirname(path), { recursive: true });
      const descriptor = openSync(temporaryOf(path), "w");
      try {
        try {
          for (const chunk of typeof content === "string" ? [content] : content) writeFileSync(descriptor, chunk);
        } finally {
          closeSync(descriptor);
        }
        renameSync(temporaryOf(path), path);
      } finally {
        discard();
      }
    });
  // A listener hears of Ctrl-C only once the file is whole.
  holding(ENDINGS, process.listenerCount("SIGINT") > 0 ? write : () => interruptibly(write, discard));
}

/** An output that is written during a whole run. It has no name until then, so no ending of the process leaves it behind. */
export class Spool {
  private readonly path: string;
  private readonly descriptor: number;

  constructor(path: string) {
    this.path = path;
    this.descriptor = attempt("write", path, WRITE_HINT, () => openNameless(nearestFolder(resolve(path))));
  }

  append(text: string): void {
    attempt("write", this.path, WRITE_HINT, () => writeFileSync(this.descriptor, text));
  }

  commit(): void {
    writeWhole(
      this.path,
      chunksOf((into, position) => readSync(this.descriptor, into, 0, into.length, position)),
    );
  }

  /** Frees its room on the disk. Call it in any case. */
  close(): void {
    closeSync(this.descriptor);
  }
}
