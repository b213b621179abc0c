// What an outcome rests on beyond its job: all that its run found out about the computer that it ran on.
import { readdirSync, statSync } from "node:fs";
import { cpus } from "node:os";
import { dirname, join } from "node:path";
import type { StudyJob } from "../../studies/study.ts";
import { entryAt, withoutLinks } from "../host/paths.ts";
import { digestOf, digestOfFile } from "./digests.ts";
import { isStudysOwn } from "./results-folder.ts";

/**
 * An `entry` is what stat tells of a path, a `listing` a folder's names, and a `content` a file's bytes. The `place` is
 * what the program took its paths from. The `environment` is all variables at once, and those that a native
 * program gets are `passed`. The `processor` is the model of the one that computation was timed on.
 */
export const DEPENDENCY_KINDS = [
  "entry",
  "listing",
  "content",
  "place",
  "variable",
  "environment",
  "passed",
  "processor",
] as const;
export type DependencyKind = (typeof DEPENDENCY_KINDS)[number];

export interface Dependency {
  readonly kind: DependencyKind;
  /** The absolute path, or the variable's name. */
  readonly name: string;
  /** A digest of what the run found, since a variable may hold a secret. */
  readonly state: string;
}

/**
 * These variables tell of a login, a terminal or a batch job. Nobody sees which variables a native program reads, so
 * it does not get them: else no study of it could go on in another session.
 */
const OF_THE_SESSION = new RegExp(
  [
    "^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|WINDOWID|WINDOW|STY|GPG_TTY|KRB5CCNAME|MOTD_SHOWN)$",
    "^(COLORTERM|SESSION_MANAGER|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|ENVIRONMENT|HOSTNAME)$",
    "^(SSH_|TERM(_|CAP$|$)|TMUX|XDG_(SESSION|SEAT|VTNR)|DBUS_|GNOME_|KONSOLE_|KITTY_|VSCODE_|WT_|WSL_INTEROP|npm_)",
    "^(SLURMD?|SBATCH|SQUEUE|SCANCEL|SCONTROL|RANKSIM_SLURM)_",
  ].join("|"),
);

/** Finds the present state of dependencies. It looks at each file once, so it serves for one moment only. */
export class HostState {
  private readonly studyFolder: string;
  /** A TypeScript program can change process.env. */
  private readonly variables = { ...process.env };
  private readonly files = new Map<string, string>();

  constructor(studyFolder: string) {
    this.studyFolder = withoutLinks(studyFolder);
  }

  /** A run does not see what its study has written. `path` has no links on its way. */
  isHidden(path: string): boolean {
    return isStudysOwn(this.studyFolder, path);
  }

  /** Whether a listing of this folder would show some of what the study writes. */
  hidesIn(folder: string): boolean {
    return folder === this.studyFolder || dirname(folder) === this.studyFolder;
  }

  get passedVariables(): NodeJS.ProcessEnv {
    return Object.fromEntries(Object.entries(this.variables).filter(([name]) => !OF_THE_SESSION.test(name)));
  }

  stateOf(kind: DependencyKind, name: string, { subject, options }: StudyJob): string {
    const digest = (value: unknown) => digestOf([JSON.stringify([value])]);
    if (kind === "place") return digest([process.cwd(), subject, options.params, options.args]);
    if (kind === "variable") return digest(this.variables[name]);
    if (kind === "environment") return digest(Object.entries(this.variables).sort());
    if (kind === "passed") return digest(Object.entries(this.passedVariables).sort());
    if (kind === "processor") return digest(cpus()[0]?.model);
    const key = `${kind} ${name}`;
    if (!this.files.has(key)) this.files.set(key, digest(this.describe(kind, name)));
    return this.files.get(key) as string;
  }

  /** The first of these that is no longer as its run found it. */
  findChanged(dependencies: readonly Dependency[], job: StudyJob): Dependency | undefined {
    return dependencies.find(({ kind, name, state }) => state !== this.stateOf(kind, name, job));
  }

  private describe(kind: DependencyKind, path: string): unknown {
    try {
      const real = withoutLinks(path);
      if (this.isHidden(real) || !entryAt(real)) return [real];
      const stats = statSync(real);
      if (stats.isFile())
        return [real, stats.mode, stats.size, kind === "content" ? digestOfFile(real) : stats.mtimeMs];
      // A folder's own date is left out, since the study changes that of the folder that holds its results.
      if (kind !== "listing") return [real, stats.mode];
      const entries = readdirSync(real, { withFileTypes: true }).filter(({ name }) => !this.isHidden(join(real, name)));
      return [real, stats.mode, entries.map((entry) => [entry.name, entry.isDirectory()]).sort()];
    } catch (error) {
      // The program met the same error.
      return (error as NodeJS.ErrnoException).code;
    }
  }
}
