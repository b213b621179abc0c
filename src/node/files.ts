import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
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

/** Runs a file operation, and rewords the system's error as one of ours. */
function attempt<T>(verb: string, path: string, hint: string, operation: () => T): T {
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
      const descriptor = openSync(path, "r");
      try {
        return readSync(descriptor, into, 0, into.length, position);
      } finally {
        closeSync(descriptor);
      }
    }),

  beside: (file, name) => (isAbsolute(name) ? name : join(dirname(file), name)),

  shorten(path) {
    const absolute = path.startsWith("file:") ? fileURLToPath(path) : resolve(path);
    const fromHere = relative(".", absolute);
    return fromHere.startsWith("..") ? absolute : fromHere;
  },
};

/** Fails now if `writeWhole` is bound to, so that a long run is not lost to a mistyped path. */
export function requireWritable(path: string): void {
  attempt("write", path, WRITE_HINT, () => {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) openSync(path, "w");
    let folder = dirname(resolve(path));
    while (!existsSync(folder)) folder = dirname(folder);
    accessSync(`${folder}/.`, constants.W_OK);
  });
}

function writeChunks(path: string, chunks: Iterable<string | Uint8Array>): void {
  const descriptor = openSync(path, "w");
  try {
    for (const chunk of chunks) writeFileSync(descriptor, chunk);
  } finally {
    closeSync(descriptor);
  }
}

/** Writes beside the file and then renames, so that a failure leaves an earlier file of that name whole. */
export function writeWhole(path: string, content: string | Iterable<string | Uint8Array>): void {
  const draft = join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);
  attempt("write", path, WRITE_HINT, () => {
    mkdirSync(dirname(path), { recursive: true });
    try {
      writeChunks(draft, typeof content === "string" ? [content] : content);
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}
