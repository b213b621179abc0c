// What only a program's source can tell: which generator functions make MPI calls, and which variables ranks share.
import { parse } from "@babel/parser";
import type { Function as FunctionNode, Node } from "@babel/types";
import type { Diagnostic } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";

/** Visits each node, with the innermost function around it. */
function walk(node: Node, visit: (node: Node, within?: FunctionNode) => void, within?: FunctionNode): void {
  visit(node, within);
  const inner = "params" in node && "body" in node ? (node as FunctionNode) : within;
  for (const child of Object.values(node).flat()) if (typeof child?.type === "string") walk(child, visit, inner);
}

export const parseSource = (source: string, file: string) =>
  parse(source, { sourceType: "module", plugins: /ts$/.test(file) ? ["typescript"] : [], attachComment: false });

export interface Watched {
  readonly source: string;
  readonly warnings: readonly Diagnostic[];
}

/**
 * Has each generator function that uses `yield*` call `watch.made()` when it is called, and `watch.started()` when it
 * begins to run: without `yield*` before it, it never does. Parameters are the only code that runs at the call, so the
 * first hook is an added one. No line moves.
 */
export function watchSource(source: string, file: string, watch: string): Watched {
  let tree: ReturnType<typeof parse>;
  try {
    tree = parseSource(source, file);
  } catch {
    // The compiler will explain.
    return { source, warnings: [] };
  }
  const steps = new Set<FunctionNode>();
  walk(tree.program, (node, within) => {
    if (node.type === "YieldExpression" && node.delegate && within && !within.async) steps.add(within);
  });

  const insertions = [...steps].flatMap(({ params, body, returnType, loc }): [number, string][] => {
    const last = params.at(-1);
    if (last?.type === "RestElement" || (body.type === "BlockStatement" && body.directives.length > 0)) return [];
    const id = JSON.stringify(`${file}:${loc?.start.index}`);
    const hook = `...{ [${watch}.made(${id})]: ${watch}_ }`;
    const close = source.lastIndexOf(")", (returnType ?? body).start as number);
    const needsComma = last && !/^\s*,/.test(source.slice(last.end as number, close));
    return [
      [close, needsComma ? `, ${hook}` : hook],
      [(body.start as number) + 1, `${watch}.started(${id});`],
    ];
  });
  const watched = insertions
    .sort(([a], [b]) => b - a)
    .reduce((text, [at, added]) => text.slice(0, at) + added + text.slice(at), source);
  return { source: watched, warnings: sharedVariables(tree.program, steps, file) };
}

/** Warns of each variable at the top of the module that rank code assigns. A name declared twice is left alone. */
function sharedVariables(program: Node, steps: ReadonlySet<FunctionNode>, file: string): Diagnostic[] {
  const atTop = new Set<string>();
  const local = new Set<string>();
  const assigned = new Map<string, number | undefined>();
  walk(program, (node, within) => {
    if (node.type === "VariableDeclarator") {
      walk(node.id, (part) => part.type === "Identifier" && (within ? local : atTop).add(part.name));
    }
    if (!within || !steps.has(within)) return;
    for (const param of node === within.body ? within.params : []) {
      walk(param, (part) => part.type === "Identifier" && local.add(part.name));
    }
    const target = node.type === "AssignmentExpression" ? node.left : node.type === "UpdateExpression" && node.argument;
    if (target && target.type === "Identifier") assigned.set(target.name, node.loc?.start.line);
  });
  return [...assigned]
    .filter(([name]) => atTop.has(name) && !local.has(name))
    .map(([name, line]) => ({
      code: "shared-variable",
      message: `ranks assign ${quote(name)}, but all ranks share the variables at the top of a module`,
      at: { file, line },
      hint: "in MPI each rank has its own; declare it inside the rank function",
    }));
}
