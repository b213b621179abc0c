import { readFileSync, rmSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type BuildFailure, build, type Message, type Plugin } from "esbuild";
import { type Diagnostic, RanksimError } from "../base/errors.ts";
import { fileSize } from "../base/files.ts";
import { quote } from "../base/text.ts";
import * as library from "../index.ts";
import type { Program } from "../smpi/api/program.ts";
import { sharedRandom } from "../smpi/api/random.ts";
import { exportedProgram } from "../smpi/api/source/exported.ts";
import { UnstartedCalls } from "../smpi/api/source/unstarted.ts";
import { watchSource } from "../smpi/api/source/watch.ts";
import { diskFiles } from "./files.ts";
import { importUrl } from "./import-url.ts";
import { scratchFolder } from "./scratch.ts";

const EXTENSIONS = [".ts", ".mts", ".cts", ".js", ".mjs", ".cjs"];
/** The name under which the compiled program reaches what it is lent. */
const LENT = "__ranksim";

/** Gives the program this very copy of ranksim, so that it needs no install of its own. */
const thisLibrary: Plugin = {
  name: "ranksim",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^ranksim$/ }, ({ path }) => ({ path, namespace: "library" }));
    onLoad({ filter: /^/, namespace: "library" }, () => ({
      contents: `export const { ${Object.keys(library).join(", ")} } = ${LENT}.library;`,
    }));
  },
};

function watchSources(warnings: Diagnostic[]): Plugin {
  const setup: Plugin["setup"] = ({ onLoad }) =>
    onLoad({ filter: /\.m?[jt]s$/, namespace: "file" }, ({ path }) => {
      if (path.includes("node_modules")) return undefined;
      const watched = watchSource(readFileSync(path, "utf8"), diskFiles.shorten(path), `${LENT}_calls`);
      warnings.push(...watched.warnings);
      return { contents: watched.source, loader: "default" };
    });
  return { name: "watch", setup };
}

function compileError({ text, location, notes }: Message): Diagnostic {
  return {
    code: "compile-error",
    message: text.replace('"library:ranksim"', '"ranksim"'),
    at: location ? { file: diskFiles.shorten(location.file), line: location.line } : undefined,
    hint: notes.find((note) => note.text.startsWith("Did you mean"))?.text ?? location?.lineText.trim(),
  };
}

/** Returns the warnings. The bundle finds what it is lent under the symbol named `outfile`. */
async function bundle(path: string, outfile: string): Promise<{ warnings: Diagnostic[]; sources: string[] }> {
  const warnings: Diagnostic[] = [];
  const absolute = resolve(path);
  const url = JSON.stringify(pathToFileURL(absolute).href);
  try {
    const { metafile } = await build({
      entryPoints: [absolute],
      outfile,
      bundle: true,
      metafile: true,
      absWorkingDir: process.cwd(),
      format: "esm",
      platform: "node",
      target: `node${process.versions.node}`,
      sourcemap: "inline",
      logLevel: "silent",
      plugins: [thisLibrary, watchSources(warnings)],
      define: {
        "Math.random": `${LENT}.random`,
        "import.meta.url": url,
        "import.meta.filename": JSON.stringify(absolute),
        "import.meta.dirname": JSON.stringify(dirname(absolute)),
      },
      banner: {
        js: [
          `const ${LENT} = globalThis[Symbol.for(${JSON.stringify(outfile)})], ${LENT}_calls = ${LENT}.calls;`,
          // CommonJS packages that the program imports still need `require` for Node's own modules.
          `const require = process.getBuiltinModule("module").createRequire(${url});`,
        ].join(""),
      },
    });
    return { warnings, sources: Object.keys(metafile.inputs).map((input) => resolve(input)) };
  } catch (error) {
    const [first, ...others] = (error as BuildFailure).errors?.map(compileError) ?? [];
    throw first ? new RanksimError(first.code, first.message, { ...first, others }) : error;
  }
}

/**
 * Compiles and imports a user's TypeScript or JavaScript file, wherever it lies. Types are not checked, and its
 * Math.random follows the seed.
 */
export async function loadProgram(path: string, seed: number): Promise<Program> {
  fileSize(diskFiles, path);
  if (!EXTENSIONS.includes(extname(path))) {
    throw new RanksimError("unknown-format", `cannot run ${quote(path)}`, {
      hint: "a program is a .ts or .js file; for a trace, use ranksim replay",
    });
  }
  const folder = scratchFolder();
  const outfile = join(folder, "program.mjs");
  try {
    const watch = { ...(await bundle(path, outfile)), calls: new UnstartedCalls() };
    process.setSourceMapsEnabled(true);
    Reflect.set(globalThis, Symbol.for(outfile), { library, calls: watch.calls, random: sharedRandom(seed) });
    return { ...(await exportedProgram(path, diskFiles, () => importUrl(pathToFileURL(outfile).href))), watch };
  } finally {
    Reflect.deleteProperty(globalThis, Symbol.for(outfile));
    rmSync(folder, { recursive: true, force: true });
  }
}
