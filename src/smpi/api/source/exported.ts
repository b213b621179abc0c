import { RanksimError } from "../../../base/errors.ts";
import type { Files } from "../../../base/files.ts";
import { describeThrown } from "../call-sites.ts";
import { isProgram, type Program } from "../program.ts";

/** The program that the user's `file` exports. `evaluate` runs that module, once it is compiled. */
export async function exportedProgram(
  file: string,
  files: Files,
  evaluate: () => Promise<{ default?: unknown }>,
): Promise<Program> {
  const module = await evaluate().catch((error: unknown) => {
    const { message, at = { file } } = describeThrown(error, files);
    throw new RanksimError("load-error", `loading the program threw ${message}`, {
      at,
      hint: "code outside the rank function runs once, before any rank",
    });
  });
  if (isProgram(module.default)) return module.default;
  throw new RanksimError("no-program", "the file's default export is not a rank program", {
    at: { file },
    hint: 'import { program } from "ranksim", then: export default program(function* (mpi) { … });',
  });
}
