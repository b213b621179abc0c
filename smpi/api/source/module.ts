// Runs a compiled program's module, and makes it a function that gives each further rank its own variables.
import type { Identifier, ImportDeclaration, Node } from "@babel/types";
import { RanksimError } from "../../../base/errors.ts";
import type { Files } from "../../../base/files.ts";
import { Mistake } from "../../calls/job.ts";
import { describeThrown } from "../call-sites.ts";
import { isProgram, type Program } from "../program.ts";
import { MathRandom } from "../random.ts";
import { sizeOf } from "./constants.ts";
import { FileReads, fileReaders } from "./file-reads.ts";
import { GLOBAL_OBJECT, ownGlobal, ownMath } from "./globals.ts";
import { ownParts, type Part, type Values } from "./sharing.ts";
import {
  type Edit,
  edited,
  endOf,
  isCall,
  isFunction,
  isMember,
  isUse,
  isWritten,
  keyOf,
  nameOf,
  nodesOf,
  parentOf,
  startOf,
} from "./syntax.ts";
import { DEFAULT, TopLevel } from "./top-level.ts";
import type { UnstartedCalls } from "./unstarted.ts";
import { CALLS } from "./watch.ts";

const LENT = "__ranksim";
const GLOBAL = "__ranksim_global";

/** A program as one ES module in JavaScript, and what it needs of the place where it runs. */
export interface CompiledModule {
  readonly code: string;
  readonly file: string;
  readonly files: Files;
  readonly sources: readonly string[];
  readonly calls: UnstartedCalls;
  /** What the module imports from "ranksim". */
  readonly library: object;
  readonly seed: number;
  /** Whether it names one of the modules of Node.js. */
  readonly isBuiltin: (id: string) => boolean;
  /** Makes the `require` of one rank. */
  readonly newRequire: () => (id: string) => unknown;
  /** Runs the top of the module, if the place where it runs has to know when the program's own code does. */
  readonly enter?: <T>(code: () => T) => T;
  /** Gives the value of `expression`, whose lines are those of `code`. `imports` has those of Node.js's modules. */
  evaluate(expression: string, imports: string): Promise<unknown>;
}

const isProcess = ({ source }: ImportDeclaration) => /^(node:)?process$/.test(source.value);
const isLibrary = ({ source }: ImportDeclaration) => source.value === "ranksim";

/** The variables that an import declares, each with the expression of its value. */
function bindingsOf({ specifiers }: ImportDeclaration, from: string): [string, string][] {
  return specifiers.map((each) => [
    each.local.name,
    each.type === "ImportSpecifier" && nameOf(each.imported) !== "default" ? `${from}.${nameOf(each.imported)}` : from,
  ]);
}

/** The edits that turn a module's statement into a function's. */
function withoutExport(statement: Node, top: TopLevel, code: string): Edit[] {
  if (!statement.type.startsWith("Export")) return [];
  const declaration = "declaration" in statement ? statement.declaration : undefined;
  if (!declaration) return [[startOf(statement), endOf(statement), ";"]];
  if (statement.type !== "ExportDefaultDeclaration" || top.exported !== DEFAULT) {
    return [[startOf(statement), startOf(declaration), ""]];
  }
  const keywordsEnd = code.indexOf("default", startOf(statement)) + "default".length;
  return [
    [startOf(statement), keywordsEnd, `const ${DEFAULT} =`],
    [endOf(statement), endOf(statement), ";"],
  ];
}

/** The uses of variables that are declared nowhere, because the program sets them as properties of the global object. */
function globalsByName(top: TopLevel): Identifier[] {
  const isGlobalObject = (node: Node) => GLOBAL_OBJECT.includes(nameOf(node) ?? "");
  if (!top.nodes.some((node) => isUse(node) && isGlobalObject(node))) return [];
  const replaced = new Set(
    top.nodes.map((node) => isMember(node) && isGlobalObject(node.object) && isWritten(node) && keyOf(node)),
  );
  const strings = new Set(top.nodes.map((node) => node.type === "StringLiteral" && node.value));
  const isAdded = (name: string) => !(name in globalThis) && (top.definesProperty(name) || strings.has(name));
  return top.nodes
    .filter(isUse)
    .filter(({ name }) => top.isGlobal(name) && !/^(require|arguments)$/.test(name))
    .filter(({ name }) => replaced.has(name) || isAdded(name));
}

function throughGlobal(use: Identifier): Edit {
  const parent = parentOf(use);
  const key = parent.type === "ObjectProperty" && parent.shorthand ? `${use.name}: ` : "";
  return [startOf(use), endOf(use), `${key}${GLOBAL}.${use.name}`];
}

/** For each of the global objects that ranks may own: the variables by which the module reaches it. */
function globalBindings(top: TopLevel): Record<"Math" | "globalThis", [string, string][]> {
  return {
    Math: top.isFree("Math") ? [["Math", `${LENT}.math()`]] : [],
    globalThis: [
      [GLOBAL, `${LENT}.global()`],
      ...[...GLOBAL_OBJECT, "process"]
        .filter((name) => top.isFree(name))
        .map((name): [string, string] => [name, `${GLOBAL}.${name}`]),
      ...top.imports.filter(isProcess).flatMap((each) => bindingsOf(each, `${GLOBAL}.process`)),
    ],
  };
}

