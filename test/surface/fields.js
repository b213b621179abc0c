import { expect } from "vitest";

/** The keys of these are the user's, or are pinned elsewhere. */
const MAPS = ["options", "values", "value"];

function fieldsOf(value, path = []) {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, path));
  if (Object(value) !== value || MAPS.includes(path.at(-1))) return [];
  return Object.entries(value).flatMap(([key, inner]) => [
    [...path, key].join("."),
    ...fieldsOf(inner, [...path, key]),
  ]);
}

/** `shape` names every field, such as "status ranks{rank host}". A list has the fields of all its items. */
export function expectFields(json, shape) {
  const [path, wanted] = [[], []];
  for (const [, name, opens] of shape.matchAll(/(\w+)(\{)?|\}/g)) {
    if (name) wanted.push([...path, name].join("."));
    else path.pop();
    if (opens) path.push(name);
  }
  expect([...new Set(fieldsOf(json))].sort()).toEqual(wanted.sort());
}

export const words = (text) => text.trim().split(/\s+/).sort();
