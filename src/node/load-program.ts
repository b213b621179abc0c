import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, extname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type BuildFailure, build, type Message, type Plugin } from "esbuild";
import { type Diagnostic, RanksimError } from "../base/errors.ts";
import { fileSize } from "../base/files.ts";
import { quote } from "../base/text.ts";
import * as library from "../index.ts";
import { describeThrown } from "../smpi/api/call-sites.ts";
import { isProgram, type Program } from "../smpi/api/program.ts";
import { diskFiles } from "./files.ts";

const EXTENSIONS = [".ts", ".mts", ".cts", ".js", ".mjs", ".cjs"];
const LIBRARY_KEY = "ranksim.library";

/** Gives the program this very copy of ranksim, so that it needs no install of its own. */
const thisLibrary: Plugin = {
  name: "ranksim",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^ranksim$/ }, ({ path }) => ({ path, namespace: "library" }));
    onLoad({ filter: /^/, namespace: "library" }, () => ({
      contents: `export const { ${Object.keys(library).join(", ")} } = globalThis[Symbol.for("${LIBRARY_KEY}")];`,
    }));
  },
};

function compileError({ text, location, notes }: Message): Diagnostic {
  return {
    code: "compile-error",
    message: text.replace('"library:ranksim"', '"ranksim"'),
    at: location ? { file: diskFiles.shorten(location.file), line: location.line } : undefined,
    hint: notes.find((note) => note.text.startsWith("Did you mean"))?.text ?? location?.lineText.trim(),
  };
}

async function bundle(path: string, outfile: string): Promise<void> {
  const absolute = resolve(path);
  const url = JSON.stringify(pathToFileURL(absolute).href);
  try {
    await build({
      entryPoints: [absolute],
      outfile,
      bundle: true,
      format: "esm",
      platform: "node",
      target: `node${process.versions.node}`,
      sourcemap: "inline",
      logLevel: "silent",
      plugins: [thisLibrary],
      define: {
        "import.meta.url": url,
        "import.meta.filename": JSON.stringify(absolute),
        "import.meta.dirname": JSON.stringify(dirname(absolute)),
      },
      // CommonJS packages that the program imports still need `require` for Node's own modules.
      banner: { js: `const require = process.getBuiltinModule("module").createRequire(${url});` },
    });
  } catch (error) {
    const [first, ...others] = (error as BuildFailure).errors?.map(compileError) ?? [];
    throw first ? new RanksimError(first.code, first.message, { ...first, others }) : error;
  }
}

/** Compiles and imports a user's TypeScript or JavaScript file, wherever it lies. Types are not checked. */
export async function loadProgram(path: string): Promise<Program> {
  fileSize(diskFiles, path);
  if (!EXTENSIONS.includes(extname(path))) {
    throw new RanksimError("unknown-format", `cannot run ${quote(path)}`, {
      hint: "a program is a .ts or .js file; for a trace, use ranksim replay",
    });
  }
  const folder = mkdtempSync(join(tmpdir(), "ranksim-"));
  try {
    const outfile = join(folder, "program.mjs");
    await bundle(path, outfile);
    process.setSourceMapsEnabled(true);
    Reflect.set(globalThis, Symbol.for(LIBRARY_KEY), library);
    const module = await import(pathToFileURL(outfile).href).catch((error: unknown) => {
      const { message, at = { file: path } } = describeThrown(error, diskFiles);
      throw new RanksimError("load-error", `loading the program threw ${message}`, {
        at,
        hint: "code outside the rank function runs once, before any rank",
      });
    });
    if (isProgram(module.default)) return module.default;
    throw new RanksimError("no-program", "the file's default export is not a rank program", {
      at: { file: path },
      hint: 'import { program } from "ranksim", then: export default program(function* (mpi) { … });',
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
