// Compiles and links C and C++ into a module that the simulator can run.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { RanksimError } from "../../base/errors.ts";
import { header, namesOf } from "../../smpi/wasm/abi/header.ts";
import { BINDINGS } from "../../smpi/wasm/chapters/all.ts";
import { attempt, writeWhole } from "../files.ts";
import { shippedPath } from "../shipped.ts";
import { inputsOf, languageOf, sortArguments } from "./arguments.ts";
import { meter } from "./rewrite/meter.ts";
import { findToolchain, type Language, type Toolchain } from "./toolchain.ts";

/** Linux's usual. Pages that a rank does not touch cost nothing. */
const STACK_BYTES = 8 << 20;
/** So that no pointer is negative in JavaScript. */
const MOST_MEMORY = 2 ** 31;
const FEATURES = ["simd128", "bulk-memory", "nontrapping-fptoint", "sign-ext"];
const EMULATED = ["mman", "signal", "getpid", "process-clocks"];
const OPTIMIZER_FEATURES = [
  "simd",
  "bulk-memory",
  "nontrapping-float-to-int",
  "sign-ext",
  "mutable-globals",
  "threads",
  "reference-types",
  "multivalue",
];
const EXPORTS = ["malloc", "free", "ranksim_main", "ranksim_combine"];

/** The tool has said why on stderr. */
export class BuildFailure extends RanksimError {
  constructor(step: string) {
    super("build-failed", `${step} failed`, {
      hint: "its messages are above. docs/c-programs.md says what WebAssembly lacks",
    });
  }
}

function execute(step: string, [program, ...words]: readonly string[]): void {
  const { status, error } = spawnSync(program, words, { stdio: "inherit" });
  if (error) throw new RanksimError("no-toolchain", `cannot run ${program}: ${error.message}`);
  if (status !== 0) throw new BuildFailure(step);
}

function compiler(toolchain: Toolchain, language: Language, kit: string): string[] {
  return [
    ...toolchain.driver(language),
    ...FEATURES.map((feature) => `-m${feature}`),
    "-ftls-model=local-exec",
    ...EMULATED.map((name) => `-D_WASI_EMULATED_${name.toUpperCase().replace("-", "_")}`),
    ...["-isystem", kit, "-isystem", shippedPath("native/include"), ...toolchain.includes(language)],
  ];
}

