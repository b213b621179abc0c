// Where a program's files really are: in the working directory, or in a what-if's own copy of it.
import * as fs from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { scratchFolder } from "../../scratch.ts";

/** What is about to be done with a path. To move or remove a folder concerns all that is in it. */
export type Use = "read" | "list" | "write" | "move";

export interface WorkingFolder {
  /** The place on disk of a path, which is given from the working directory and has no links on its way. */
  locate(path: string, use: Use): string;
}

const statOf = (path: string) =>
  fs.existsSync(`${dirname(path)}/`) ? fs.lstatSync(path, { throwIfNoEntry: false }) : undefined;
const namesIn = (path: string) => (statOf(path)?.isDirectory() ? fs.readdirSync(path) : []);

/** Like realpath, but the end of the path need not exist. */
export function withoutLinks(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    const folder = withoutLinks(dirname(path));
    const whole = join(folder, basename(path));
    return statOf(whole)?.isSymbolicLink() ? withoutLinks(resolve(folder, fs.readlinkSync(whole))) : whole;
  }
}

/** A temporary copy of a folder, to which each file is brought when it is first needed. */
export class Copy implements WorkingFolder {
  private readonly root: string;
  private readonly earlier: Copy | undefined;
  /** Those that did not exist too. */
  private readonly brought = new Set(["."]);
  private place: string | undefined = undefined;

  /** What `earlier` holds is taken from there, since `root` has changed since. */
  constructor(root: string, earlier?: Copy) {
    this.root = root;
    this.earlier = earlier;
  }

  locate(path: string, use: Use): string {
    this.place ??= scratchFolder();
    const [source, copy] = [this.earlier?.find(path) ?? join(this.root, path), join(this.place, path)];
    if (!this.brought.has(path)) {
      const folder = this.locate(dirname(path), "read");
      const stats = statOf(folder)?.isDirectory() ? statOf(source) : undefined;
      if (stats?.isDirectory()) fs.mkdirSync(copy, { recursive: true });
      else if (stats?.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source), copy);
      else if (stats?.isFile()) fs.copyFileSync(source, copy, fs.constants.COPYFILE_FICLONE);
      this.brought.add(path);
    }
    if (use === "list" || use === "move") {
      const names = new Set([...namesIn(source), ...namesIn(join(this.root, path))]);
      for (const name of names) this.locate(join(path, name), use === "move" ? use : "read");
    }
    return copy;
  }

  remove(): void {
    if (this.place) fs.rmSync(this.place, { recursive: true, force: true });
  }

  private find(path: string): string | undefined {
    if (!this.place || path === ".") return undefined;
    const isKnown = this.brought.has(path) || this.lacks(dirname(path), this.place);
    return isKnown ? join(this.place, path) : undefined;
  }

  /** Whether this folder, or one above it, was found not to be there. */
  private lacks(folder: string, place: string): boolean {
    return this.brought.has(folder) ? !statOf(join(place, folder))?.isDirectory() : this.lacks(dirname(folder), place);
  }
}

/** The working directory itself. `originals` gets each file before it is changed. */
export const realFolder = (root: string, originals: Copy | undefined): WorkingFolder => ({
  locate(path, use) {
    if (use === "write" || use === "move") originals?.locate(path, use);
    return join(root, path);
  },
});

/** The way from `root` to `path`, if that is inside it. */
export function wayInside(root: string, path: string): string | undefined {
  const way = relative(root, path);
  return way === ".." || way.startsWith("../") ? undefined : way || ".";
}
