// Makes a rank program of the editor's text. No line moves, so stack traces name the editor's lines.
import { transform } from "sucrase";
import { RanksimError } from "../../../base/errors.ts";
import type { Files } from "../../../base/files.ts";
import { quote, suggest } from "../../../base/text.ts";
import * as library from "../../../index.ts";
import { misplacedYield } from "../../../smpi/api/hints.ts";
import type { Program } from "../../../smpi/api/program.ts";
import { loadModule } from "../../../smpi/api/source/module.ts";
import { parseSource } from "../../../smpi/api/source/syntax.ts";
import { UnstartedCalls } from "../../../smpi/api/source/unstarted.ts";
import { CALLS, watchSource } from "../../../smpi/api/source/watch.ts";
import { PROGRAM_FILE } from "../protocol.ts";
import { LoopWatch } from "./loops.ts";

/** What a program's hooks reach. Only the playground has hooks in loops. */
class Hooks extends UnstartedCalls {
  readonly loops: LoopWatch;

  constructor(loops = new LoopWatch()) {
    super();
    this.loops = loops;
  }
}

const mistake = (message: string, line: number | undefined, hint?: string) =>
  new RanksimError("compile-error", message, { at: { file: PROGRAM_FILE, line }, hint });

function parsed(source: string) {
  try {
    return parseSource(source, PROGRAM_FILE);
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    const plain = misplacedYield(message);
    throw mistake(plain?.message ?? message.replace(/\.? \(\d+:\d+\)$/, ""), loc?.line, plain?.hint);
  }
}

function checkImports(source: string): void {
  const names = Object.keys(library);
  for (const statement of parsed(source).body) {
    if (statement.type !== "ImportDeclaration" || statement.importKind === "type") continue;
    const line = statement.loc?.start.line;
    if (statement.source.value !== "ranksim") {
      throw mistake(`cannot import ${quote(statement.source.value)}`, line, 'the playground has only "ranksim"');
    }
    for (const each of statement.specifiers) {
      if (each.type !== "ImportSpecifier" || each.importKind === "type") continue;
      const name = each.imported.type === "Identifier" ? each.imported.name : each.imported.value;
      // Types have capitals, and may be imported without `type`.
      if (names.includes(name) || /^[A-Z]/.test(name)) continue;
      throw mistake(`ranksim has no ${quote(name)}`, line, suggest(name, names, "Ctrl + Space lists what it has"));
    }
  }
}

/** Runs none of it. */
export function compile(source: string, calls = new Hooks()): string {
  checkImports(source);
  const watched = calls.loops.addHooks(watchSource(source, PROGRAM_FILE, calls), `${CALLS}.loops`);
  return transform(watched, { transforms: ["typescript"], disableESTransforms: true }).code;
}

/** Runs the module afresh, so that a run starts from the same state each time. */
export async function loadProgram(source: string, files: Files, loops?: LoopWatch): Promise<Program> {
  const calls = new Hooks(loops);
  return loadModule({
    code: compile(source, calls),
    file: PROGRAM_FILE,
    files,
    sources: [],
    calls,
    library,
    seed: 0,
    isBuiltin: () => false,
    newRequire: () => () => library,
    // biome-ignore lint/security/noGlobalEval: running the reader's program is this worker's job.
    evaluate: async (expression) => globalThis.eval(`${expression}\n//# sourceURL=${PROGRAM_FILE}`),
  });
}