/** The folder with mpi.h, the list of imports and the compiled runtime. It lasts, since Makefiles note where headers are. */
function kitOf(toolchain: Toolchain): { folder: string; objects: string[] } {
  const runtime = shippedPath("native/runtime");
  const sources = readdirSync(runtime).filter((name) => name.endsWith(".c"));
  const text = header(BINDINGS);
  const hash = createHash("sha256").update(toolchain.version).update(text);
  for (const name of readdirSync(runtime)) hash.update(readFileSync(join(runtime, name)));
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "ranksim");
  const folder = join(cache, hash.digest("hex").slice(0, 16));
  if (!existsSync(folder)) {
    const draft = attempt("write", cache, "set XDG_CACHE_HOME to a folder that can be written", () => {
      mkdirSync(cache, { recursive: true });
      return mkdtempSync(join(cache, "draft-"));
    });
    try {
      writeFileSync(join(draft, "mpi.h"), text);
      writeFileSync(join(draft, "imports.txt"), `${BINDINGS.flatMap(namesOf).join("\n")}\n`);
      for (const name of sources) {
        execute("compiling the runtime", [
          ...compiler(toolchain, "c", draft),
          "-O2",
          "-Wall",
          "-Wextra",
          "-c",
          join(runtime, name),
          "-o",
          join(draft, `${name}.o`),
        ]);
      }
      renameSync(draft, folder);
    } catch (error) {
      // Under make -j, another build may have been first.
      if (!existsSync(folder)) throw error;
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  return { folder, objects: sources.map((name) => join(folder, `${name}.o`)) };
}

/** Links, counts and makes suspendable. `inputs` are objects, libraries and the linker's flags. */
function link(toolchain: Toolchain, language: Language, inputs: readonly string[], scratch: string): Uint8Array {
  const kit = kitOf(toolchain);
  const [linked, metered, finished] = ["linked", "metered", "finished"].map((name) => join(scratch, `${name}.wasm`));
  const stackBytes = Number(inputs.map((word) => /stack-size=(\d+)/.exec(word)?.[1]).findLast(Boolean) ?? STACK_BYTES);
  const settings = [
    `--allow-undefined-file=${join(kit.folder, "imports.txt")}`,
    ...EXPORTS.map((name) => `--export=${name}`),
    // With the stack below the data, an overflow traps instead of overwriting it.
    ...["--export-table", "--stack-first", "-z", `stack-size=${stackBytes}`, `--max-memory=${MOST_MEMORY}`],
  ];
  // No -O here: clang would run wasm-opt itself, and change the code that is counted.
  execute("linking", [
    ...toolchain.driver(language),
    ...[
      "-mexec-model=reactor",
      ...kit.objects,
      ...inputs,
      "-lc-printscan-long-double",
      ...EMULATED.map((name) => `-lwasi-emulated-${name}`),
    ],
    ...settings.flatMap((setting) => ["-Xlinker", setting]),
    ...["-o", linked],
  ]);
  const rewritten = meter(readFileSync(linked), stackBytes);
  writeFileSync(metered, rewritten.metered);
  // Any import may suspend: a print waits for the computation before it, and an error handler may call anything.
  // Without inlining, a trap names the function that it is in.
  execute("wasm-opt", [
    ...[toolchain.optimizer, metered, ...OPTIMIZER_FEATURES.map((feature) => `--enable-${feature}`), "--debuginfo"],
    ...[
      "--asyncify",
      "-O2",
      "--always-inline-max-function-size=0",
      "--one-caller-inline-max-function-size=0",
      "-o",
      finished,
    ],
  ]);
  return Buffer.concat([readFileSync(finished), rewritten.manifest]);
}

/** Does what a C compiler does with these words. If that includes linking, it returns the module instead of writing it. */
export function build(language: Language, words: readonly string[]): { module?: Uint8Array; output: string } {
  const sorted = sortArguments(words);
  const { compiling, linking, output, links } = sorted;
  const inputs = inputsOf(sorted);
  const linker = inputs.some((input) => languageOf(input) === "c++") ? "c++" : language;
  const toolchain = findToolchain(linker);
  const { folder } = kitOf(toolchain);
  // Line tables go last, so that -g0 cannot take away the places of errors.
  const compile = (driver: Language, rest: readonly string[]) =>
    execute("compiling", [
      ...compiler(toolchain, driver, folder),
      "-Wno-unused-command-line-argument",
      ...compiling,
      "-gdwarf-4",
      "-gline-tables-only",
      ...rest,
    ]);
  if (!links || inputs.length === 0) {
    compile(linker, [...inputs, ...(output === undefined ? [] : ["-o", output])]);
    return { output: output ?? "" };
  }
  const scratch = mkdtempSync(join(tmpdir(), "ranksim-"));
  try {
    const objects = linking.map((word, i) => {
      const written = inputs.includes(word) && languageOf(word);
      if (written) compile(language === "c++" ? language : written, ["-c", word, "-o", join(scratch, `${i}.o`)]);
      return written ? join(scratch, `${i}.o`) : word;
    });
    return { module: link(toolchain, linker, objects, scratch), output: output ?? "a.out" };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** `ranksim cc` and `ranksim c++`. */
export function runCompiler(language: Language, words: readonly string[]): void {
  const { module, output } = build(language, words);
  if (!module) return;
  writeWhole(output, [module]);
  // Makefiles and configure scripts look for an executable.
  chmodSync(output, 0o755);
}