/** The edits that pass the readers of files, and the paths that `import()` computes, through what the module is lent. */
function inputHooks(top: TopLevel): Edit[] {
  const wrap = (node: Node, opening: string): Edit[] => [
    [startOf(node), startOf(node), `${LENT}.${opening}`],
    [endOf(node), endOf(node), ")"],
  ];
  const paths = top.nodes
    .filter(isCall)
    .flatMap(({ callee, arguments: [path] }) =>
      callee.type === "Import" && path.type !== "StringLiteral" ? path : [],
    );
  return [
    ...fileReaders(top).flatMap((callee, site) => wrap(callee, `reads.reader(${site}, `)),
    ...paths.flatMap((path) => wrap(path, "builtinOnly(")),
  ];
}

const declare = (bindings: readonly [string, string][]) =>
  bindings.map(([name, value]) => `const ${name} = ${value};`).join("");

function loadError(error: unknown, { file, files, calls }: CompiledModule): RanksimError {
  const { message, at = calls.placeOfThrow(error) ?? { file } } = describeThrown(error, files);
  if (error instanceof Mistake && error.at) return new RanksimError(error.code, error.message, error);
  return new RanksimError("load-error", `loading the program threw ${message}`, {
    at,
    hint: "code outside the rank function runs before any rank starts",
  });
}

/** The program that the module exports. Its first run is rank 0's, and also tells which of its values are constant. */
export async function loadModule(module: CompiledModule): Promise<Program> {
  const { code, calls, library, sources, newRequire } = module;
  const top = new TopLevel(code);
  const [globals, byName] = [globalBindings(top), globalsByName(top)];
  const [random, reads, hooks] = [new MathRandom(module.seed), new FileReads(), inputHooks(top)];
  const lent = {
    library,
    newRequire,
    reads,
    math: () => ownMath(random.draw),
    global: () => ownGlobal(random.draw),
    builtinOnly: (id: unknown) =>
      module.isBuiltin(String(id)) ? id : calls.refuseUnseen(module.file, `import() finds by a computed path (${id})`),
  };
  const require: [string, string][] = top.isFree("require") ? [["require", `${LENT}.newRequire()`]] : [];
  const imports = top.imports.filter((each) => !isLibrary(each) && !isProcess(each));

  /** Makes a function that runs these parts of the module. It takes the variables of the others from `shared`. */
  async function functionOf(has: (part: Part) => boolean, shared: Values, result: string) {
    const statements = top.statements.filter(has);
    const others = [...top.imports, ...top.statements.filter((each) => !has(each)), top.root.interpreter ?? []].flat();
    const body = edited(code, [
      ...statements.flatMap((each) => withoutExport(each, top, code)),
      ...others.map((each): Edit => [startOf(each), endOf(each), ";"]),
      ...hooks,
      ...byName.map(throughGlobal),
    ]);
    const awaits = statements
      .flatMap((statement) => nodesOf(statement, (node) => !isFunction(node)))
      .some(
        (node) =>
          node.type === "AwaitExpression" ||
          ("await" in node && node.await) ||
          ("kind" in node && node.kind === "await using"),
      );
    const once = declare(top.imports.filter(isLibrary).flatMap((each) => bindingsOf(each, `${LENT}.library`)));
    const each = declare([
      ...require,
      ...(has("Math") ? globals.Math : []),
      ...(has("globalThis") ? globals.globalThis : []),
    ]);
    const factory = (await module.evaluate(
      `((${LENT}, ${CALLS}) => { "use strict"; ${once} return ({ ${Object.keys(shared)} }) => ` +
        `${awaits ? "async " : ""}() => { ${each} ${body}\n;return ${result}; }; })`,
      imports.map((each) => code.slice(startOf(each), endOf(each)).replaceAll("\n", " ")).join(""),
    )) as (...lent: unknown[]) => (shared: Values) => () => unknown;
    const run = factory(lent, calls)(shared);
    return () => (module.enter ? module.enter(run) : run());
  }

  const refuse = (error: unknown): never => {
    throw loadError(error, module);
  };
  const holders = new Map<string, Part>([
    ...Array.from(top.variables, ([name, [statement]]) => [name, statement] as const),
    ...(["Math", "globalThis"] as const).flatMap((part) => globals[part].map(([name]) => [name, part] as const)),
  ]);
  // The variables are in a list, since an object with a `then` would be taken for a promise.
  const runAll = async () => reads.during(0, await functionOf(() => true, {}, `[{ ${[...holders.keys()]} }]`));
  const [values] = (await runAll().catch(refuse)) as [Values];
  const first = top.exported === undefined ? undefined : values[top.exported];
  if (!isProgram(first)) {
    throw new RanksimError("no-program", "the file's default export is not a rank program", {
      at: { file: module.file },
      hint: 'import { program } from "ranksim", then: export default program(function* (mpi) { … });',
    });
  }

  const own = ownParts(top, values, byName);
  const watch = { code, sources, calls, random };
  if (own.size === 0) {
    reads.forget();
    return { ...first, watch };
  }
  const shared = [...holders].filter(([, part]) => !own.has(part)).map(([name]) => [name, values[name]]);
  const runAgain = await functionOf((part) => own.has(part), Object.fromEntries(shared), `${top.exported}`);
  const copy = (rank: number) => {
    random.loadingRank = rank;
    return reads.during(rank, runAgain).catch(refuse) as Promise<Program>;
  };
  const largestState = () =>
    [...top.variables]
      .filter(([name, [statement]]) => own.has(statement) && name !== top.exported)
      .map(([name]) => ({ name, size: sizeOf(values[name]) }))
      .sort((a, b) => b.size - a.size)[0]?.name;
  return { ...first, watch: { ...watch, copy, largestState } };
}
