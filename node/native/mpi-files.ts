// The real files behind MPI-IO. They are written in place, as under mpirun.
import * as fs from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { quote } from "../../base/text.ts";
import type { ErrorClass } from "../../smpi/c/abi/constants.ts";
import { MpiError } from "../../smpi/c/abi/errors.ts";
import type { HostFiles, Process } from "../../smpi/c/objects/process.ts";
import type { Contents } from "../../smpi/calls/files.ts";
import { Mistake } from "../../smpi/calls/job.ts";
import type { HostAccess } from "../host/access.ts";
import { wayInside } from "../host/paths.ts";

const CLASS_OF: Readonly<Record<string, ErrorClass>> = {
  ENOENT: "ERR_NO_SUCH_FILE",
  EACCES: "ERR_ACCESS",
  EPERM: "ERR_ACCESS",
  EROFS: "ERR_READ_ONLY",
  ENOSPC: "ERR_NO_SPACE",
  EDQUOT: "ERR_QUOTA",
};

/** The name of a system's error. Anything else is thrown on. */
function causeOf(thrown: unknown): string {
  const { code, errno } = thrown as NodeJS.ErrnoException;
  if (code === undefined || errno === undefined) throw thrown;
  return code;
}

const unusable = (name: string, cause: string) =>
  new MpiError(CLASS_OF[cause] ?? "ERR_BAD_FILE", `the file ${quote(name)} cannot be used: ${cause}`);

/** A system's error becomes one that the program can handle. */
function asMpi<Result>(name: string, action: () => Result): Result {
  try {
    return action();
  } catch (thrown) {
    throw unusable(name, causeOf(thrown));
  }
}

class RealFile implements Contents {
  /** How many times ranks have it open. */
  holders = 0;
  private descriptor: number | undefined = undefined;
  private isWritable = false;

  constructor(
    private readonly name: string,
    private readonly path: string,
  ) {}

  get size(): number {
    return this.using(false, (descriptor) => fs.fstatSync(descriptor).size);
  }

  read(offset: number, into: Uint8Array): void {
    this.using(false, (descriptor) => {
      let done = 0;
      for (let count = 1; count > 0 && done < into.length; done += count)
        count = fs.readSync(descriptor, into, done, into.length - done, offset + done);
      into.fill(0, done);
    });
  }

  write(offset: number, data: Uint8Array): void {
    this.using(true, (descriptor) => {
      for (let done = 0; done < data.length; )
        done += fs.writeSync(descriptor, data, done, data.length - done, offset + done);
    });
  }

  resize(size: number): void {
    this.using(true, (descriptor) => fs.fstatSync(descriptor).isFile() && fs.ftruncateSync(descriptor, size));
  }

  /** From here on it can be used even if it is deleted. */
  open(writes: boolean): void {
    this.using(writes, () => {});
  }

  close(): void {
    if (this.descriptor !== undefined) fs.closeSync(this.descriptor);
    [this.descriptor, this.isWritable] = [undefined, false];
  }

  /** A failure here is this machine's and not the simulated one's, so it ends the run. */
  private using<Result>(writes: boolean, action: (descriptor: number) => Result): Result {
    try {
      if (writes && !this.isWritable) {
        this.close();
        this.isWritable = true;
      }
      this.descriptor ??= fs.openSync(this.path, this.isWritable ? "r+" : "r");
      return action(this.descriptor);
    } catch (thrown) {
      throw new Mistake("real-file", `the real file ${quote(this.name)} cannot be used: ${causeOf(thrown)}`, {
        hint: "a native program's files are real ones; they need room on this machine, in a folder that may be written",
      });
    }
  }
}

/** A file's name is its way from the folder that the run started in, if it lies there. */
export class MpiFiles implements HostFiles {
  private readonly files = new Map<string, RealFile>();
  private readonly root: string;

  /** `folderOf` gives a rank's current directory. */
  constructor(
    root: string,
    private readonly access: HostAccess,
    private readonly folderOf: (p: Process) => string,
  ) {
    this.root = fs.realpathSync.native(root);
  }

  nameOf(p: Process, given: string, use: "read" | "write" | "delete"): string {
    const named = isAbsolute(given) ? given : `${this.folderOf(p)}/${given}`;
    const whole = asMpi(given, () => this.placeOf(named, use)) ?? named;
    const stats = asMpi(given, () => fs.statSync(whole, { throwIfNoEntry: false }));
    // Benchmarks write to /dev/null.
    const isUsable = stats?.isFile() || (stats?.isCharacterDevice() && use !== "delete");
    if (stats && !isUsable) throw unusable(given, stats.isDirectory() ? "EISDIR" : "ESPIPE");
    return asMpi(given, () => {
      const follows = stats && use !== "delete";
      if (follows) fs.accessSync(whole, use === "write" ? fs.constants.W_OK : fs.constants.R_OK);
      const path = follows
        ? fs.realpathSync.native(whole)
        : join(fs.realpathSync.native(dirname(whole)), basename(whole));
      return wayInside(this.root, path) ?? path;
    });
  }

  hold(contents: Contents, writes: boolean): () => void {
    const file = contents as RealFile;
    file.open(writes);
    file.holders++;
    return () => {
      if (--file.holders === 0) file.close();
    };
  }

  find(name: string): Contents | undefined {
    return fs.lstatSync(resolve(this.root, name), { throwIfNoEntry: false }) && this.fileOf(name);
  }

  create(name: string): Contents {
    this.files.delete(name);
    asMpi(name, () => fs.writeFileSync(resolve(this.root, name), ""));
    return this.fileOf(name);
  }

  remove(name: string): void {
    asMpi(name, () => fs.rmSync(resolve(this.root, name), { force: true }));
    this.files.delete(name);
  }

  close(): void {
    for (const file of this.files.values()) file.close();
  }

  /** In a study, even a file that is only read is copied, so that it is the same file if it is written later. */
  private placeOf(path: string, use: "read" | "write" | "delete"): string | undefined {
    const { access } = this;
    if (use !== "read") access.watcher?.locateForProcess(path, "write", use === "write");
    return access.locate(path, use === "read" ? "read" : "write", use !== "delete");
  }

  private fileOf(name: string): RealFile {
    const file = this.files.get(name) ?? new RealFile(name, resolve(this.root, name));
    this.files.set(name, file);
    return file;
  }
}
