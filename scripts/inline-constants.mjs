// esbuild makes a `var` of each constant, which V8 must load and check at every use, even in optimised code.
import { parse } from "@babel/parser";
import { getBindingIdentifiers, isReferenced, traverse } from "@babel/types";

const CONSTANT_NAME = /^[A-Z][A-Z_\d]*$/;
/** Tables of numbers that the hot path reads. */
const TABLES = ["Activity", "Flag", "SendMode", "Sharing"];

const numberOf = (node) => {
  if (node.type === "NumericLiteral") return node.value;
  const isNegative = node.type === "UnaryExpression" && node.operator === "-";
  return isNegative && node.argument.type === "NumericLiteral" ? -node.argument.value : undefined;
};

const isField = (node) => node.type === "MemberExpression" && !node.computed && node.object.type === "Identifier";
const isLoop = (node) => /^For(In|Of)Statement$/.test(node.type);
const nameOf = (node) => (isField(node) ? `${node.object.name}.${node.property.name}` : node.name);

/** By name, what each variable is ever given. An entry is undefined where that cannot be told. */
function writesOf(program) {
  const writes = new Map();
  const note = (name, value) => writes.set(name, [...(writes.get(name) ?? []), value]);
  traverse(program, (node) => {
    if (node.type === "VariableDeclarator" && node.id.type === "Identifier") {
      if (node.init) note(node.id.name, node.init);
    } else if (node.type === "VariableDeclarator" || isLoop(node)) {
      for (const name of Object.keys(getBindingIdentifiers(node.id ?? node.left))) note(name, undefined);
    } else if (node.type === "AssignmentExpression" && node.operator === "=" && node.left.type === "Identifier") {
      note(node.left.name, node.right);
    } else if (/^(Assignment|Update)Expression$/.test(node.type)) {
      const target = node.left ?? node.argument;
      const names = isField(target) ? [target.object.name] : Object.keys(getBindingIdentifiers(target));
      for (const name of names) note(name, undefined);
    }
  });
  return writes;
}

/** `bundle` is one function. esbuild has renamed whatever would hide a variable of its top level. */
export function inlineConstants(bundle) {
  const { program } = parse(bundle);
  const writes = writesOf(program);
  const topLevel = program.body[0].expression.body.body.flatMap((statement) => statement.declarations ?? []);
  const values = new Map();
  for (const { name } of topLevel.map(({ id }) => id)) {
    const [value] = writes.get(name) ?? [];
    if (!value || writes.get(name).length > 1) continue;
    if (CONSTANT_NAME.test(name)) values.set(name, numberOf(value));
    if (!TABLES.includes(name)) continue;
    for (const field of value.properties) values.set(`${name}.${field.key.name}`, numberOf(field.value));
  }

  const pieces = [];
  let done = 0;
  traverse(program, (node, ancestors) => {
    const value = node.type === "Identifier" || isField(node) ? values.get(nameOf(node)) : undefined;
    if (value === undefined) return;
    const [grandparent, parent] = ancestors.slice(-2).map((ancestor) => ancestor.node);
    if (parent.shorthand || !isReferenced(node, parent, grandparent)) return;
    pieces.push(bundle.slice(done, node.start), `(${value})`);
    done = node.end;
  });
  return pieces.join("") + bundle.slice(done);
}
