import { RanksimError } from "./errors.ts";

/** How the layers that also run in a browser reach the user's files. Failures are RanksimErrors. */
export interface Files {
  /** The size in bytes of the file at `path`, or undefined if there is no such file. */
  size(path: string): number | undefined;
  /** Fills `into` from byte `position` on, and returns how much it got: less only at the end. Keeps nothing open. */
  read(path: string, into: Uint8Array, position: number): number;
  /** The paths in a folder, sorted, or undefined if `path` is no folder. Only a disk has folders. */
  list?(path: string): string[] | undefined;
  /** The path of `name`, taken from the folder that holds `file`. */
  beside(file: string, name: string): string;
  /** The one spelling of a path that users are shown: from the working directory if it lies below it. */
  shorten(path: string): string;
}

export function fileSize(files: Files, path: string): number {
  const size = files.size(path);
  if (size !== undefined) return size;
  throw new RanksimError("no-such-file", `cannot find the file ${JSON.stringify(path)}`, {
    hint: "check the path; it is taken from the working directory",
  });
}

/** The first `most` bytes of a file, or all of a shorter one. */
export function readStart(files: Files, path: string, most: number): Uint8Array {
  const start = new Uint8Array(most);
  return start.subarray(0, files.read(path, start, 0));
}

export const isGzip = (start: Uint8Array): boolean => start[0] === 0x1f && start[1] === 0x8b;

/** A whole UTF-8 file, without its byte order mark. */
export function readText(files: Files, path: string, maxBytes: number): string {
  const size = fileSize(files, path);
  if (size > maxBytes) {
    throw new RanksimError("too-large", `the file holds ${size} bytes, and the limit for its kind is ${maxBytes}`, {
      at: { file: path },
      hint: "check that this is the file you meant",
    });
  }
  const bytes = new Uint8Array(size);
  files.read(path, bytes, 0);
  requireText(bytes, path);
  return new TextDecoder().decode(bytes);
}

/** Names the cause when a file is binary or UTF-16, which would otherwise surface as a baffling syntax error. */
export function requireText(start: Uint8Array, path: string): void {
  if (!start.includes(0)) return;
  throw new RanksimError("not-text", "the file is not UTF-8 text: it holds NUL bytes", {
    at: { file: path },
    hint: "if it is UTF-16, save it as UTF-8; if it is compressed, unpack it",
  });
}

/** For readers that end lines at newlines only, to which a file of bare carriage returns would be one long line. */
export function requireNewlines(start: Uint8Array, path: string): void {
  const firstLine = start.subarray(0, start.indexOf(0x0a));
  const carriageReturn = firstLine.indexOf(0x0d);
  if (carriageReturn < 0 || firstLine.subarray(carriageReturn).every((byte) => byte <= 0x20)) return;
  throw new RanksimError("not-text", "the file's lines end with a carriage return alone", {
    at: { file: path, line: 1 },
    hint: "save it with Unix or Windows line ends",
  });
}

/** Files held in memory, by path. */
export function memoryFiles(given: Readonly<Record<string, string | Uint8Array>>): Files {
  const bytesOf = (content: string | Uint8Array) =>
    typeof content === "string" ? new TextEncoder().encode(content) : content;
  const contents = new Map(Object.entries(given).map(([path, content]) => [path, bytesOf(content)]));
  return {
    size: (path) => contents.get(path)?.length,
    read(path, into, position) {
      const part = contents.get(path)?.subarray(position, position + into.length) ?? [];
      into.set(part);
      return part.length;
    },
    beside: (file, name) => file.slice(0, file.lastIndexOf("/") + 1) + name,
    shorten: (path) => path,
  };
}
