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
import { interruptibly } from "./interrupt.ts";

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

/** Fails now if `writeWhole` is bound to, so that a long run is not lost to a mistyped path. */
export function requireWritable(path: string): void {
  attempt("write", path, WRITE_HINT, () => {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) openSync(path, "w");
    let folder = dirname(resolve(path));
    while (!existsSync(folder)) folder = dirname(folder);
    accessSync(`${folder}/.`, constants.W_OK);
  });
}

const temporaryOf = (path: string) => join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);

/** A file that is written beside its place and then renamed, so that a failure leaves an earlier one of its name whole. */
export class Draft {
  private readonly path: string;
  private readonly temporary: string;
  private readonly descriptor: number;
  private isOpen = true;

  constructor(path: string) {
    this.path = path;
    this.temporary = temporaryOf(path);
    this.descriptor = this.attempt(() => {
      mkdirSync(dirname(path), { recursive: true });
      return openSync(this.temporary, "w");
    });
  }

  append(chunk: string | Uint8Array): void {
    this.attempt(() => writeFileSync(this.descriptor, chunk));
  }

  commit(): void {
    this.attempt(() => {
      this.close();
      renameSync(this.temporary, this.path);
    });
  }

  /** Removes what is left of it. Call it in any case. */
  dispose(): void {
    this.close();
    rmSync(this.temporary, { force: true });
  }

  private close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    closeSync(this.descriptor);
  }

  private attempt<T>(operation: () => T): T {
    return attempt("write", this.path, WRITE_HINT, operation);
  }
}

export function writeWhole(path: string, content: string | Iterable<string | Uint8Array>): void {
  const write = () => {
    const draft = new Draft(path);
    try {
      for (const chunk of typeof content === "string" ? [content] : content) draft.append(chunk);
      draft.commit();
    } finally {
      draft.dispose();
    }
  };
  // A listener hears of Ctrl-C only once the file is whole.
  if (process.listenerCount("SIGINT") > 0) write();
  else interruptibly(write, () => rmSync(temporaryOf(path), { force: true }));
}
