import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { HostAccess, Use } from "./access.ts";
import { entryAt, isSystemPath, withoutLinks } from "./paths.ts";

export interface CopyRules {
  /** What this copy holds is taken from there, since the disk has changed since. */
  readonly earlier?: Copy;
  /** Such a file seems not to exist. */
  isHidden?(path: string): boolean;
  /** This is told of each path that is used, also of those below a folder that is used as a whole. */
  onUse?(path: string, use: Use): void;
}

const namesIn = (path: string) => (entryAt(path)?.isDirectory() ? fs.readdirSync(path) : []);
const stampOf = ({ size, mtimeMs, ino }: fs.Stats) => `${size} ${mtimeMs} ${ino}`;

/** A private copy of the disk, to which each file is brought when it is first needed. */
export class Copy implements HostAccess {
  private readonly scratch: { readonly path: string };
  private readonly rules: CopyRules;
  /** The paths that have been brought, or found not to exist. */
  private readonly known = new Set(["/"]);
  /** The stamp that each file had when it was brought. */
  private readonly stamps = new Map<string, string>();
  /** Files that were only looked at, which have their size but no content yet. */
  private readonly hollow = new Set<string>();
  private root: string | undefined = undefined;

  constructor(scratch: { readonly path: string }, rules: CopyRules = {}) {
    this.scratch = scratch;
    this.rules = rules;
  }

  /** A device, a pipe or a socket is not copied. */
  locate(given: string, use: Use, follows: boolean): string | undefined {
    const path = this.originalOf(given);
    this.rules.onUse?.(path, use);
    if (isSystemPath(path)) return undefined;
    const real = withoutLinks(path, follows);
    const entry = entryAt(real);
    if (entry && !entry.isFile() && !entry.isDirectory() && !entry.isSymbolicLink()) return undefined;
    this.bring(real, use);
    return this.placeOf(real);
  }

  /** The files that have been made or changed, each by its own path with its place in the copy. */
  *changes(folder = "/"): Iterable<[path: string, place: string]> {
    for (const name of this.root === undefined ? [] : namesIn(this.placeOf(folder))) {
      const path = join(folder, name);
      const entry = fs.lstatSync(this.placeOf(path));
      if (entry.isDirectory()) yield* this.changes(path);
      else if (entry.isFile() && this.stamps.get(path) !== stampOf(entry)) yield [path, this.placeOf(path)];
    }
  }

  /** Takes the copy's own folder out of the paths in a message. */
  withOriginalPaths(text: string): string {
    return this.root === undefined ? text : text.replaceAll(`${this.root}/`, "/");
  }

  /** A program may get hold of a place in the copy, as from realpath, and use it as a path. */
  originalOf(path: string): string {
    this.root ??= fs.realpathSync.native(this.scratch.path);
    // A ".." stays in, since after a link it does not undo the name before it.
    return `${path}/`.startsWith(`${this.root}/`) ? path.slice(this.root.length) || "/" : path;
  }

  private placeOf(path: string): string {
    return join(this.root as string, path);
  }

  private bring(path: string, use: Use): void {
    const source = this.rules.earlier?.find(path) ?? path;
    if (!this.known.has(path)) {
      this.bring(dirname(path), "look");
      const isThere = entryAt(this.placeOf(dirname(path)))?.isDirectory() && !this.rules.isHidden?.(path);
      if (isThere) this.imitate(path, source);
      this.known.add(path);
    }
    if (use === "look") return;
    if (use !== "listAll" && this.hollow.has(path)) this.fill(path, source);
    if (use === "read" || use === "write") return;
    for (const name of new Set([...namesIn(source), ...namesIn(path)])) {
      const inner = join(path, name);
      if (this.rules.isHidden?.(inner)) continue;
      if (use !== "list") this.rules.onUse?.(inner, use);
      this.bring(inner, use === "list" ? "look" : use);
    }
  }

  private imitate(path: string, source: string): void {
    const [entry, place] = [entryAt(source), this.placeOf(path)];
    if (entry?.isDirectory()) fs.mkdirSync(place, { recursive: true });
    else if (entry?.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source), place);
    else if (entry?.isFile()) {
      fs.writeFileSync(place, "");
      fs.truncateSync(place, entry.size);
      fs.chmodSync(place, entry.mode);
      this.hollow.add(path);
      this.date(path, entry);
    }
  }

  private fill(path: string, source: string): void {
    const place = this.placeOf(path);
    fs.accessSync(source, fs.constants.R_OK);
    // The hollow file may be read-only.
    fs.rmSync(place, { force: true });
    fs.copyFileSync(source, place, fs.constants.COPYFILE_FICLONE);
    this.hollow.delete(path);
    this.date(path, fs.statSync(source));
  }

  private date(path: string, { atimeMs, mtimeMs }: fs.Stats): void {
    fs.utimesSync(this.placeOf(path), atimeMs / 1000, mtimeMs / 1000);
    this.stamps.set(path, stampOf(fs.statSync(this.placeOf(path))));
  }

  /** The place of a path of which this copy knows, be it only that there is nothing. */
  private find(path: string): string | undefined {
    if (this.root === undefined || path === "/") return undefined;
    return this.known.has(path) || this.lacks(dirname(path)) ? this.placeOf(path) : undefined;
  }

  /** Whether this folder, or one above it, was found not to be there. */
  private lacks(folder: string): boolean {
    return this.known.has(folder) ? !entryAt(this.placeOf(folder))?.isDirectory() : this.lacks(dirname(folder));
  }
}
