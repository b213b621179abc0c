// Makes a rank program of the editor's text. No line moves, so stack traces name the editor's lines.
import { transform } from "sucrase";
import { type Diagnostic, RanksimError } from "../../../base/errors.ts";
import type { Files } from "../../../base/files.ts";
import { quote, suggest } from "../../../base/text.ts";
import * as library from "../../../index.ts";
import type { Program } from "../../../smpi/api/program.ts";
import { sharedRandom } from "../../../smpi/api/random.ts";
import { exportedProgram } from "../../../smpi/api/source/exported.ts";
import { UnstartedCalls } from "../../../smpi/api/source/unstarted.ts";
import { parseSource, watchSource } from "../../../smpi/api/source/watch.ts";
import { PROGRAM_FILE } from "../protocol.ts";

const CALLS = "__ranksim_calls";

const mistake = (message: string, line: number | undefined, hint?: string) =>
  new RanksimError("compile-error", message, { at: { file: PROGRAM_FILE, line }, hint });

function parsed(source: string) {
  try {
    return parseSource(source, PROGRAM_FILE);
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    throw mistake(message.replace(/\.? \(\d+:\d+\)$/, ""), loc?.line);
  }
}

function checkImports(source: string): void {
  const names = Object.keys(library);
  for (const statement of parsed(source).program.body) {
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
export function compile(source: string): { code: string; warnings: readonly Diagnostic[] } {
  checkImports(source);
  const watched = watchSource(source, PROGRAM_FILE, CALLS);
  const { code } = transform(watched.source, { transforms: ["typescript", "imports"], disableESTransforms: true });
  return { code, warnings: watched.warnings };
}

/** Runs the module afresh, so that a run starts from the same state each time. */
export async function loadProgram(source: string, files: Files): Promise<Program> {
  const { code, warnings } = compile(source);
  const calls = new UnstartedCalls();
  Math.random = sharedRandom(0);
  const program = await exportedProgram(PROGRAM_FILE, files, async () => {
    const exports = {};
    const script = `(async (require, exports, ${CALLS}) => {${code}\n})\n//# sourceURL=${PROGRAM_FILE}`;
    // biome-ignore lint/security/noGlobalEval: running the reader's program is this worker's job.
    await globalThis.eval(script)(() => library, exports, calls);
    return exports;
  });
  return { ...program, watch: { warnings, sources: [], calls } };
}
