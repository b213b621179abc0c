// What differs between MPI's launchers: which compiler is theirs, and how variables reach the ranks.
import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { RanksimError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { onPath } from "../paths.ts";

/** Where two MPIs share a folder, as on Debian, the launchers' real names tell whose compiler is meant. */
const SUFFIXES: Readonly<Record<string, string>> = {
  "mpiexec.hydra": ".mpich",
  orterun: ".openmpi",
  prterun: ".openmpi",
};

export interface Launch {
  readonly command: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

/** The launcher's file, behind any links. */
export function findLauncher(name: string): string {
  const path = name.includes("/") ? [name].find(existsSync) : onPath(name);
  if (path) return realpathSync(path);
  throw new RanksimError("no-launcher", `there is no program ${quote(name)}`, {
    hint: "after --, write the command that starts your MPI program, such as mpirun -np 4 ./app",
  });
}

/** What follows "mpicc" in the name of its compiler, if `launcher` is one of an MPI's own. */
function suffixOf(launcher: string): string | undefined {
  const name = basename(launcher);
  return Object.hasOwn(SUFFIXES, name) ? SUFFIXES[name] : /^mpi(?:run|exec)(.*)/.exec(name)?.[1];
}

export function compilerOf(launcher: string): string {
  const suffix = suffixOf(launcher);
  const names = suffix === undefined ? [] : [`mpicc${suffix}`, "mpicc"];
  return names.map((name) => join(dirname(launcher), name)).find(existsSync) ?? "mpicc";
}

function isOpenMpi(launcher: string, name: string): boolean {
  if (suffixOf(launcher) === undefined) return false;
  return /Open MPI|OpenRTE/.test(spawnSync(name, ["--version"], { encoding: "utf8" }).stdout ?? "");
}

/** MPICH's launcher and srun hand their whole environment to the ranks. Open MPI's must be told, for other nodes. */
export function forwarding(launcher: string, command: readonly string[], variables: Record<string, string>): Launch {
  const env = { ...process.env, ...variables };
  const [name, ...rest] = command;
  if (!isOpenMpi(launcher, name)) return { command, env };
  const names = Object.keys(variables);
  // It refuses -x beside this list.
  const { OMPI_MCA_mca_base_env_list: list, OMPI_MCA_mca_base_env_list_delimiter: separator = ";" } = env;
  if (list) return { command, env: { ...env, OMPI_MCA_mca_base_env_list: [list, ...names].join(separator) } };
  // Each of the programs that colons separate has flags of its own.
  const flags = names.flatMap((each) => ["-x", each]);
  return { command: [name, ...flags, ...rest.flatMap((word) => (word === ":" ? [word, ...flags] : [word]))], env };
}
