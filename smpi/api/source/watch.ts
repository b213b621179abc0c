// Adds to a program's source the hooks by which `UnstartedCalls` finds a forgotten yield*, and the line of a throw.
import type { Function as FunctionNode, Node } from "@babel/types";
import { FOR_EACH, Generators, ownNodes } from "./generators.ts";
import {
  around,
  type CallNode,
  type Edit,
  edited,
  endOf,
  isCall,
  isFunction,
  link,
  nameOf,
  nodesOf,
  parentOf,
  parseSource,
  pathOf,
  startOf,
} from "./syntax.ts";
import type { UnstartedCalls } from "./unstarted.ts";

/** The name under which the hooks reach the `UnstartedCalls`. */
export const CALLS = "__ranksim_calls";
const TOKEN = "__ranksim_call";
/** Calls of these make no generator, and some are the inner loops of programs. */
const BUILT_IN = /^(Math|Number|BigInt|String|JSON|console|require)$/;

/**
 * Has a generator function tell when it is called, and when it begins to run: without `yield*` it never does. Parameters
 * are the only code that runs at the call, so the first hook is an added rest parameter. One that was there already
 * becomes a variable.
 */
function generatorHooks({ params, body, returnType }: FunctionNode, id: number, source: string): Edit[] {
  const hook = `...{ ${TOKEN} = ${CALLS}.made(${id}) }`;
  const opening = startOf(body) + 1;
  const started: Edit = [opening, opening, `${CALLS}.started(${TOKEN});`];
  // A function with such a parameter may not say "use strict", which all of a compiled program is anyway.
  const directives = "directives" in body ? body.directives.map((each): Edit => [startOf(each), endOf(each), ""]) : [];
  const last = params.at(-1);
  if (last?.type === "RestElement") {
    const before = params.filter((param) => nameOf(param) !== "this").length - 1;
    const target = withoutComments(source.slice(startOf(last.argument), endOf(last))).replace(/\s+/g, " ");
    const rest: Edit = [opening, opening, `var ${target} = [].slice.call(arguments, ${before});`];
    return [[startOf(last), endOf(last), hook], started, rest, ...directives];
  }
  if (last) {
    const comma = withoutComments(source.slice(endOf(last), startOf(body))).search(/(?<=^\s*),/);
    const at = endOf(last) + comma + 1;
    return [[at, at, comma < 0 ? `, ${hook}` : hook], started, ...directives];
  }
  const from = startOf(parentOf(body));
  const close = from + withoutComments(source.slice(from, startOf(returnType ?? body))).lastIndexOf(")");
  return [[close, close, hook], started, ...directives];
}

const withoutComments = (text: string) => text.replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, ({ length }) => " ".repeat(length));

function needsHook(call: CallNode): boolean {
  // A hook within an optional chain would cut it in two.
  const parent = parentOf(call);
  const continuesChain = parent.type.startsWith("Optional") && startOf(parent) === startOf(call);
  if (continuesChain || (parent.type === "TSNonNullExpression" && call.type === "OptionalCallExpression")) return false;
  const isSpecial = call.callee.type === "Super" || call.callee.type === "Import" || parent.type === "Decorator";
  return !isSpecial && !BUILT_IN.test(pathOf(call.callee)?.[0] ?? "");
}

/** Returns the source with its hooks, on the same lines. */
export function watchSource(source: string, file: string, calls: UnstartedCalls): string {
  let nodes: Node[];
  try {
    nodes = link(parseSource(source, file, true));
  } catch {
    // The compiler will explain.
    return source;
  }
  const generators = new Generators(nodes);
  calls.delegatesLater ||= generators.delegatesLater;
  const placeOf = (node: Node) => ({ file, line: node.loc?.start.line });
  // Of the hooks that meet at one place, the outer ones open first and close last.
  const [openings, closings]: Edit[][] = [[], []];
  const wrap = (node: Node, before: string, after: string) => {
    openings.push([startOf(node), startOf(node), ` ${CALLS}.${before}`]);
    closings.push([endOf(node), endOf(node), after]);
  };

  for (const node of nodes) {
    if (isFunction(node) && node.generator) {
      const isIterator = generators.isIterator(node);
      if (isIterator && ownNodes(node).some((each) => each.type === "YieldExpression" && !each.delegate)) continue;
      const id = calls.addFunction({ at: placeOf(node), isIterator });
      for (const edit of generatorHooks(node, id, source)) openings.push(edit);
    } else if (node.type === "YieldExpression" && !node.delegate) {
      const id = calls.addSite({ at: placeOf(node), use: "passed", isForEach: false });
      if (node.argument) wrap(node.argument, "yielded((", `), ${id})`);
      else closings.push([endOf(node), endOf(node), ` ${CALLS}.yielded(void 0, ${id})`]);
    } else if (node.type === "ThrowStatement") {
      wrap(node.argument, "thrown((", `), ${calls.addSite({ at: placeOf(node), use: "passed", isForEach: false })})`);
    } else if (
      node.type === "TaggedTemplateExpression" ||
      (isCall(node) && needsHook(node) && !generators.givesPlainValue(node.callee))
    ) {
      const isForEach = isCall(node) && FOR_EACH.test(nameOf(node.callee) ?? "");
      // A yield* before `map` runs none of the generators in the array.
      const found = generators.useOf(node) ?? (isForEach ? "passed" : undefined);
      // The hook throws at a dropped generator, which in an async function would be a rejection that nobody handles.
      const use = found === "dropped" && (around(node, isFunction) as FunctionNode).async ? "unused" : found;
      if (use) wrap(node, "called(", `, ${calls.addSite({ at: placeOf(node), use, isForEach })})`);
    }
  }
  return edited(source, [...closings.reverse(), ...openings]);
}

/** Takes the hooks around calls out of a tree, which then reads as the program did. */
export function removeHooks(root: Node): void {
  const original = (node: Node): Node => {
    const isHook = node?.type === "CallExpression" && node.arguments.length === 2 && pathOf(node.callee)?.[0] === CALLS;
    return isHook ? original(node.arguments[0]) : node;
  };
  for (const node of nodesOf(root)) {
    for (const [key, value] of Object.entries(node)) {
      if (Array.isArray(value)) Reflect.set(node, key, value.map(original));
      else if (value?.type) Reflect.set(node, key, original(value));
    }
  }
}
